"""Notes which facts the rules read for each object, so that a change wakes exactly the objects that it concerns."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from webhook.engine.facts import WHOLE_KIND, Facts, Source
from webhook.engine.model import Key

T = TypeVar("T")

# A source with the key of one object, or with an index term.
Read = tuple[Source[Any], Hashable]


class RecordingFacts:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.reads: set[Read] = set()

    def get(self, source: Source[T], name: str, namespace: str = "") -> T | None:
        self.reads.add((source, Key(namespace, name)))
        return self._facts.get(source, name, namespace)

    def find(self, source: Source[T], term: str) -> list[T]:
        self.reads.add((source, term))
        return self._facts.find(source, term)

    def knows_all(self, source: Source[Any]) -> bool:
        self.reads.add((source, WHOLE_KIND))
        return self._facts.knows_all(source)

    def require(self, source: Source[T], name: str, *, live: bool = False) -> T:
        self.reads.add((source, Key("", name)))
        return self._facts.require(source, name, live=live)


class Dependencies:
    def __init__(self) -> None:
        self._reads: dict[Key, set[Read]] = {}
        self._readers: dict[Read, set[Key]] = {}

    def record(self, reader: Key, reads: set[Read]) -> None:
        """Replaces what `reader` depends on."""
        for read in self._reads.pop(reader, ()):
            self._readers[read].remove(reader)
            if not self._readers[read]:
                del self._readers[read]
        if reads:
            self._reads[reader] = reads
        for read in reads:
            self._readers.setdefault(read, set()).add(reader)

    def wake_readers(
        self, wake: Callable[[Key], None], source: Source[T], key: Key, before: T | None, after: T | None
    ) -> None:
        """Given `wake` and `source`, this is a listener for that source's cache."""
        terms = [term for value in (before, after) if value is not None for term in source.index(value)]
        for subject in {key, *terms}:
            for reader in self._readers.get((source, subject), ()):
                wake(reader)
