"""Splits a template into text and actions, and each action into tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from webhook.syntax.go_templates.constants import as_bytes, character_value, number_value, string_value
from webhook.syntax.go_templates.errors import TemplateSyntaxError
from webhook.syntax.go_templates.tree import Constant, Text
from webhook.syntax.text import quote

_SPACE = " \t\r\n"
_KEYWORDS = frozenset({"block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"})
_NAMED_CONSTANTS = {"true": True, "false": False, "nil": None}

_OPENING = re.compile(r"\{\{(?P<trim>-[ \t\r\n])?(?P<comment>/\*)?")
_CLOSING = re.compile(r"(?:[ \t\r\n]-)?\}\}")
_SPACES = re.compile(r"[ \t\r\n]*+")
_NUMBER = (
    r"[-+]?+(?>0[xX][0-9A-Fa-f_]*+(?:\.[0-9A-Fa-f_]*+)?+(?:[pP][-+]?+[0-9_]*+)?+"
    r"|0[oO][0-7_]*+(?:\.[0-7_]*+)?+|0[bB][01_]*+(?:\.[01_]*+)?+"
    r"|[0-9_]*+(?:\.[0-9_]*+)?+(?:[eE][-+]?+[0-9_]*+)?+)i?+"
)
_TOKEN = re.compile(
    r"(?P<space>[ \t\r\n]*+)(?:"
    r"(?P<closing>\}\}|(?<=[ \t\r\n])-\}\})"
    rf"|(?=[-+0-9]|\.[0-9])(?P<number>(?P<real>{_NUMBER})(?P<imaginary>(?=[-+]){_NUMBER})?+(?P<excess>\w)?+)"
    r"|(?P<word>[.$]\w*+|\w++)"
    r"|(?P<mark>:=|[=|(),])"
    r'|(?P<string>"(?:[^"\\\n]++|\\.)*+"|`[^`]*+`)'
    r"|(?P<character>'(?:[^'\\\n]++|\\.)*+')"
    r"|(?P<other>[\s\S]|\Z))"
)
_WORD_ENDS = re.compile(r"[ \t\r\n.,|:()]|\}\}|\Z")
_HYPHENATED = re.compile(r"[-\w]*+")
_LITERAL_BRACES = 'or write {{ "{{" }} for braces that are text'
# How a message speaks of the tokens that may be a part of a secret.
_UNNAMED = {"constant": "a constant", "function": "a name", "variable": "a variable"}


class Token(NamedTuple):
    kind: str
    """`constant`, `field`, `variable` or `function`. A keyword, a mark and `}}` are each their own kind."""
    position: int
    spaced: bool
    """Whether white space comes before it, which is all that tells `.a .b` from `.a.b`."""
    text: str = ""
    """Empty for a constant, which may be a secret."""
    constant: Constant | None = None

    def unexpected(self, remedy: str) -> TemplateSyntaxError:
        shown = _UNNAMED.get(self.kind) or quote(self.text)
        return TemplateSyntaxError(self.position, f"{shown} is out of place", remedy, self.text)


def scan(text: str) -> Iterator[Text | list[Token]]:
    """Each action is a list of tokens that ends with `}}`."""
    position = 0
    while opening := _OPENING.search(text, position):
        before = text[position : opening.start()]
        if before := before.rstrip(_SPACE) if opening["trim"] else before:
            yield Text(position, as_bytes(before))
        if opening["comment"]:
            position = _skip_comment(text, opening)
        else:
            tokens, position = _action(text, opening)
            yield tokens
        if text.endswith("-}}", 0, position) and (spaces := _SPACES.match(text, position)):
            position = spaces.end()
    if position < len(text):
        yield Text(position, as_bytes(text[position:]))


def _skip_comment(text: str, opening: re.Match[str]) -> int:
    end = text.find("*/", opening.end())
    if end < 0 or not (closing := _CLOSING.match(text, end + 2)):
        raise TemplateSyntaxError(opening.start(), "a comment is not closed", 'end it with "*/}}" or "*/ -}}"')
    return closing.end()


def _action(text: str, opening: re.Match[str]) -> tuple[list[Token], int]:
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text, opening.end()):
        position, spaced = match.end("space"), bool(match["space"])
        if match["closing"]:
            return [*tokens, Token("}}", position, spaced, "}}")], match.end()
        if mark := match["mark"]:
            tokens.append(Token(mark, position, spaced, mark))
        elif word := match["word"]:
            tokens.append(_word(text, word, position, spaced))
        elif match["other"] is None:
            tokens.append(Token("constant", position, spaced, constant=Constant(position, _value(match, position))))
        elif match["other"]:
            raise _stray(match["other"], position)
    raise TemplateSyntaxError(opening.start(), '"{{" is not closed', 'end the action with "}}", ' + _LITERAL_BRACES)


def _word(text: str, word: str, position: int, spaced: bool) -> Token:
    if not word.isascii():
        # To Python, but not to Go, characters such as a superscript two are part of a word.
        for index, char in enumerate(word):
            if not (char.isascii() or char.isalpha() or char.isdecimal()):
                raise _stray(char, position + index)
    end = position + len(word)
    if not _WORD_ENDS.match(text, end):
        if word[0] == "." and text[end] == "-" and (rest := _HYPHENATED.match(text, end)) and rest[0].strip("-"):
            name = word[1:] + rest[0]
            reason = f'the field {quote("." + name)} has a "-" in its name'
            raise TemplateSyntaxError(position, reason, f"read such a key with index, as in (index . {quote(name)})")
        if text[end] == "}":
            raise _stray("}", end)
        reason = f"{quote(text[end])} cannot follow {quote(word) if word[0] == '.' else 'a name'}"
        raise TemplateSyntaxError(end, reason, "remove it, or add a space", word)
    if word in _NAMED_CONSTANTS:
        return Token("constant", position, spaced, word, Constant(position, _NAMED_CONSTANTS[word]))
    kind = word if word in _KEYWORDS else "field" if word[0] == "." else "variable" if word[0] == "$" else "function"
    return Token(kind, position, spaced, word)


def _value(match: re.Match[str], position: int) -> bytes | int | float | complex:
    if literal := match["string"]:
        return string_value(literal, position)
    if literal := match["character"]:
        return character_value(literal, position)
    value = None if match["excess"] else number_value(match["real"], match["imaginary"] or "")
    if value is not None:
        return value
    if match["number"] == "-":
        raise TemplateSyntaxError(position, '"-" is out of place', 'write a trim marker as "{{- " or " -}}"')
    remedy = 'correct it, or read a key that starts with a digit with index, as in (index . "1st")'
    raise TemplateSyntaxError(position, "a number is malformed or too large", remedy)


def _stray(char: str, position: int) -> TemplateSyntaxError:
    if char in "\"'`":
        return TemplateSyntaxError(position, "a quotation mark is not closed", f"add the closing {char}")
    if char == "}":
        return TemplateSyntaxError(position, 'a single "}" does not close an action', 'end the action with "}}"')
    return TemplateSyntaxError(position, f"{quote(char)} cannot stand in an action", "remove it, " + _LITERAL_BRACES)
