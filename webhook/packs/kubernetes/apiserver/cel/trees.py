"""Parses an expression, since the library shows no syntax tree. The library still decides what is valid."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

_TOKEN = re.compile(
    r"""\s++ | //[^\n]*+ | (
        [bB]?[rR][bB]? (?: \"\"\".*?\"\"\" | '''.*?''' | "[^"\n]*+" | '[^'\n]*+' )
      | [bB]? (?: \"\"\"(?:\\.|[^\\])*?\"\"\" | '''(?:\\.|[^\\])*?''' | "(?:\\.|[^"\\])*+" | '(?:\\.|[^'\\])*+' )
      | `[^`]*+` | [0-9]*+\.[0-9]++(?:[eE][-+]?[0-9]++)? | [0-9]++[eE][-+][0-9]++ | \w++
      | [=!<>]= | && | \|\| | .
    )""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_STRING = re.compile(r"'[^'\\]*'|\"[^\"\\]*\"")
_LOOSEST_FIRST = (("||",), ("&&",), ("==", "!=", "<", "<=", ">", ">=", "in"), ("+", "-"), ("*", "/", "%"))
_ESCAPES = {"underscores": "__", "dot": ".", "dash": "-", "slash": "/"}

# The macros that run their last arguments once for each item.
LOOPS = frozenset({
    *("all", "exists", "exists_one", "existsOne", "filter", "sortBy", "map", "optMap", "optFlatMap"),
    *("transformList", "transformMap", "transformMapEntry"),
})  # fmt: skip


@dataclass(frozen=True, eq=False)
class Node:
    """`text` is the name, the literal, the field or the operator. A method's first part is its receiver.

    The parts of a map or a struct are entries, each of a key and a value. `optional` stands for a question mark.
    """

    form: Literal[
        "name", "literal", "group", "field", "index", "call", "method", "operator", "list", "map", "struct", "entry"
    ]
    text: str = ""
    parts: tuple["Node", ...] = ()
    optional: bool = False

    @property
    def string(self) -> str | None:
        """The value of a string that is written without escapes."""
        return self.text[1:-1] if self.form == "literal" and _PLAIN_STRING.fullmatch(self.text) else None

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def loop(self) -> tuple[list[str], tuple["Node", ...]]:
        """The variables and the body of one of the `LOOPS`."""
        has_two = self.text.startswith("transform") or (len(self.parts) == 4 and self.text != "map")
        end = 3 if has_two else 2
        return [each.text for each in self.parts[1:end]], self.parts[end:]


def parse(expression: str, *, escaped_fields: bool = False) -> Node:
    """A policy's `variables.x` becomes the name `variables_x`. Raises `ValueError`."""
    parser = _ExpressionParser(expression, escaped_fields)
    tree = parser.expression()
    parser.expect("")
    return tree


def bind(name: str, value: Node, body: Node) -> Node:
    """The value is computed when the body first reads it."""
    return Node("method", "bind", (Node("name", "cel"), Node("name", name), value, body))


class _ExpressionParser:
    def __init__(self, expression: str, escaped_fields: bool) -> None:
        self._pending = ["", *reversed([token for token in _TOKEN.findall(expression) if token])]
        self._escaped_fields = escaped_fields

    def expression(self) -> Node:
        condition = self._operation(0)
        if not self._take("?"):
            return condition
        chosen = self._operation(0)
        self.expect(":")
        return Node("operator", "?", (condition, chosen, self.expression()))

    def expect(self, token: str) -> None:
        if self._next() != token:
            raise ValueError("a token is out of place")

    def _next(self) -> str:
        if not self._pending:
            raise ValueError("the expression ends too early")
        return self._pending.pop()

    def _take(self, *tokens: str) -> str:
        return self._next() if self._pending and self._pending[-1] in tokens else ""

    def _operation(self, level: int) -> Node:
        if level == len(_LOOSEST_FIRST):
            sign = self._take("!", "-")
            return Node("operator", sign, (self._operation(level),)) if sign else self._member()
        node = self._operation(level + 1)
        while operator := self._take(*_LOOSEST_FIRST[level]):
            # A long row of conditions stays flat, so that walking it needs no deep recursion.
            is_row = operator in ("&&", "||") and (node.form, node.text) == ("operator", operator)
            node = Node("operator", operator, (*(node.parts if is_row else [node]), self._operation(level + 1)))
        return node

    def _member(self) -> Node:
        node = self._primary()
        while opener := self._take(".", "[", "{"):
            if opener == "{":
                name = ".".join(reversed([each.text for each in node.walk()]))
                node = Node("struct", name, self._row(self._entry, "}"))
                continue
            optional = bool(self._take("?"))
            if opener == "[":
                node = Node("index", "", (node, self.expression()), optional)
                self.expect("]")
                continue
            name = self._next().strip("`")
            if self._take("("):
                node = Node("method", name, (node, *self._row(self.expression, ")")))
            elif (node.form, node.text, optional) == ("name", "variables", False):
                node = Node("name", f"variables_{name}")
            else:
                node = Node("field", _unescaped(name) if self._escaped_fields else name, (node,), optional)
        return node

    def _primary(self) -> Node:
        self._take(".")
        token = self._next()
        if token == "(":
            return Node("group", "", self._row(self.expression, ")"))
        if token == "[":
            return Node("list", "", self._row(self._item, "]"))
        if token == "{":
            return Node("map", "", self._row(self._entry, "}"))
        if not token.isidentifier() or token in ("true", "false", "null"):
            return Node("literal", token)
        return Node("call", token, self._row(self.expression, ")")) if self._take("(") else Node("name", token)

    def _row(self, part: Callable[[], Node], closer: str) -> tuple[Node, ...]:
        parts = []
        while not self._take(closer):
            parts.append(part())
            if not self._take(","):
                self.expect(closer)
                break
        return tuple(parts)

    def _item(self) -> Node:
        return Node("operator", "?", (self.expression(),)) if self._take("?") else self.expression()

    def _entry(self) -> Node:
        optional, key = bool(self._take("?")), self.expression()
        self.expect(":")
        return Node("entry", "", (key, self.expression()), optional)


def _unescaped(field: str) -> str:
    """A CRD's rules write the field `x-y` as `x__dash__y`, and `namespace` as `__namespace__`."""
    return re.sub(r"__([a-z]+)__", lambda escape: _ESCAPES.get(escape[1], escape[1]), field)
