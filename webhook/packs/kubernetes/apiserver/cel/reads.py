"""Finds the fields that each part of an expression may read, also through variables, loops and joined lists."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from webhook.engine.model import ABSENT, Path, value_at
from webhook.packs.kubernetes.apiserver.cel.trees import LOOPS, Node

# A step of a path that stands for every item of a list, or every key of a map.
EACH = -1
# A last step that stands for a list or a map which the expression has built around the value.
_WRAPPED = -2

_PASS_ON = ("dyn", "of", "value", "or", "orValue", "slice", "reverse")
_Origins = tuple[Path, ...]


class Read(NamedTuple):
    """`path` starts with a variable. Unless the read is `whole`, what lies below the field makes no difference."""

    node: Node
    path: Path
    whole: bool


class Reads:
    def __init__(self, tree: Node) -> None:
        self.all: list[Read] = []
        # The fields whose value each node may have.
        self.origins: dict[Node, _Origins] = {}
        self._consume(tree, [tree], {})

    def named(self, variable: str) -> list[Path]:
        """The fields of a variable that are read, each as far down as the expression spells it out."""
        paths = (each.path[1:] for each in self.all if each.path[0] == variable)
        distinct = dict.fromkeys(tuple(takewhile(lambda step: isinstance(step, str), path)) for path in paths)
        on_the_way = {path[:depth] for path in distinct for depth in range(len(path))}
        return [path for path in distinct if path not in on_the_way]

    def _visit(self, node: Node, scope: Mapping[str, _Origins]) -> _Origins:
        self.origins[node] = tuple(dict.fromkeys(self._origins_of(node, scope)))
        return self.origins[node]

    def _origins_of(self, node: Node, scope: Mapping[str, _Origins]) -> Iterable[Path]:
        match node:
            case Node("name", name):
                return scope[name] if name in scope else self._note(node, [(name,)])
            case Node("field", field, [operand]):
                return self._step(node, self._visit(operand, scope), field)
            # Only in a list that is taken straight from a field are the items sure to be in their places.
            case Node("index", _, [Node("field") as operand, Node("literal", digits)]) if digits.isdecimal():
                return self._step(node, self._visit(operand, scope), int(digits))
            case Node("index", _, [operand, key]):
                self._consume(node, [key], scope)
                return self._step(node, self._visit(operand, scope), EACH if key.string is None else key.string)
            case Node("method", "bind", [_, name, value, body]):
                return self._visit(body, {**scope, name.text: self._visit(value, scope)})
            case Node("method", macro, [_, _, _, *_]) if macro in LOOPS:
                return self._loop(node, scope)
            case Node("method", "first" | "last", [operand]):
                return self._step(node, self._visit(operand, scope), EACH)
            case Node("list" | "map", _, parts):
                return [(*path, _WRAPPED) for part in parts for path in self._visit(part, scope)]
            case Node("method", "flatten", [operand, *_]):
                lists = self._visit(operand, scope)
                return [*lists, *self._step(node, lists, EACH)]
            case Node("group" | "entry", _, parts) | Node("operator", "+" | "?", parts):
                return [path for part in parts for path in self._visit(part, scope)]
            case Node("call" | "method", name, parts) if name in _PASS_ON:
                return [path for part in parts for path in self._visit(part, scope)]
        self._test(node, scope)
        return ()

    def _test(self, node: Node, scope: Mapping[str, _Origins]) -> None:
        """Notes the reads of a node whose result holds no part of an object."""
        match node:
            case Node("call" | "method", "has" | "hasValue" | "type", [operand]):
                self._visit(operand, scope)
            case Node("operator", "==" | "!=", [operand, Node("literal", "null")]):
                self._visit(operand, scope)
            case Node("call" | "method", "size", [operand]):
                self._step(node, self._visit(operand, scope), EACH)
            case Node("operator", "in", [key, operand]) if key.string is not None:
                self._step(node, self._visit(operand, scope), key.string)
            case _:
                self._consume(node, node.parts, scope)

    def _loop(self, node: Node, scope: Mapping[str, _Origins]) -> Iterable[Path]:
        (names, body), source = node.loop(), self._visit(node.parts[0], scope)
        is_optional = node.text.startswith("opt")
        items = source if is_optional else self._step(node, source, EACH)
        inner = {**scope, **dict.fromkeys(names, ()), names[-1]: items}
        results = [path for part in body for path in self._visit(part, inner)]
        if node.text in ("filter", "sortBy"):
            return source
        return results if is_optional else [(*path, _WRAPPED) for path in results]

    def _step(self, node: Node, origins: _Origins, step: str | int) -> _Origins:
        unwrapped = [path[:-1] for path in origins if path[-1] == _WRAPPED]
        return (*unwrapped, *self._note(node, [(*path, step) for path in origins if path[-1] != _WRAPPED]))

    def _note(self, node: Node, paths: list[Path]) -> list[Path]:
        self.all += (Read(node, path, whole=False) for path in paths)
        return paths

    def _consume(self, node: Node, parts: Iterable[Node], scope: Mapping[str, _Origins]) -> None:
        for path in [path for part in parts for path in self._visit(part, scope)]:
            self.all.append(Read(node, tuple(step for step in path if step != _WRAPPED), whole=True))


def overlap(first: Path, second: Path) -> bool:
    """Whether one path may lead to the other's field, or through it."""
    return all(one == other or EACH in (one, other) for one, other in zip(first, second, strict=False))


def reached(value: Any, pattern: Path, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The fields that a path leads to, with their values. Where one on the way is missing, that one and `ABSENT`."""
    if not pattern or value is ABSENT:
        yield path, value
    elif pattern[0] != EACH:
        member = value_at(value, pattern[:1])
        yield from reached(member, pattern[1:], (*path, pattern[0]))
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from reached(member, pattern[1:], (*path, key))


def values_at(root: Any, paths: Iterable[Path]) -> list[Any]:
    """None stands for a field that is missing."""
    return [None if value is ABSENT else value for path in paths for _, value in reached(root, path)]
