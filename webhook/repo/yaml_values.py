"""Builds the value of one YAML document from libyaml's events.

PyYAML's composer is of no use here: it recurses in C without a limit, refuses an anchor that is defined twice, and
merges in another order than kubectl. Events also stop the parser at the first sign of an input that is too deep.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent, SequenceStartEvent

from webhook.repo import scalars
from webhook.repo.limits import TOO_DEEP, ParseError
from webhook.syntax.nesting import MAX_DEPTH

# This limit only protects the stack, with room for a List around an object. The exact one is applied later.
_DEPTH_GUARD = MAX_DEPTH + 4
# What a value counts for beside its text, when an alias repeats it.
_VALUE_SIZE = 8
_UNFINISHED = object()
_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")


class ValueBuilder:
    """`alias_budget` is how many characters aliases may still add."""

    def __init__(self, text: str, alias_budget: int) -> None:
        self.alias_budget = alias_budget
        self._text = text
        self._next_event: Any = yaml.CBaseLoader(text).get_event
        self._in_flow = False
        self._anchors: dict[str, Any] = {}
        # The key is a value's id. Each entry keeps its value alive, so that Python cannot give that id to another.
        self._measured: dict[int, tuple[int, int, object]] = {}

    def build(self) -> Any:
        """None for a document that holds only comments."""
        try:
            self._next_event()
            if isinstance(self._next_event(), yaml.StreamEndEvent):
                return None
            value = self._value(self._next_event(), 0)
            self._next_event()
            if not isinstance(extra := self._next_event(), yaml.StreamEndEvent):
                message = "kubectl ignores what follows here; put a line of --- before it"
                raise ParseError(message, extra.start_mark.line)
            return value
        except ParseError as error:
            error.line = editor_lines(self._text)[error.line]
            raise
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except yaml.reader.ReaderError as error:
            line = self._text.encode().count(b"\n", 0, error.position)
            raise ParseError(f"invalid YAML: {error.reason}", line) from None
        except UnicodeDecodeError:
            raise ParseError("invalid YAML: a tag is not UTF-8") from None

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> ParseError:
        lines = editor_lines(self._text)
        last_line = len(lines) - 2
        line = error.problem_mark.line if error.problem_mark else 0
        # An unclosed quote or bracket, or a key with no colon, is noticed only further down.
        if error.context_mark and (line > last_line or "simple key" in str(error.context)):
            line = error.context_mark.line
        problem = " ".join(filter(None, [error.problem, error.context]))
        # While it looks ahead, a recent libyaml may reach a depth limit of its own.
        message = TOO_DEEP if "nesting depth" in problem else f"invalid YAML: {problem}"
        return ParseError(message, lines[min(line, last_line)])

    def _value(self, event: Any, depth: int, *, is_key: bool = False) -> Any:
        kind = type(event)
        if kind is MappingStartEvent or kind is SequenceStartEvent:
            if depth > _DEPTH_GUARD:
                raise ParseError(TOO_DEEP, event.start_mark.line)
            if event.anchor:
                self._anchors[event.anchor] = _UNFINISHED
            outside, self._in_flow = self._in_flow, event.flow_style
            value: Any = self._mapping(depth + 1) if kind is MappingStartEvent else self._sequence(depth + 1)
            self._in_flow = outside
            if event.anchor and self._anchors[event.anchor] is _UNFINISHED:
                self._anchors[event.anchor] = value
            if not is_key:
                return value
        try:
            if kind is ScalarEvent:
                if self._in_flow or event.style:
                    self._refuse_newer_syntax(event)
                if event.tag:
                    value = scalars.resolve_tagged(event.tag, event.value)
                else:
                    value = event.value if event.style else scalars.resolve(event.value)
                if event.anchor:
                    self._anchors[event.anchor] = value
            elif kind is AliasEvent:
                value = self._alias(event.anchor, depth)
            if type(value) is str:
                return value
            if is_key:
                return scalars.as_key(value)
            return scalars.as_json_number(value) if type(value) in (int, float) else value
        except ParseError as error:
            error.line = event.start_mark.line
            raise

    def _refuse_newer_syntax(self, scalar: Any) -> None:
        """Refuses the YAML 1.2 that libyaml now takes, but did not when kubectl's parser was ported from it."""
        if self._in_flow and not scalar.style and "?" in scalar.value:
            raise ParseError("kubectl takes no unquoted ? inside [] or {}; quote the value")
        if scalar.style == '"' and "/" in scalar.value:
            source = self._text[scalar.start_mark.index : scalar.end_mark.index]
            if "\\/" in source.replace("\\\\", ""):
                raise ParseError("kubectl does not know the escape \\/ in YAML; remove the backslash")

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := self._next_event()) is not MappingEndEvent:
            key = self._value(event, depth, is_key=True)
            value = self._value(start := self._next_event(), depth)
            if key == "<<" and is_merge_key(event):
                # Unlike in the YAML specification, a merge also overrides the keys above it.
                for merged in reversed(value) if type(start) is SequenceStartEvent else [value]:
                    if not isinstance(merged, dict):
                        raise ParseError(
                            "<< merges only a map or a list of maps that is written in place", event.start_mark.line
                        )
                    mapping.update(merged)
            else:
                mapping[key] = value
        return mapping

    def _sequence(self, depth: int) -> list[Any]:
        sequence = []
        while type(event := self._next_event()) is not SequenceEndEvent:
            sequence.append(self._value(event, depth))
        return sequence

    def _alias(self, anchor: str, depth: int) -> Any:
        """The anchor's own value and no copy, since nothing changes an object in place."""
        if anchor not in self._anchors:
            raise ParseError("an alias names no earlier anchor of this document; quote a value that starts with *")
        value = self._anchors[anchor]
        if value is _UNFINISHED:
            raise ParseError("an anchor contains an alias of itself")
        size, height = self._measure(value)
        self.alias_budget -= size
        if self.alias_budget < 0:
            raise ParseError("aliases expand to more than the limit for a file of this size")
        if depth + height > _DEPTH_GUARD:
            raise ParseError(TOO_DEEP)
        return value

    def _measure(self, value: object) -> tuple[int, int]:
        """The size and the height of a value with its aliases written out."""
        if not isinstance(value, dict | list):
            return _VALUE_SIZE + (len(value) if isinstance(value, str) else 0), 0
        if id(value) not in self._measured:
            size, height = _VALUE_SIZE, 0
            for member in [*value, *value.values()] if isinstance(value, dict) else value:
                member_size, member_height = self._measure(member)
                size, height = size + member_size, max(height, member_height)
            self._measured[id(value)] = size, height + 1, value
        return self._measured[id(value)][:2]


def is_merge_key(event: yaml.Event) -> bool:
    if not isinstance(event, ScalarEvent) or event.value != "<<":
        return False
    return event.implicit[0] or event.tag == scalars.MERGE_TAG


def editor_lines(text: str) -> Sequence[int]:
    """For each line as libyaml counts them, the one that an editor shows: only libyaml breaks at NEL, LS and PS."""
    if text.isascii() and "\r" not in text:
        return range(text.count("\n") + 1)
    return list(accumulate((each[-1] == "\n" for each in _LINE_BREAK.findall(text)), initial=0))
