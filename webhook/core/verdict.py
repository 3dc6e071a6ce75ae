"""What the engine makes of a write."""

from collections.abc import Sequence

import msgspec

from webhook.core.facts import FactMissing
from webhook.core.model import Edit, Finding
from webhook.core.text import format_path

# Reported in place of a rule id for an object that the API server itself could not decode. It has no mode.
MALFORMED = "malformed-object"


class Problem(msgspec.Struct, frozen=True):
    """A finding, with the rule that made it and what follows from it."""

    rule: str
    finding: Finding
    denies: bool
    blocks_readiness: bool = False
    # Set when the rule could not decide: a `FactMissing`, or whatever it crashed with.
    error: Exception | None = None

    @property
    def crashed(self) -> bool:
        return self.error is not None and not isinstance(self.error, FactMissing)

    def __str__(self) -> str:
        finding = self.finding
        field = f"{format_path(finding.path)}: " if finding.path else ""
        return f"[{self.rule}] {field}{finding.message}; {finding.remedy}"


class Verdict(msgspec.Struct, frozen=True):
    edits: Sequence[Edit] = ()
    problems: Sequence[Problem] = ()

    @property
    def allowed(self) -> bool:
        return not any(problem.denies for problem in self.problems)
