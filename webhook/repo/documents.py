"""Cuts a file's text into documents where kubectl does, and reads each as JSON or as YAML."""

import json
import math
import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

from webhook.engine.model import ABSENT, Path, value_at
from webhook.repo import limits, scalars
from webhook.repo.limits import ParseError
from webhook.repo.outlines import DocumentOutline, json_outline, json_tokens, yaml_outline
from webhook.repo.yaml_values import ValueBuilder

# A line that starts with three dashes. Looking for the dashes first is much faster than trying `^` everywhere.
_SEPARATOR = re.compile(r"---(?<=^---)(.*)\n", re.MULTILINE)
_SPACE = re.compile(r"[ \t\r\n]*+")
_COMMENTS = re.compile(r"(?:[ \t\r\n]++|#[^\r\n\x85\u2028\u2029]*+)*+")
_LIST_KEY = re.compile(r"items[\"']? *:")
_JSON_START = re.compile(r'\s*+\{\s*+"')
_JSON_NUMBER = re.compile(r"NaN|-?Infinity|-?[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# One of these stands before each key and each value, so counting them bounds the values without parsing.
_PUNCTUATION = (",", ":", "[", "{", "- ", "-\n", "-\r", "? ", "?\n", "?\r")
_LIST_ITEMS = 2
# Up to this length a key is found by searching the text. A longer document is outlined once, for all its findings.
_SEARCHED_LENGTH = 16 * 1024
# A remedy for a syntax error, by a pattern that shows its likely cause on that line or just above.
_HINTS = {
    r"\{\{": "if this is a template, render it first",
    r"^%": "kubectl takes no % directive, so remove it",
    r"^```": "remove the Markdown fence",
    r"^ *+//": "// starts no comment in YAML or JSON",
    r"^ *+\t": "indent with spaces, not tabs",
    r"\\'": "in double quotes, write ' without a backslash",
    r"\xa0": "replace the no-break space here with a plain one",
    r"\r.": "end lines with LF or CRLF, not CR alone",
}


class ReadError(NamedTuple):
    """Why a part of the input could not be read. `line` is None where the whole file is at fault."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"


class Document:
    __slots__ = ("_first_line", "_is_json", "_outline", "file", "text", "value")

    def __init__(self, file: str, first_line: int, text: str, value: Any, *, is_json: bool = False) -> None:
        self.file = file
        self.value = value
        self._first_line = first_line
        self.text = text
        self._is_json = is_json
        self._outline: DocumentOutline | None = None

    def in_file(self, file: str) -> "Document":
        return Document(file, self._first_line, self.text, self.value, is_json=self._is_json)

    def line_of(self, path: Path = ()) -> int:
        if not path:
            return self._first_line + self.text.count("\n", 0, _skip(_COMMENTS, self.text))
        # A key that is written just once needs no second parse. With an escape it might be spelt in another way.
        key, text = path[-1], self.text
        is_plain = len(text) < _SEARCHED_LENGTH and "\\" not in text and f"{key}:" in text
        if is_plain and isinstance(key, str) and text.count(key) == 1 and value_at(self.value, path) is not ABSENT:
            return self._first_line + text.count("\n", 0, text.index(key))
        return self._first_line + self._outlined().nearest(path).line

    def is_unquoted(self, path: Path) -> bool:
        return self._outlined().nearest(path).unquoted

    def _outlined(self) -> DocumentOutline:
        if self._outline is None:
            # An outline is larger than its document's value, so that of a huge List ends at the items.
            depth = _LIST_ITEMS if len(self.text) > limits.MAX_DOCUMENT_LENGTH else sys.maxsize
            self._outline = (json_outline if self._is_json else yaml_outline)(self.text, depth)
        return self._outline


def read_documents(file: str, text: str) -> Iterator[Document | ReadError]:
    """Leaves out empty documents. One that cannot be read does not hide the YAML documents after it."""
    if len(text) > limits.MAX_VALUES_PER_FILE and sum(map(text.count, _PUNCTUATION)) > limits.MAX_VALUES_PER_FILE:
        yield ReadError(file, None, f"it holds more than {limits.MAX_VALUES_PER_FILE:,} keys and values; split it")
        return
    start, line, count = _skip(_SPACE, text), 1, 0
    if not text.startswith("{", start):
        yield from _yaml_documents(file, text, line)
        return
    end = 0
    while start < len(text):
        first_line = line + text.count("\n", end, start)
        try:
            value, next_end = _json_value(text, start)
        except ParseError as cause:
            error = ReadError(file, first_line + cause.line, str(cause))
            # Like kubectl, gives YAML a chance until a second JSON value has shown this to be a JSON stream.
            if count > 1 or not isinstance(cause.__cause__, json.JSONDecodeError):
                yield error
            else:
                yield from _yaml_instead(error, text[end:], line)
            return
        if value is not None:
            yield Document(file, first_line, text[start:next_end], value, is_json=True)
        line, count = first_line + text.count("\n", start, next_end), count + 1
        end, start = next_end, _skip(_SPACE, text, next_end)


def _yaml_instead(json_error: ReadError, text: str, line: int) -> Iterator[Document | ReadError]:
    for index, document in enumerate(_yaml_documents(json_error.file, text, line)):
        yield json_error if index == 0 and isinstance(document, ReadError) and _JSON_START.match(text) else document


def _yaml_documents(file: str, text: str, line: int) -> Iterator[Document | ReadError]:
    alias_budget = limits.ALIAS_ALLOWANCE + limits.ALIAS_GROWTH * len(text)
    for part, after_separator in _parts(text):
        try:
            if len(part) > limits.MAX_DOCUMENT_LENGTH and not _LIST_KEY.search(part):
                raise ParseError(f"the document is larger than {limits.MAX_DOCUMENT_LENGTH // limits.MIB} MiB")
            if part.strip(" \r\n"):
                builder = ValueBuilder(part, alias_budget)
                if (value := builder.build()) is not None:
                    yield Document(file, line, part, value)
                alias_budget = builder.alias_budget
        except ParseError as error:
            yield ReadError(file, line + error.line, f"{error}{_hint(part, error.line)}")
        line += part.count("\n")
        if after_separator.strip()[:1] not in ("", "#"):
            yield ReadError(file, line, "kubectl takes only a comment after ---; move the rest to the next line")
        line += 1


def _parts(text: str) -> Iterator[tuple[str, str]]:
    """The text between lines of `---`, each with the rest of the line that ended it."""
    # kubectl adds a missing final line break, which changes the value of a block scalar at the end.
    text = text if text.endswith("\n") else text + "\n"
    start = 0
    for separator in _SEPARATOR.finditer(text):
        yield text[start : separator.start()], separator[1]
        start = separator.end()
    yield text[start:], ""


def _hint(text: str, line: int) -> str:
    nearby = "\n".join(text.split("\n", line + 1)[max(line - 2, 0) : line + 1])
    return next((f"; {hint}" for sign, hint in _HINTS.items() if re.search(sign, nearby, re.MULTILINE)), "")


def _json_value(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _JSON.raw_decode(text, start)
        if _SURROGATE_ESCAPE.search(text, start, end):
            # Go reads half of a surrogate pair as U+FFFD, and Python could not even print it.
            value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
        return value, end
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        line = text.count("\n", start, min(error.pos, len(text.rstrip())))
        raise ParseError(f"invalid JSON: {problem[0].lower()}{problem[1:]}", line) from error
    except ParseError as error:
        # The hooks that refuse a number are not told where it is.
        error.line = next(line for token, line in json_tokens(text[start:]) if _is_not_finite(token))
        raise
    except RecursionError:
        raise ParseError(limits.TOO_DEEP) from None


def _is_not_finite(token: str) -> bool:
    number = _JSON_NUMBER.match(token)
    return number is not None and not math.isfinite(float(number[0]))


def _json_integer(digits: str) -> int | float:
    return scalars.as_json_number(int(digits) if len(digits) <= 20 else float(digits))


def _json_constant(name: str) -> NoReturn:
    raise ParseError(f"invalid JSON: it has no {name}")


_JSON = json.JSONDecoder(
    parse_int=_json_integer,
    parse_float=lambda digits: scalars.as_json_number(float(digits)),
    parse_constant=_json_constant,
)


def _skip(pattern: re.Pattern[str], text: str, start: int = 0) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
