"""What the engine makes of a change."""

from collections.abc import Sequence
from enum import StrEnum

import msgspec

from webhook.engine import patch
from webhook.engine.model import Change, Edit, Finding, Unknown
from webhook.engine.world import FactMissing
from webhook.syntax.text import format_path

# Reported in place of a rule id for an object that the API server itself could not decode. It has no mode.
MALFORMED = "malformed-object"
# Likewise for an object whose judging was cut off at a limit of time or memory.
TOO_COSTLY = "too-costly"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    # The rule could not decide whether there is an error.
    UNEVALUATED = "unevaluated"


class Judged(Finding, frozen=True, kw_only=True):
    """A finding as it may be shown, with what follows from it. `modes.judged` settles that."""

    rule: str
    severity: Severity
    # Whether the webhook refuses the write. It never guesses, so it also refuses what a rule in `enforce` left open.
    denies: bool = True
    # It would deny, but a setting or an exception has put its rule in `warn`.
    softened: bool = False
    blocks_readiness: bool = False

    @property
    def text(self) -> str:
        field = f"{format_path(self.path)}: " if self.path else ""
        return f"{field}{self.message}; {self.remedy}"

    def __str__(self) -> str:
        return f"[{self.rule}] {self.text}"


def too_costly(limit: Exception) -> Judged:
    message, remedy = f"judging this object takes {limit}", "make it smaller, or split it into several"
    return Judged((), None, message, remedy, rule=TOO_COSTLY, severity=Severity.ERROR, blocks_readiness=True)


# The collector must see it: the traceback of an error in it leads to the caller that holds it.
class Verdict(msgspec.Struct, frozen=True):
    change: Change
    edits: Sequence[Edit] = ()
    findings: Sequence[Judged] = ()
    # Whether a rule of the webhook is about the object, and whether a schema is.
    by_rule: bool = False
    by_schema: bool = False
    # An object that a rule needed and did not get, whether or not a finding says so.
    lacks: FactMissing | None = None
    # The fields whose defaults could not be given.
    unfilled: Sequence[Unknown] = ()

    @property
    def allowed(self) -> bool:
        return not any(finding.denies for finding in self.findings)

    @property
    def defaulted(self) -> Change:
        return self.change.with_object(patch.apply(self.change.new, self.edits)) if self.edits else self.change
