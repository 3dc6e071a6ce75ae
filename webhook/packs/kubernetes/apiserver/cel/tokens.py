"""Reads an expression's text: which fields it names, and how to spell it so that the library does as Kubernetes does.

The library shows no syntax tree, so this works on tokens.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from webhook.engine.model import Path

_TOKEN = re.compile(
    r"""\s++ | //[^\n]*+ | (
        [bB]?[rR][bB]? (?: \"\"\".*?\"\"\" | '''.*?''' | "[^"\n]*+" | '[^'\n]*+' )
      | [bB]? (?: \"\"\"(?:\\.|[^\\])*?\"\"\" | '''(?:\\.|[^\\])*?''' | "(?:\\.|[^"\\])*+" | '(?:\\.|[^'\\])*+' )
      | `[^`]*+` | [0-9]*+\.[0-9]++(?:[eE][-+]?[0-9]++)? | [0-9]++[eE][-+][0-9]++ | \w++
      | \.\? | \[\? | [=!<>]= | && | \|\| | .
    )""",
    re.VERBOSE | re.DOTALL,
)
_SELECT = (".", ".?")
_INDEX = ("[", "[?")
_ESCAPES = {"underscores": "__", "dot": ".", "dash": "-", "slash": "/"}
# In Kubernetes a field of null is a missing field, which `has` and `.?` can test for. To the library it is an error.
_MAY_BE_NULL = ("oldObject", "params", "namespaceObject")
_UNKNOWN = (("request", "userInfo"), ("request", "options"))
# The library has these for strings alone, and lets no one add to them.
_RENAMED = {"indexOf": "firstPlaceOf", "lastIndexOf": "lastPlaceOf"}
# Python cannot return an optional, so these return a list of at most one value.
_RETURN_OPTIONAL = ("validate", "named")


class Tokens:
    """`text` is for the library. `names` are the variables that it reads, and `fields` the fields."""

    def __init__(self, expression: str, *, escaped_fields: bool = False) -> None:
        self._tokens = tokens = [token for token in _TOKEN.findall(expression) if token]
        selected = {index for index in range(1, len(tokens)) if tokens[index - 1] in _SELECT}
        if escaped_fields:
            for index in selected:
                tokens[index] = _unescaped(tokens[index])
        self._starts = [index for index, token in enumerate(tokens) if token.isidentifier() and index not in selected]
        self.names = frozenset(tokens[index] for index in self._starts)
        self.fields = frozenset(tokens[index].strip("`") for index in selected)
        self.text = " ".join(self._respelt(selected))

    def paths(self, variable: str) -> list[Path]:
        """The fields of a variable that are read, each as far down as the text spells it out."""
        return [self._path_from(index + 1) for index in self._starts if self._tokens[index] == variable]

    def _path_from(self, index: int) -> Path:
        path: list[str] = []
        while True:
            first, second, third = [*self._tokens[index : index + 3], "", "", ""][:3]
            if first in _SELECT and third != "(":
                path.append(second.strip("`"))
                index += 2
            elif first in _INDEX and second[:1] in ("'", '"') and third == "]":
                path.append(second[1:-1])
                index += 3
            else:
                return tuple(path)

    def _respelt(self, selected: set[int]) -> Iterator[str]:
        tokens = [*self._tokens, "", ""]
        closers: list[str] = []
        index = 0
        while token := tokens[index]:
            following = tokens[index + 1]
            if index in selected:
                yield _RENAMED.get(token, token) if following == "(" else token
            elif token in _MAY_BE_NULL and following in (*_SELECT, *_INDEX):
                yield f"({token} == null ? {{}} : {token})"
            elif following == "." and (token == "variables" or (token, tokens[index + 2]) in _UNKNOWN):
                # Each becomes a variable of its own. For `has`, which takes only a field, it is put in a map.
                name = f"{token}_{tokens[index + 2]}"
                yield f"{{'it': {name}}}.it" if tokens[index - 2] == "has" else name
                index += 2
            elif token == "(":
                closers.append(")[?0]" if index - 1 in selected and tokens[index - 1] in _RETURN_OPTIONAL else ")")
                yield token
            else:
                yield closers.pop() if token == ")" and closers else token
            index += 1


def bind(name: str, value: str, expression: str) -> str:
    """The value is computed when the expression first reads it."""
    return f"cel.bind({name}, {value}, {expression})"


def values_at(root: Any, paths: Iterable[Path]) -> list[tuple[Path, Any]]:
    """The value at each path, or None. A path that another one goes on from is only the way there, and is left out."""
    distinct = dict.fromkeys(paths)
    ways = {path[:depth] for path in distinct for depth in range(len(path))}
    found = []
    for path in distinct:
        if path not in ways:
            value = root
            for key in path:
                value = value.get(key) if isinstance(value, dict) else None
            found.append((path, value))
    return found


def _unescaped(field: str) -> str:
    """A CRD's rules write the field `x-y` as `x__dash__y`, and `namespace` as `__namespace__`."""
    if "__" not in field:
        return field
    return "`" + re.sub(r"__([a-z]+)__", lambda escape: _ESCAPES.get(escape[1], escape[1]), field) + "`"
