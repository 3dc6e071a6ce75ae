"""Estimates the most work that an expression can be. The library cannot be interrupted, and counts only loop turns."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from webhook.packs.kubernetes.apiserver.cel.trees import LOOPS, Node

MAX_TURNS = 10_000
# In bytes that are read or written. This much takes a small part of the time and memory that a child process has.
_SURELY_CHEAP = 50_000_000
# Each of these may do something with its last argument for every item or character of its first.
_MULTIPLYING = ("replace", "join", "format", "findAll")
_COMPARING = ("matches", "find", "indexOf", "lastIndexOf", "contains", "equivalent", "intersects", "distinct")
_GIVE_NO_DATA = ("has", "size", "all", "exists", "exists_one", "existsOne", "matches", "contains", "int", "double")


class _Extent(NamedTuple):
    """The bytes of a value, and the length of the longest list or map in it."""

    size: int
    width: int


_SCALAR = _Extent(24, 1)


def is_surely_cheap(tree: Node, data: Mapping[str, Any]) -> bool:
    estimate = _Estimate()
    estimate.of(tree, {name: _measure(value) for name, value in data.items()}, 1)
    return estimate.work <= _SURELY_CHEAP


def _measure(value: Any) -> _Extent:
    if not isinstance(value, dict | list):
        return _Extent(len(value) + 1, 1) if isinstance(value, str | bytes) else _SCALAR
    size, width = sum(map(len, value)) if isinstance(value, dict) else 0, len(value)
    for member in map(_measure, value.values() if isinstance(value, dict) else value):
        size, width = size + member.size, max(width, member.width)
    return _Extent(size + 1, max(width, 1))


class _Estimate:
    def __init__(self) -> None:
        self.work = 0

    def of(self, node: Node, scope: Mapping[str, _Extent], turns: int) -> _Extent:
        """`turns` is how often the node may be evaluated."""
        if self.work > _SURELY_CHEAP:
            return _SCALAR
        match node:
            case Node("name", name):
                return scope.get(name, _SCALAR)
            case Node("literal", text):
                return _Extent(len(text), 1)
            case Node("field", _, [operand]):
                return self.of(operand, scope, turns)
            case Node("method", "bind", [_, name, value, body]):
                return self.of(body, {**scope, name.text: self.of(value, scope, turns)}, turns)
            case Node("method", macro, [operand, _, _, *_]) if macro in LOOPS:
                (names, steps), source = node.loop(), self.of(operand, scope, turns)
                inner, inner_turns = {**scope, **dict.fromkeys(names, source)}, min(turns * source.width, MAX_TURNS)
                item = [self.of(step, inner, inner_turns) for step in steps][-1]
                made = _Extent(source.width * item.size, max(source.width, item.width))
                return _SCALAR if macro in _GIVE_NO_DATA else source if macro in ("filter", "sortBy") else made
        parts = [self.of(part, scope, turns) for part in node.parts] or [_SCALAR]
        result = _result(node, parts)
        first = parts[-2] if len(parts) > 1 else parts[0]
        self.work += turns * (result.size + (first.size * parts[-1].size if node.text in _COMPARING else 0))
        is_test = node.form == "operator" and node.text not in ("+", "?")
        return _SCALAR if is_test or node.text in _GIVE_NO_DATA else result


def _result(node: Node, parts: list[_Extent]) -> _Extent:
    size, width = sum(each.size for each in parts), sum(each.width for each in parts)
    if node.form not in ("call", "method"):
        return _Extent(size, width)
    if node.text == "range":
        return _Extent(_SURELY_CHEAP + 1, MAX_TURNS)
    if node.text in _MULTIPLYING:
        size += parts[0].size * sum(each.size for each in parts[1:])
    elif node.text == "quote":
        size *= 2
    return _Extent(size, size if node.text in ("split", "findAll", "flatten", "getQuery") else width)
