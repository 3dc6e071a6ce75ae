"""A CRD's `x-kubernetes-validations`: rules in CEL about a value, and about how it may change."""

import base64
import binascii
import json
import re
from collections.abc import Iterator
from typing import Any

from webhook.engine.model import Finding, Path
from webhook.engine.secret_fields import Redactor
from webhook.packs.kubernetes.apiserver import formats
from webhook.packs.kubernetes.apiserver.cel.programs import ExpressionFailed, Program
from webhook.packs.kubernetes.apiserver.cel.reads import values_at
from webhook.packs.kubernetes.apiserver.cel.trees import Node, bind, parse
from webhook.packs.kubernetes.apiserver.schemas import Schema, Update, Validation, in_key_order
from webhook.packs.kubernetes.apiserver.wording import ASK_THE_CLUSTER, NotEvaluated, sentence
from webhook.syntax.text import quote

_FIELD_PATH_STEP = re.compile(r"\.([^.\[]+)|\['((?:[^'\\]|\\.)*)'\]")
_TIME_TYPES = {"duration": "duration", "date": "timestamp", "date-time": "timestamp"}


class Validations:
    """Compiles a rule when an object first has the field that it is about."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._rules: dict[Schema, list[_Rule]] = {}

    def findings(self, path: Path, schema: Schema, value: Any, update: Update | None) -> Iterator[Finding]:
        if schema not in self._rules:
            self._rules[schema] = [_Rule(each, schema, self._redactor) for each in schema.validations]
        old = update.old_value(path) if update else None
        data = {"self": _as_cel(value, schema), "oldSelf": None}
        with_old = data
        if old is not None:
            # Two sets are equal whatever their order, and so are two lists with keys.
            pair = (_as_cel(in_key_order(each, schema, ("set", "map")), schema) for each in (value, old))
            with_old = dict(zip(data, pair, strict=True))
        for rule in self._rules[schema]:
            if not rule.is_transition:
                yield from rule.findings(path, value, data, update)
            elif old is not None or rule.written.optional_old_self:
                yield from rule.findings(path, value, with_old, None)


class _Rule:
    def __init__(self, written: Validation, schema: Schema, redactor: Redactor) -> None:
        self.written = written
        self._redactor = redactor
        self._schema = schema
        self._program = self._compile(written.rule)
        self._wording = self._compile(written.message_expression or "''")
        self.is_transition = bool(self._program.reads.named("oldSelf"))

    def findings(self, path: Path, value: Any, data: dict[str, Any], update: Update | None) -> Iterator[Finding]:
        try:
            if self._program.holds(data):
                return
        except ExpressionFailed as failure:
            reason = self._program.explain(failure, self._masked(path, data))
            message = f"the CRD's rule {self._quoted} fails on this value: {reason}"
            yield Finding(path, self._read(value), message, "give the rule what it reads")
            return
        except NotEvaluated as error:
            message = f"the CRD's rule {self._quoted} was not evaluated: {error}"
            yield Finding(path, self._read(value), message, ASK_THE_CLUSTER, error=error)
            return
        steps = (dotted or quoted for dotted, quoted in _FIELD_PATH_STEP.findall(self.written.field_path))
        said = self._wording.message(data, self._masked(path, data)) or sentence(self.written.message)
        message = said or f"breaks the CRD's rule {self._quoted}"
        if not isinstance(value, dict | list):
            message = f"{quote(value)} is refused: {message}"
        remedy = "keep the old value, or create a new object" if self.is_transition else "change it to meet this rule"
        inherited = update is not None and update.is_unchanged(path)
        grounds = tuple((*path, *field) for field in self._program.reads.named("self"))
        yield Finding((*path, *steps), self._read(value), message, remedy, advisory=inherited, grounds=grounds)

    @property
    def _quoted(self) -> str:
        return quote(sentence(self.written.rule))

    def _read(self, value: Any) -> list[Any]:
        return values_at(value, self._program.reads.named("self"))

    def _masked(self, path: Path, data: dict[str, Any]) -> dict[str, Any]:
        return {name: self._redactor.masked(value, path) for name, value in data.items()}

    def _compile(self, expression: str) -> Program:
        program = Program(expression, escaped_fields=True)
        nodes = list(program.tree.walk())
        program.unordered = {node for node in nodes if self._ignores_order(node, program)}
        fields = frozenset(node.text for node in nodes if node.form == "field")
        for name in filter(program.reads.named, ("self", "oldSelf")):
            converted = _with_times(name, self._schema, fields)
            if name == "oldSelf" and self.written.optional_old_self:
                converted = f"oldSelf == null ? optional.none() : optional.of({converted})"
            if converted != name:
                program.tree = bind(name, parse(converted), program.tree)
        return program

    def _ignores_order(self, node: Node, program: Program) -> bool:
        """The left side decides. A set or a list with keys equals any list of the same items, and sets add to a set."""
        if node.form != "operator" or node.text not in ("==", "!=", "+"):
            return False
        left = node.parts[0]
        while left.form == "group" or (left.form, left.text) == ("operator", "+"):
            left = left.parts[0]
        # What `filter` and the like give is a plain list, and an optional is no list at all.
        is_plain = left.form not in ("name", "field", "index") or any(each.optional for each in left.walk())
        is_optional = left.text == "oldSelf" and self.written.optional_old_self
        if (is_plain and left.text not in ("value", "orValue")) or is_optional:
            return False
        list_types = {self._list_type(path) for path in program.reads.origins[left]}
        return bool(list_types) and list_types <= ({"set"} if node.text == "+" else {"set", "map"})

    def _list_type(self, path: Path) -> str:
        schema: Schema | None = self._schema
        for step in path[1:]:
            schema = schema and ((isinstance(step, int) and schema.items) or schema.member(str(step)))
        return schema.list_type if schema else ""


def _as_cel(value: Any, schema: Schema | None) -> Any:
    """Gives a value the type that its schema gives it in CEL. Times stay text, in the form that CEL parses."""
    if schema is None:
        return value
    if type(value) is dict:
        members = ((key, each) for key, each in value.items() if each is not None or key not in schema.properties)
        return {key: _as_cel(each, schema.member(key)) for key, each in members}
    if type(value) is list:
        return [_as_cel(each, schema.items) for each in value]
    if type(value) is int and schema.type == "number":
        return float(value)
    return _formatted(value, schema.format) if schema.format and type(value) is str else value


def _formatted(text: str, format_: str) -> str | bytes:
    if format_ == "duration" and (seconds := formats.duration_seconds(text)) is not None:
        return f"{seconds:.9f}s"
    if format_ == "byte":
        try:
            return base64.b64decode(text)
        except (binascii.Error, ValueError):
            return text
    return f"{text}T00:00:00Z" if format_ == "date" else text


def _with_times(name: str, schema: Schema, fields: frozenset[str], depth: int = 0) -> str:
    """CEL that turns the times in a variable from text into durations and timestamps, in the fields that are read.

    The library takes no such value inside a map or a list, so they have to be made in the expression.
    """
    key, value = f"key{depth}", f"value{depth}"
    if schema.type == "string" and schema.format in _TIME_TYPES:
        return f"{_TIME_TYPES[schema.format]}({name})"
    if isinstance(inner := schema.items or schema.additional_properties, Schema):
        converted = _with_times(value, inner, fields, depth + 1)
        macro = "transformList" if schema.items else "transformMap"
        return name if converted == value else f"{name}.{macro}({key}, {value}, {converted})"
    entries = {}
    for field, member in schema.properties.items():
        converted = _with_times(value, member, fields, depth + 1) if field in fields else value
        entries[json.dumps(field)] = "" if converted == value else f".optMap({value}, {converted})"
    literal = ", ".join(f"?{field}: {name}[?{field}]{conversion}" for field, conversion in entries.items())
    return f"dyn({{{literal}}})" if any(entries.values()) else name
