"""Judges values by OpenAPI's keywords, with jsonschema-rs.

A CRD's schema is nearly JSON Schema draft 4. Its patterns and formats are Go's, so those two keywords are ours.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import jsonschema_rs

from webhook.engine.model import Finding, Object, Path
from webhook.packs.kubernetes.apiserver import formats
from webhook.packs.kubernetes.apiserver.complaints import complaint
from webhook.packs.kubernetes.apiserver.wording import NotEvaluated

_AS_IN_DRAFT_4 = {
    *("required", "enum", "format", "multipleOf", "minimum", "maximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
}
_NUMBER = re.compile(r"\+?[0-9]{1,999}")
_STOP_RULES = {"type", "required", "enum", "maxLength", "maxItems", "maxProperties", "format"}


class KeywordFault(NamedTuple):
    """`path` leads to the value that was judged, which for a missing field is the map that lacks it."""

    path: Path
    finding: Finding
    stops_rules: bool


class Keywords:
    def __init__(self, schema: Object) -> None:
        try:
            self._schema = _as_draft_4(schema)
            ours: dict[str, Any] = {"goPattern": _Pattern, "format": _Format}
            self._validator = jsonschema_rs.Draft4Validator(self._schema, keywords=ours)
        except (ValueError, TypeError, AttributeError) as error:
            raise NotEvaluated(getattr(error, "message", "a keyword has a value of the wrong type")) from error

    def faults(self, obj: Object) -> Iterator[KeywordFault]:
        errors = list(self._validator.iter_errors(obj))
        mistyped = {tuple(error.instance_path) for error in errors if error.schema_path[-1] == "type"}
        seen = set()
        for error in errors:
            keyword = str(error.schema_path[-1])
            if keyword != "type" and tuple(error.instance_path) in mistyped:
                continue
            # Where null is allowed, only an enum can still refuse it.
            if error.instance is None and keyword not in ("type", "enum"):
                continue
            path = next(path for path, value in _places(obj, error.instance_path) if value == error.instance)
            schema = next(each for _, each in _places(self._schema, error.schema_path[:-1]) if keyword in each)
            finding = complaint(path, keyword, schema, error)
            if (finding.path, finding.message) not in seen:
                seen.add((finding.path, finding.message))
                yield KeywordFault(path, finding, keyword in _STOP_RULES)


def _places(value: Any, steps: list[str | int], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Where the library's path may lead. It leaves out an empty key, and gives a key such as "+07" as a number."""
    if not steps:
        yield path, value
    elif isinstance(value, list) and isinstance(index := steps[0], int) and index < len(value):
        yield from _places(value[index], steps[1:], (*path, index))
    elif isinstance(value, dict):
        spellings = (key for key in value if _NUMBER.fullmatch(key) and int(key) == steps[0])
        for key in spellings if isinstance(steps[0], int) else value.keys() & steps[:1]:
            yield from _places(value[key], steps[1:], (*path, str(key)))
    if isinstance(value, dict) and "" in value:
        yield from _places(value[""], steps, (*path, ""))


def _as_draft_4(schema: Object) -> Object:
    result = {keyword: value for keyword, value in schema.items() if keyword in _AS_IN_DRAFT_4 and value != []}
    for keyword in result.keys() & {"required", "enum"}:
        result[keyword] = list({repr(each): each for each in result[keyword]}.values())
    if "pattern" in schema:
        # Under its own name the library would check it as JavaScript's, which has no `[[:alpha:]]`.
        result["goPattern"] = schema["pattern"]
    types = ["integer", "string"] if schema.get("x-kubernetes-int-or-string") else [schema.get("type")]
    if types[0]:
        result["type"] = [*types, "null"] if schema.get("nullable") else types
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if bound in schema and schema.get(exclusive):
            result[exclusive] = True
    if schema.get("properties"):
        result["properties"] = {name: _as_draft_4(each) for name, each in schema["properties"].items()}
    for keyword in ("items", "additionalProperties", "not"):
        if isinstance(schema.get(keyword), dict):
            result[keyword] = _as_draft_4(schema[keyword])
    for keyword in ("allOf", "anyOf", "oneOf"):
        if schema.get(keyword):
            result[keyword] = [_as_draft_4(each) for each in schema[keyword]]
    return result


class _Pattern:
    def __init__(self, _schema: Object, pattern: str, _path: object) -> None:
        self._regex = formats.go_regex(pattern)

    def validate(self, value: object) -> None:
        if isinstance(value, str) and not self._regex.search(value):
            raise ValueError


class _Format:
    def __init__(self, _schema: Object, name: str, _path: object) -> None:
        self._name = name

    def validate(self, value: object) -> None:
        if isinstance(value, str) and not formats.holds(self._name, value):
            raise ValueError
