"""Exceptions give rules another mode for some objects. Every command learns an object's modes from this one place."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from webhook.engine.errors import InputError
from webhook.engine.model import Change
from webhook.engine.modes import Ruling, ids_matching
from webhook.engine.namespaces import NAME_LABEL, NAMESPACES
from webhook.engine.resources import NAMESPACE
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import FactMissing, ReadNeeded, World
from webhook.syntax.selectors import Selector
from webhook.syntax.text import quote

# Seconds since the epoch.
Clock = Callable[[], float]


class Deadline(NamedTuple):
    written: str
    # The first moment, by the `Clock`, at which it has passed.
    moment: float


@dataclass(frozen=True, kw_only=True, eq=False)
class ExceptionEntry:
    """One item of `exceptions` in the configuration file. It matches an object that meets all that is not None."""

    # Its place in the list, from 1.
    number: int
    rules: tuple[str, ...]
    # "default" is the mode that each rule is shipped with.
    mode: Mode | Literal["default"]
    reason: str
    until: Deadline | None = None
    namespaces: re.Pattern[str] | None = None
    selector: Selector | None = None
    kinds: re.Pattern[str] | None = None
    names: re.Pattern[str] | None = None
    takes_file: Callable[[str], bool] | None = None

    def __str__(self) -> str:
        return f"exception {self.number} ({quote(self.reason)})"

    def may_match(self, change: Change, namespace: str) -> bool:
        """Leaves out the selector, since that may take a read."""
        return bool(
            (namespace or not (self.namespaces or self.selector))
            and (not self.namespaces or self.namespaces.match(namespace))
            and (not self.kinds or self.kinds.match(change.kind) or self.kinds.match(f"{change.kind}.{change.group}"))
            and (not self.names or self.names.match(change.name))
            and (not self.takes_file or any(map(self.takes_file, change.files)))
        )


class Exceptions:
    """All entries, checked against the rules. `stated` are the modes that the settings give."""

    def __init__(
        self, entries: Sequence[ExceptionEntry], rules: Sequence[Rule], stated: Mapping[str, Mode], clock: Clock
    ) -> None:
        self.entries = tuple(entries)
        self.stated = stated
        self.shipped = {rule.id: rule.mode for rule in rules}
        # Those that hold where no entry matches.
        self.modes = {**self.shipped, **stated}
        self.clock = clock
        self.modes_set_by = {entry: self._modes_set_by(entry) for entry in entries}
        self._with_defaults = [rule.id for rule in rules if rule.default]

    def for_object(self, change: Change, world: World, namespaced: bool) -> "ObjectModes | None":
        """None where no entry can match. A Namespace counts as being in itself."""
        namespace = change.name if _is_a_namespace(change) else change.namespace if namespaced else ""
        entries = [entry for entry in reversed(self.entries) if entry.may_match(change, namespace)]
        return ObjectModes(self, entries, change, world) if entries else None

    def has_lapsed(self, entry: ExceptionEntry) -> bool:
        return entry.until is not None and entry.until.moment <= self.clock()

    def next_lapse(self) -> float:
        """By the clock, or infinity."""
        coming = (entry.until.moment for entry in self.entries if entry.until and not self.has_lapsed(entry))
        return min(coming, default=float("inf"))

    def notices(self) -> Iterator[str]:
        """What whoever wrote the entries may not expect. Each command says this when it starts."""
        for entry, modes in self.modes_set_by.items():
            if entry.until and self.has_lapsed(entry):
                yield f"{entry} has lapsed: it held until {entry.until.written}; remove it, or give it a later date"
            elif dropped := [each for each in self._with_defaults if modes.get(each) is Mode.OFF]:
                yield (
                    f"{entry} also turns off defaults: what it matches gets none from {', '.join(dropped)};"
                    " to keep them, use mode warn or name only the other rules"
                )
            elif not modes:
                yield f"{entry} has no effect, since a rule that is off everywhere stays off"

    def _modes_set_by(self, entry: ExceptionEntry) -> dict[str, Mode]:
        try:
            ids = [each for pattern in entry.rules for each in ids_matching(pattern, self.modes, quote(pattern))]
        except InputError as error:
            raise InputError(f"{entry}: {error}") from error
        active = (each for each in ids if self.modes[each] is not Mode.OFF)
        return {each: self.shipped[each] if entry.mode == "default" else Mode(entry.mode) for each in active}


class ObjectModes:
    """The modes for one object. `entries` may match it, and the one that was written last comes first."""

    def __init__(self, exceptions: Exceptions, entries: list[ExceptionEntry], change: Change, world: World) -> None:
        self._exceptions = exceptions
        self._entries = entries
        self._change = change
        self._world = world

    def is_surely_off(self, rule_id: str) -> bool:
        """False if it would take a live read to tell. The check then runs, and only a finding causes that read."""
        try:
            ruling = self.ruling(rule_id)
            return ruling.mode is Mode.OFF and not ruling.unknown
        except ReadNeeded:
            return False

    def ruling(self, rule_id: str) -> Ruling:
        """Raises `ReadNeeded` if a selector needs a namespace that is not cached."""
        exceptions, usual = self._exceptions, self._exceptions.modes[rule_id]
        named = [(entry, mode) for entry in self._entries if (mode := exceptions.modes_set_by[entry].get(rule_id))]
        current = [(entry, mode) for entry, mode in named if not exceptions.has_lapsed(entry)]
        decider, mode, unknown = self._decide(current, usual)
        remark, softened = "", mode is Mode.WARN and Mode.ENFORCE in (usual, exceptions.shipped[rule_id])
        if mode is Mode.ENFORCE:
            remark = self._why_enforced(named, decider if usual is not Mode.ENFORCE else None)
        elif decider and mode is Mode.WARN:
            overruled, _, _ = self._decide([each for each in current if each[1] is Mode.ENFORCE], usual)
            if overruled or usual is Mode.ENFORCE:
                until = f" until {decider.until.written}" if decider.until else ""
                remark, softened = f"only a warning, by an exception{until}: {decider.reason}", True
        is_stated = decider.mode != "default" if decider else rule_id in exceptions.stated
        return Ruling(mode, softened, remark, unknown, is_stated)

    def _why_enforced(self, named: list[tuple[ExceptionEntry, Mode]], decider: ExceptionEntry | None) -> str:
        excuses = [each for each in named if each[1] is not Mode.ENFORCE and self._exceptions.has_lapsed(each[0])]
        lapsed, _, _ = self._decide(excuses, Mode.ENFORCE)
        if lapsed and lapsed.until:
            return f"an exception has lapsed: it held until {lapsed.until.written}"
        return f"enforced here: {decider.reason}" if decider else ""

    def _decide(
        self, candidates: list[tuple[ExceptionEntry, Mode]], usual: Mode
    ) -> tuple[ExceptionEntry | None, Mode, FactMissing | None]:
        """The first candidate that matches, and its mode.

        Also gives the missing Namespace, if the selector of an earlier candidate with another mode needed it.
        """
        undecided: dict[Mode, FactMissing] = {}
        decider, decided = None, usual
        for entry, mode in candidates:
            try:
                if entry.selector is None or entry.selector.matches(self._labels()):
                    decider, decided = entry, mode
                    break
            except FactMissing as missing:
                undecided[mode] = missing
        doubt = next((missing for mode, missing in undecided.items() if mode is not decided), None)
        # In a cluster, a namespace that is missing is gone, and no selector matches it.
        return decider, decided, doubt if doubt and not self._world.knows_all(NAMESPACES) else None

    def _labels(self) -> Mapping[str, str]:
        if _is_a_namespace(self._change):
            return {**self._change.labels, NAME_LABEL: self._change.name}
        return self._world.require(NAMESPACES, self._change.namespace).labels


def _is_a_namespace(change: Change) -> bool:
    return (change.group, change.kind) == (NAMESPACE.group, NAMESPACE.kind)
