"""Takes the faults that were there before a change out of its report, and counts them."""

from collections.abc import Iterable
from operator import attrgetter

from webhook.commands.pairing import pair_off
from webhook.reports.results import ReportLine

_BY_ITS_VALUE = attrgetter("rule", "severity", "fault")
_WITH_ITS_WORDS = attrgetter("rule", "severity", "fault", "message")


class OldFaults:
    def __init__(self) -> None:
        self._seen: set[object] = set()

    def __len__(self) -> int:
        return len(self._seen)

    def note(self, lines: Iterable[ReportLine]) -> None:
        self._seen.update(map(_as_shown, lines))

    def without(self, before: list[ReportLine], lines: list[ReportLine], *, is_exact: bool = False) -> list[ReportLine]:
        """A message may name a place or a position that has moved, so the field and its value have the last word.

        The findings of an object with a secret name hold no value, and must match exactly.
        """
        for key in (_WITH_ITS_WORDS,) if is_exact else (_WITH_ITS_WORDS, _BY_ITS_VALUE):
            kept, lines, before = pair_off(lines, before, key)
            self.note(kept)
        return lines


def _as_shown(line: ReportLine) -> object:
    """A report shows a fault once for its cause, or else once for its place."""
    return line.rule, line.cause or (line.place, line.field, line.message)
