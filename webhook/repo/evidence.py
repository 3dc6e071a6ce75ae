"""Weighs what the files show about one object's links. They are seldom complete, so absence alone is no evidence."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from webhook.engine.links import Absent, BrokenLink, Clue, End, Made, Use
from webhook.engine.model import Change, Ref
from webhook.repo.census import Census
from webhook.repo.clues import Clues
from webhook.repo.contests import rivals_of
from webhook.repo.inventory import Entry
from webhook.repo.kustomizations import NAMES
from webhook.repo.link_index import MAX_ENDS, Held, LinkIndex
from webhook.syntax.placeholders import holds_placeholder
from webhook.syntax.text import printable


class Evidence:
    """`entry` may be of the old tree, if the change removes it. `census` is given where the files are complete."""

    def __init__(
        self,
        entry: Entry,
        index: LinkIndex,
        census: Census | None,
        before: LinkIndex | None = None,
        earlier: Mapping[Entry, Sequence[Entry]] = {},
    ) -> None:
        self._entry, self._index, self._reach, self._census = entry, index, index.reach, census
        self._before, self._earlier, self._clues = before, earlier, Clues(entry, index)

    def makers_of(self, target: Ref) -> list[End]:
        """Of an object that a snapshot records by name, nothing else is known."""
        makers = [self._index.end(each) for each in self._index.makers_of(target, self._entry)]
        return makers or [End(target)] * self._index.roster.holds(target)

    def in_other_builds(self, target: Ref) -> list[Entry]:
        """The definitions of an object in the builds that go to the same cluster."""
        makers = self._index.makers_of(target, self._entry) if self._entry.build else ()
        found = (each.entry for each in makers if each.entry.ref == target and each.entry.tree is not self._entry.tree)
        return [each for each in found if each.build and not each.tree.drafts]

    def with_place(self, target: Ref, absent: Absent) -> Absent:
        """A hint also says where the object is that may have been meant."""
        uses = (use for use in self._index.uses(self._entry) if absent.hint and use.target == target)
        clue = next(filter(None, map(self._clues.find, uses)), None)
        return Absent(f"{absent.hint} (see {printable(self._index.end(clue[1]).place())})") if clue else absent

    def users_of(self, target: Ref) -> list[End]:
        return [
            self._index.end(each) for each in self._index.users_of(target, self._entry) if not each.item.is_optional
        ]

    @cached_property
    def broken_links(self) -> list[BrokenLink]:
        uses = (use for use in self._index.uses(self._entry) if not use.is_optional)
        return [broken for use in uses for broken in self._faults_of(use)]

    def left_behind(self, change: Change) -> Iterator[tuple[Made, list[End]]]:
        """What the object made before a delete or an update, and the users for which nothing makes it any more."""
        if change.old is None:
            lost = self._before.makes(self._entry) if self._before else []
        else:
            kept = {each.target for each in self._index.makes(self._entry)}
            was = replace(self._index.change_of(self._entry), new=change.old).with_object(change.old)
            lost = [each for each in self._index.links.makes(was)[1:] if each.target not in kept]
        for made in (each for each in lost if not (each.outlives or each.is_guess or each.only_adds)):
            users = [
                each for each in self._index.all_users_of(made.target, self._entry) if self._misses(each, made, change)
            ]
            if users:
                yield made, [self._index.end(each) for each in users]

    def rivals(self) -> Iterator[tuple[Made, End]]:
        return ((made, self._index.end(rival)) for made, rival in rivals_of(self._entry, self._index))

    def is_forgotten(self) -> bool:
        """For an unlisted object: nothing needs it, and it has not only been moved here from a like place."""
        made = self._index.makes(self._entry)
        if self._before and self._before.unlisted_makers_of(made[0].target):
            return False
        users = (user for each in made for user in self._index.users_of(each.target, self._entry))
        return not any(self._reach.is_listed(user.entry) and not user.item.is_optional for user in users)

    def _faults_of(self, use: Use) -> Iterator[BrokenLink]:
        makers = self._index.makers_of(use.target, self._entry)
        if self._reach.kustomizations and self._reach.is_listed(self._entry):
            makers = [each for each in makers if each.entry not in self._index.unlisted]
        if makers and makers[0].item.lacks_hash and (maker := self._clues.hashed(use, makers)):
            if not self._index.roster.holds(use.target):
                yield BrokenLink(use, Clue.HASHED, self._index.end(maker))
        elif makers:
            yield from self._missing_keys(use, makers)
        elif not self._index.roster.holds(use.target):
            yield from self._unmade(use)

    def _unmade(self, use: Use) -> Iterator[BrokenLink]:
        absent = self._census.absence(use.target) if self._census and not use.link.may_be_outside else None
        if (absent and use.link.has_own_rule) or self._index.may_be_made(use.target):
            return
        # Where the change took the target away, that is reported at its maker, and says more than any guess.
        former = [] if absent else self._former_makers(use.target)
        if self._before and former and all(map(_is_unbuilt_generator, former)):
            # A generator is no object until it is built, so its removal shows only here.
            yield BrokenLink(use, Clue.REMOVED, self._before.end(former[0]))
        elif not former and (clue := self._clues.find(use)):
            owner = self._index.unlisted.get(clue[1].entry, "")
            yield BrokenLink(use, clue[0], self._index.end(clue[1]), absent, kustomization=owner)
        elif absent and not (use.link.advisory and self._clues.may_come_from_a_chart(use)):
            yield BrokenLink(use, Clue.ABSENT, None, absent)

    def _former_makers(self, target: Ref) -> list[Held[Made]]:
        viewer = next(iter(self._earlier.get(self._entry, ())), self._entry)
        makers = self._before.makers_of(target, viewer) if self._before else ()
        return [
            each for each in makers if not (each.entry.tree is self._index.facts.tree or self._is_still_there(each))
        ]

    def _is_still_there(self, old: Held[Made]) -> bool:
        """Among plain files, a manifest that the change takes off a list is not gone."""
        return not old.entry.tree.build and bool(self._index.unlisted_makers_of(old.item.target))

    def _missing_keys(self, use: Use, makers: list[Held[Made]]) -> Iterator[BrokenLink]:
        if not use.keys or len(makers) == MAX_ENDS or any(each.item.keys is None for each in makers):
            return
        known = frozenset[str]().union(*(each.item.keys or () for each in makers))
        starts = tuple(start for each in makers for start in each.item.key_starts)
        missing = [
            each for each in use.keys if not (each[0] in known or each[0].startswith(starts) or _is_unknown(each[0]))
        ]
        certain = (each for each in makers if not each.item.only_adds and self._clues.is_meant(use, each))
        if missing and (maker := next(certain, None)):
            end = self._index.end(Held(maker.entry, replace(maker.item, keys=known, key_starts=starts)))
            yield BrokenLink(use._replace(keys=tuple(missing)), Clue.LACKS_KEY, end)

    def _misses(self, user: Held[Use], made: Made, change: Change) -> bool:
        """The facts still hold what the change removes, so they make up for nothing."""
        entry, use = user.entry, user.item
        if self._before and change.old is None and (olds := self._earlier.get(entry)):
            is_apart = all(self._before.reach.are_apart(old, self._entry) for old in olds)
        else:
            is_apart = self._reach.are_apart(entry, self._entry)
        if is_apart or use.is_optional or self._index.selects(made, use.target.namespace, entry) is False:
            return False
        facts, gone = self._index.facts.tree, (change.ref, use.target)
        makers = self._index.makers_of(use.target, entry)
        staying = (each for each in makers if not (each.entry.tree is facts and each.entry.ref in gone))
        return all(each.item.only_adds for each in staying) and not self._index.may_be_made(use.target)


def _is_unbuilt_generator(maker: Held[Made]) -> bool:
    return not maker.entry.build and maker.entry.manifest.file.endswith(NAMES)


def _is_unknown(key: str) -> bool:
    return "{{" in key or holds_placeholder(key)
