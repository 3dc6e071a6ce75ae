"""Writes YAML from which kubectl reads back the same values. PyYAML's dumper leaves `y` and `1e3` unquoted."""

import re
from collections.abc import Iterable, Iterator

import msgspec
import yaml

from webhook.engine.model import Object
from webhook.repo import scalars
from webhook.reports.escaping import defuse, holds_command

# Strings to kubectl, but dates, base 60 numbers or operators to other readers of the same output.
_AMBIGUOUS_ELSEWHERE = re.compile(r"[-+]?[0-9][0-9_]*+(?::[0-9:._]++\Z|-[0-9]++-[0-9])|(?:<<|=)\Z")
_UNLIMITED = -1


def as_yaml(objects: Iterable[Object]) -> str:
    return "---\n".join(map(_document, objects))


def _document(obj: Object) -> str:
    events = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(),
        *_events(obj),
        yaml.DocumentEndEvent(),
        yaml.StreamEndEvent(),
    ]
    # libyaml would let through such characters as reverse the direction of text.
    readable = msgspec.json.encode(obj).decode().isprintable()
    return defuse(yaml.emit(events, Dumper=yaml.CSafeDumper, width=_UNLIMITED, allow_unicode=readable))


def _events(value: object) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for key, member in value.items():
            yield _scalar(key)
            yield from _events(member)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True)
        for member in value:
            yield from _events(member)
        yield yaml.SequenceEndEvent()
    else:
        yield _scalar(value)


def _scalar(value: object) -> yaml.Event:
    if not isinstance(value, str):
        return yaml.ScalarEvent(None, None, (True, True), msgspec.json.encode(value).decode())
    if not isinstance(scalars.resolve(value), str) or _AMBIGUOUS_ELSEWHERE.match(value) or holds_command(value):
        style = '"'
    elif "\n" in value:
        # Blank lines at the end of a block are easily lost.
        style = '"' if value.endswith("\n\n") or value[0].isspace() else "|"
    else:
        style = None
    return yaml.ScalarEvent(None, None, (True, True), value, style=style)
