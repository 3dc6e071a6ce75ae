"""Traces a field that Helm has rendered back to the values that gave it, or else to its template.

Helm does not say which value went where. So a value counts as the source only if it is what the field holds, and the
template or the names around it bear that out.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from webhook.engine.model import ABSENT, Object, Path, metadata_text, value_at
from webhook.repo.documents import Document, read_documents
from webhook.repo.files import read_text
from webhook.repo.helm.values import Layer, Place, ValueSetting, merged

_SOURCE = re.compile(r"\s*# Source: (\S[^\r\n]*)")
_NAME = re.compile(r"\w[\w-]*")


def source_of(document: Document) -> str:
    """What Helm writes above each document, such as `kit/templates/main.yaml`. It starts with the chart's name."""
    match = _SOURCE.match(document.text)
    return match[1].rstrip() if match else ""


@dataclass(frozen=True, eq=False)
class Given:
    """All that a release was given, the chart's own values first."""

    layers: Sequence[Layer] = ()
    settings: Sequence[ValueSetting] = ()
    # The chart's helpers, which may use a value on behalf of a template.
    helpers: Sequence[str] = ()

    @cached_property
    def values(self) -> Object:
        settings = (Layer(_nested(each), lambda _: ("", 0)) for each in self.settings)
        return merged([*self.layers, *settings])

    @cached_property
    def nodes(self) -> list[tuple[Path, Any]]:
        return list(_nodes(self.values, ()))

    def locate(self, path: Path) -> Place:
        for setting in reversed(self.settings):
            if path == tuple(setting.name.split(".")):
                return setting.place()
        known = path
        while not (layers := [each for each in self.layers if value_at(each.values, known) is not ABSENT]) and known:
            known = known[:-1]
        return layers[-1].locate(path) if layers else self.settings[-1].place()


@dataclass(frozen=True, eq=False)
class RenderedFrom:
    # The template.
    file: str
    rendered: Object
    given: Given

    def locate(self, path: Path) -> Place:
        line, is_exact = self._line_of(path)
        written = self._lines[line - 1] if is_exact else ""
        value, inner = _descend(self.rendered, path)
        if inner:
            # Values that a chart hands on to an Application are YAML inside a text.
            source = self._block(_parsed(value), inner) or self._scalar(value_at(_parsed(value), inner), inner, "")
        elif written and "{{" not in written and not isinstance(value, dict | list):
            source = None
        else:
            source = self._block(self.rendered, path) or self._scalar(value, path, written)
        return self.given.locate(source) if source else (self.file, line)

    def _block(self, top: object, path: Path) -> Path | None:
        """Finds the largest map or list around the field that is in the values as a whole, as `toYaml` leaves it."""
        for depth in range(1, len(path) + 1):
            block = value_at(top, path[:depth])
            is_block = isinstance(block, dict | list) and block
            if is_block and (found := [at for at, node in self.given.nodes if node == block]):
                return (*max(found, key=lambda at: self._likeness(at, path[:depth])), *path[depth:])
        return None

    def _scalar(self, value: object, path: Path, written: str) -> Path | None:
        if not (text := _text(value)):
            return None
        named, found = set(_NAME.findall(written)), []
        for at, node in self.given.nodes:
            if (part := _text(node)) and part in text:
                key = _keys(at)[-1]
                # Many values are `true` or 1, so that a template mentions one of them shows nothing.
                is_used = key in _keys(path)[-1:] or (isinstance(node, str) and key in self._names)
                if key in named or (part == text and is_used):
                    found.append(((key in named, len(part), *self._likeness(at, path)), at))
        return max(found, key=lambda each: each[0])[1] if found else None

    def _likeness(self, at: Path, path: Path) -> tuple[int, int]:
        """How many maps above a value hold the object's name, and how many names the two paths end in alike."""
        name = metadata_text(self.rendered, "name")
        above = (value_at(self.given.values, at[:depth]) for depth in range(len(at)))
        owners = sum(isinstance(each, dict) and (name in each.values() or name in each) for each in above)
        pairs = zip(reversed(_keys(at)), reversed(_keys(path)), strict=False)
        return owners, len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def _line_of(self, path: Path) -> tuple[int, bool]:
        """The line of the deepest key of the path that the template spells out, and whether that is the field's own."""
        kind = self._find("kind", 0, re.escape(self.rendered["kind"]) + r"\b") or 0
        start = next((index + 1 for index in range(kind, -1, -1) if self._lines[index].startswith("---")), 0)
        line, found = kind, None
        for key in _keys(path):
            if (found := self._find(key, start)) is None:
                break
            line, start = found, found
        return line + 1, found is not None and isinstance(path[-1], str)

    def _find(self, key: str, start: int, value: str = "") -> int | None:
        pattern = re.compile(rf"""(?:^[\s-]*+|[{{,]\s*+)["']?{re.escape(key)}["']?:\s*+["']?{value}""")
        return next((index for index in range(start, len(self._lines)) if pattern.search(self._lines[index])), None)

    @cached_property
    def _lines(self) -> list[str]:
        return text.split("\n") if isinstance(text := read_text(self.file), str) else [""]

    @cached_property
    def _names(self) -> set[str]:
        helpers = (text for text in map(read_text, self.given.helpers) if isinstance(text, str))
        return {name for text in (*self._lines, *helpers) for name in _NAME.findall(text)}


def _descend(top: Object, path: Path) -> tuple[object, Path]:
    """The field's value. Where the path goes on inside a text, that text and the rest of the path."""
    for depth in range(len(path)):
        if isinstance(text := value_at(top, path[:depth]), str):
            return text, path[depth:]
    return value_at(top, path), ()


def _parsed(text: object) -> object:
    return next((each.value for each in read_documents("", str(text)) if isinstance(each, Document)), None)


def _nodes(value: object, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step), member
            yield from _nodes(member, (*path, step))


def _nested(setting: ValueSetting) -> Object:
    value: Any = setting.text
    for key in reversed(setting.name.split(".")):
        value = {key: value}
    return dict(value)


def _keys(path: Path) -> list[str]:
    return [step for step in path if isinstance(step, str)]


def _text(value: object) -> str:
    """Empty for all but a scalar."""
    return value if isinstance(value, str) else str(value).lower() if isinstance(value, int | float) else ""
