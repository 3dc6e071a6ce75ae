from functools import partial

from webhook.controller.dependencies import Dependencies, RecordingWorld
from webhook.engine.model import Key, Resource
from webhook.engine.world import MAX_FIRST, Source, Store, StoredWorld

# A value is a term and a rank.
SOURCE = Source(
    resource=Resource("example.com", "v1", "Claim", "claims"),
    keep=lambda obj: (obj["term"], obj["rank"]),
    index=lambda value: [value[0]],
    rank=lambda value: value[1],
)
READER = Key("", "reader")


class World:
    def __init__(self):
        self.store, self.dependencies, self.woken = Store(SOURCE), Dependencies(), []
        self.facts = RecordingWorld(StoredWorld([self.store]))

    def change(self, name, value):
        key = Key("", name)
        before = self.store.values.get(key)
        (partial(self.store.hold, value=value) if value else self.store.remove)(key)
        self.woken.clear()
        self.dependencies.wake_readers(self.woken.append, self.store, key, before, value)
        return bool(self.woken)


def test_a_reader_of_the_first_values_is_woken_only_when_they_may_have_changed():
    world = World()
    for rank in range(100):
        world.change(f"n{rank}", ("a", rank))
    assert world.facts.first(SOURCE, "a", 2) == [("a", 0), ("a", 1)]
    assert len(world.facts.first(SOURCE, "a", 50)) == MAX_FIRST
    world.dependencies.record(READER, world.facts.reads)

    assert not any([world.change("late", ("a", 500)), world.change("n50", None), world.change("other", ("b", 0))])
    assert all([world.change("n0", None), world.change("late", ("a", -1)), world.change("late", ("b", -1))])
    assert world.facts.first(SOURCE, "a", 2) == [("a", 1), ("a", 2)]


def test_a_change_while_an_object_is_being_judged_is_not_missed():
    for changed, woken in (("read", [READER]), ("unread", [])):
        world = World()
        with world.dependencies.reading(READER, world.woken.append) as reads:
            world.facts.get(SOURCE, "read")
            assert not world.change(changed, ("a", 0))
            reads |= world.facts.reads
        assert world.woken == woken


def test_an_object_that_reads_a_great_deal_depends_on_the_kind_as_a_whole():
    world = World()
    for number in range(10_000):
        world.facts.get(SOURCE, f"n{number}")
    assert len(world.facts.reads) == 1
    world.dependencies.record(READER, world.facts.reads)
    assert world.change("n9999", ("a", 0))
