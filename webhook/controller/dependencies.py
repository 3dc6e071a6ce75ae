"""Notes which facts the rules read for each object, so that a change wakes exactly the objects that it concerns."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from webhook.engine.model import Key
from webhook.engine.world import MAX_FIRST, WHOLE_KIND, Source, Store, World
from webhook.isolation.allowance import Allowance

T = TypeVar("T")

# A source, with what was asked of it: the key of one object, an index term, the first under a term, or anything.
Read = tuple[Source[Any], Hashable]

_FIRST = 1
_ANYTHING = None
# An object that reads more facts than this is woken by any change to their kinds, which takes far less memory.
_MAX_READS = 200
# The memory for all recorded reads. Once a namespace has had its share, its objects that read more than a few facts
# are woken in that way too.
_MAX_BYTES = 16 * 1024 * 1024
_BYTES_PER_READ = 250


class RecordingWorld(World):
    def __init__(self, world: World) -> None:
        self._world = world
        self._reads: set[Read] = set()

    @property
    def reads(self) -> set[Read]:
        return self._reads if len(self._reads) <= _MAX_READS else _whole_kinds(self._reads)

    def get(self, source: Source[T], name: str, namespace: str = "") -> T | None:
        self._reads.add((source, Key(namespace, name)))
        return self._world.get(source, name, namespace)

    def find(self, source: Source[T], term: str) -> list[T]:
        self._reads.add((source, term))
        return self._world.find(source, term)

    def first(self, source: Source[T], term: str, n: int) -> list[T]:
        self._reads.add((source, (_FIRST, term)))
        return self._world.first(source, term, n)

    def knows_all(self, source: Source[Any]) -> bool:
        self._reads.add((source, WHOLE_KIND))
        return self._world.knows_all(source)

    def require(self, source: Source[T], name: str, *, live: bool = False) -> T:
        self._reads.add((source, Key("", name)))
        return self._world.require(source, name, live=live)


class Dependencies:
    def __init__(self) -> None:
        # Tuples, since there is one for every stored object and a set takes several times the memory.
        self._reads: dict[Key, tuple[Read, ...]] = {}
        self._readers: dict[Read, set[Key]] = {}
        self._changed_meanwhile: dict[Key, set[Read]] = {}
        self._allowance = Allowance(_MAX_BYTES)

    def record(self, reader: Key, reads: set[Read]) -> None:
        """Replaces what `reader` depends on."""
        for read in self._reads.pop(reader, ()):
            self._readers[read].remove(reader)
            if not self._readers[read]:
                del self._readers[read]
        if not self._allowance.grants(reader, len(reads) * _BYTES_PER_READ):
            reads = _whole_kinds(reads)
        if reads:
            self._reads[reader] = tuple(reads)
        for read in reads:
            self._readers.setdefault(read, set()).add(reader)

    @contextmanager
    def reading(self, reader: Key, wake: Callable[[Key], None]) -> Iterator[set[Read]]:
        """Records the reads that the block adds. If one of them changed while the block ran, wakes `reader` again."""
        reads: set[Read] = set()
        changed = self._changed_meanwhile[reader] = set()
        try:
            yield reads
        finally:
            del self._changed_meanwhile[reader]
        self.record(reader, reads)
        if not changed.isdisjoint(reads):
            wake(reader)

    def wake_readers(
        self, wake: Callable[[Key], None], store: Store[T], key: Key, before: T | None, after: T | None
    ) -> None:
        """Given `wake` and `store`, this is a listener for that store's cache."""
        subjects: set[Hashable] = {key, _ANYTHING}
        for value in (each for each in (before, after) if each is not None):
            for term in store.source.index(value):
                subjects |= {term, (_FIRST, term)} if store.position(term, key, value) < MAX_FIRST else {term}
        reads = [(store.source, subject) for subject in subjects]
        for changed in self._changed_meanwhile.values():
            changed.update(reads)
        for read in reads:
            for reader in self._readers.get(read, ()):
                wake(reader)


def _whole_kinds(reads: set[Read]) -> set[Read]:
    return {(source, _ANYTHING) for source, _ in reads}
