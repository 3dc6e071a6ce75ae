"""What the engine makes of a write."""

from collections.abc import Sequence

import msgspec

from webhook.engine.model import Edit, Finding

# Reported in place of a rule id for an object that the API server itself could not decode. It has no mode.
MALFORMED = "malformed-object"
# Likewise for an object whose judging was cut off at a limit of time or memory.
TOO_COSTLY = "too-costly"


class Verdict(msgspec.Struct, frozen=True):
    edits: Sequence[Edit] = ()
    findings: Sequence[Finding] = ()

    @property
    def allowed(self) -> bool:
        return not any(finding.denies for finding in self.findings)
