"""What the API server does to an object before it validates it: drop unknown fields and nulls, and add defaults."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from webhook.engine.judging import MAX_FINDINGS_PER_RULE
from webhook.engine.model import Finding, Object, Path
from webhook.packs.kubernetes.apiserver.schemas import Schema
from webhook.syntax.text import format_path, quote

_RESOURCE_FIELDS = ("apiVersion", "kind", "metadata")
_MAX_MISSPELT = 64
_NO_FIELDS = Schema()


class Decoding:
    """Makes a copy. On the way it notes the places that later steps look at, so that they need no walk of their own."""

    def __init__(self) -> None:
        self.unknown: list[Finding] = []
        self.resources: list[tuple[Path, Object]] = []
        self.keyed_lists: list[tuple[Path, Schema, list[Any]]] = []
        self.with_rules: list[tuple[Path, Schema, Any]] = []

    def decode(self, value: Any, schema: Schema, path: Path = (), *, keep_unknown: bool = False) -> Any:
        if type(value) is dict:
            value = self._map(value, schema, path, keep_unknown or schema.keeps_unknown)
        elif type(value) is list:
            value = self._list(value, schema, path, keep_unknown or schema.keeps_unknown)
        if schema.validations and value is not None:
            self.with_rules.append((path, schema, value))
        return value

    def forget(self, field: str) -> None:
        """Keeps the later steps away from a top-level field."""
        self.resources = [each for each in self.resources if each[0][:1] != (field,)]
        self.keyed_lists = [each for each in self.keyed_lists if each[0][:1] != (field,)]
        self.with_rules = [each for each in self.with_rules if each[0][:1] != (field,)]

    def _map(self, given: Object, schema: Schema, path: Path, keep_unknown: bool) -> Object:
        is_resource = schema.is_resource or not path
        keep_unknown = keep_unknown or (schema.type not in ("object", "") and _type_is_checked(path))
        result = {}
        for key, value in given.items():
            member = schema.member(key)
            if is_resource and key in _RESOURCE_FIELDS:
                result[key] = self.decode(value, member, (*path, key), keep_unknown=True) if member else value
            elif member is None:
                if schema.additional_properties is True:
                    result[key] = self.decode(value, _NO_FIELDS, (*path, key), keep_unknown=keep_unknown)
                elif keep_unknown:
                    result[key] = value
                else:
                    self._note_unknown(path, key, schema, given)
            elif value is not None or member.nullable:
                result[key] = self.decode(value, member, (*path, key))
            elif member.default is not None:
                result[key] = self.decode(member.default, member, (*path, key))
        for key, member in schema.properties.items():
            if member.default is not None and key not in result:
                result[key] = self.decode(member.default, member, (*path, key))
        if is_resource:
            self.resources.append((path, result))
        return result

    def _list(self, given: list[Any], schema: Schema, path: Path, keep_unknown: bool) -> list[Any]:
        if schema.items is None and (keep_unknown or _type_is_checked(path)):
            return given
        items = schema.items or _NO_FIELDS
        for_null = None if items.nullable else items.default
        result = [
            self.decode(for_null if item is None else item, items, (*path, index), keep_unknown=keep_unknown)
            for index, item in enumerate(given)
        ]
        if schema.list_type in ("set", "map") and len(result) > 1:
            self.keyed_lists.append((path, schema, result))
        return result

    def _note_unknown(self, path: Path, key: str, schema: Schema, given: Object) -> None:
        if len(self.unknown) >= MAX_FINDINGS_PER_RULE:
            return
        # A field that lacks its indentation is the commonest cause after a slip in its name.
        parents = [name for name, member in schema.properties.items() if key in member.properties and name != "status"]
        if len(parents) == 1 and not get_close_matches(key[:_MAX_MISSPELT], schema.properties, cutoff=0.9):
            remedy = f"move it into {format_path((*path, parents[0]))}"
            self.unknown.append(Finding((*path, key), key, f"unknown field {quote(key)}", remedy))
        else:
            self.unknown.append(unknown_field(path, key, (name for name in schema.properties if name not in given)))


def _type_is_checked(path: Path) -> bool:
    """Where it is, a map of the wrong type is one fault, and its fields are not also reported as unknown."""
    # The API server may drop the status before it checks any type.
    return path[:1] != ("status",)


def unknown_field(parent: Path, key: str, known: Iterable[str]) -> Finding:
    spellings = {name.lower(): name for name in sorted(known)}
    close = get_close_matches(key[:_MAX_MISSPELT].lower(), spellings, n=1, cutoff=0.7)
    remedy = f"did you mean {quote(spellings[close[0]])}?" if close else "remove it, or check its indentation"
    return Finding((*parent, key), key, f"unknown field {quote(key)}", remedy)
