"""Substitutes variables in a text as Flux does, with the string functions of Bash that Flux has."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

_SPECIAL = re.compile(r"\$\$|\$\{")
_HEAD = re.compile(r"(#?)(\w+)(:[-=?+]|=|:|,,?|\^\^?|/[/#%]?|##?|%%?|)")
_DEFAULTS = (":-", ":=", ":?", ":+", "=")
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_MAX_NESTING = 50
# The API server would refuse an object long before this. Nested replacements could fill any memory.
_MAX_LENGTH = 16 * 1024 * 1024

# Is given a variable's name and whether it has a default. Returns its value, or None if that is unknown.
Lookup = Callable[[str, bool], str | None]


class BadSubstitution(ValueError):
    """Its message never quotes the text, which may be a Secret's."""


def substitute(text: str, lookup: Lookup) -> str:
    """An expression that needs an unknown variable becomes that variable's plain placeholder, `${NAME}`."""
    return _EnvsubstParser(text, lookup).whole()


class _EnvsubstParser:
    def __init__(self, text: str, lookup: Lookup) -> None:
        self._text, self._lookup, self._at = text, lookup, 0
        self._unknown = ""

    def whole(self) -> str:
        parts, length = [], 0
        while special := _SPECIAL.search(self._text, self._at):
            parts.append(self._text[self._at : special.start()])
            self._at, self._unknown = special.end(), ""
            value = "$" if special[0] == "$$" else self._expression(0)
            parts.append(f"${{{self._unknown}}}" if self._unknown else value)
            _check_length(length := length + len(value))
        return "".join(parts) + self._text[self._at :]

    def _expression(self, depth: int) -> str:
        """Reads from just after `${` to just after its `}`."""
        head = _HEAD.match(self._text, self._at)
        if not head or depth > _MAX_NESTING or (head[1] and head[3]):
            raise BadSubstitution("a ${ is not followed by a variable's name")
        self._at, name, operator = head.end(), head[2], head[3]
        unknown_before = self._unknown
        arguments = self._arguments(operator, depth)
        if not self._take("}"):
            raise BadSubstitution("a ${ does not end in } after its variable, or has an operator that Flux lacks")
        value = self._lookup(name, operator in _DEFAULTS)
        if value is None:
            self._unknown = name
        elif value and operator in _DEFAULTS:
            self._unknown = unknown_before
        return str(len((value or "").encode())) if head[1] else _applied(operator, value or "", arguments)

    def _arguments(self, operator: str, depth: int) -> list[str]:
        if operator in _DEFAULTS:
            parts = []
            while not self._text.startswith("}", self._at):
                parts.append(self._argument("}", depth))
            return parts
        if operator == ":":
            offset = self._argument(":}", depth)
            return [offset, self._argument("}", depth)] if self._take(":") else [offset]
        if operator.startswith("/"):
            pattern = "" if self._text.startswith("/", self._at) else self._argument("/", depth, escapes=True)
            if not self._take("/"):
                raise BadSubstitution("a ${NAME/pattern/text} lacks its second /")
            return [pattern, "" if self._text.startswith("}", self._at) else self._argument("}", depth, escapes=True)]
        return [self._argument("}", depth)] if operator.startswith(("#", "%")) else []

    def _argument(self, ends: str, depth: int, *, escapes: bool = False) -> str:
        if self._take("${"):
            return self._expression(depth + 1)
        escaped = r"\\[/\\]|\$\$|" if escapes else ""
        match = re.compile(rf"(?:{escaped}(?!\$\{{)[^{ends}])++").match(self._text, self._at)
        if not match:
            raise BadSubstitution("a ${ is not closed, or its operator has no argument")
        self._at = match.end()
        return re.sub(r"\\([/\\])|\$(\$)", r"\1\2", match[0]) if escapes else match[0]

    def _take(self, token: str) -> bool:
        if found := self._text.startswith(token, self._at):
            self._at += len(token)
        return found


def _applied(operator: str, value: str, arguments: list[str]) -> str:
    if operator in _DEFAULTS:
        return value or "".join(arguments)
    if operator == ":":
        return _substring(value, arguments)
    if operator.startswith("/"):
        return _replaced(operator, value, *arguments)
    if operator.startswith(("#", "%")):
        return _trimmed(operator, value, arguments[0])
    end = len(value) if len(operator) == 2 else len(operator)
    return (value[:end].upper() if "^" in operator else value[:end].lower()) + value[end:]


def _substring(value: str, arguments: list[str]) -> str:
    if not all(map(_INTEGER.fullmatch, arguments)):
        return value
    rest = value[int(arguments[0]) :]
    return rest[: int(arguments[1])] if len(arguments) > 1 else rest


def _replaced(operator: str, value: str, old: str, new: str) -> str:
    if operator == "/#":
        return new + value.removeprefix(old) if value.startswith(old) else value
    if operator == "/%":
        return value.removesuffix(old) + new if value.endswith(old) else value
    _check_length(value.count(old) * len(new))
    return value.replace(old, new, -1 if operator == "//" else 1)


def _trimmed(operator: str, value: str, pattern: str) -> str:
    lengths = range(1, len(value) + 1)
    for length in reversed(lengths) if len(operator) == 2 else lengths:
        cut, rest = (value[:length], value[length:]) if "#" in operator else (value[-length:], value[:-length])
        if fnmatchcase(cut, pattern):
            return rest
    return value


def _check_length(length: int) -> None:
    if length > _MAX_LENGTH:
        raise BadSubstitution("the result is larger than any object can be")
