"""What a run on files comes to. Every report is made from these values, and their text is safe to show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from webhook.core import patch
from webhook.core.model import Change, Edit, Object
from webhook.offline.folders import Skipped
from webhook.offline.manifests import Manifest

# Like `verdict.MALFORMED`, these stand in place of a rule id and have no mode.
UNREADABLE = "unreadable-input"
DUPLICATE = "duplicate-object"
NO_OBJECTS = "no-objects"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    UNEVALUATED = "unevaluated"


class Subject(NamedTuple):
    """An object as it may be named: `name` is never a secret one."""

    api_version: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        name = self.name or "(no name)"
        return f"{self.kind} {self.namespace}/{name}" if self.namespace else f"{self.kind} {name}"


class Notice(NamedTuple):
    """One line of a report. What does not apply to it is empty."""

    severity: Severity
    rule: str
    message: str
    remedy: str = ""
    file: str = ""
    line: int | None = None
    subject: Subject | None = None
    field: str = ""
    # Follows from a fault that has a notice of its own, and leaves the exit code to that one.
    secondary: bool = False

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def detail(self) -> str:
        return (f"{self.field}: " if self.field else "") + self.message + (f"; {self.remedy}" if self.remedy else "")

    @property
    def text(self) -> str:
        """For a format that shows the place, the severity and the rule by itself."""
        prefix = "could not evaluate: " if self.severity is Severity.UNEVALUATED else ""
        return prefix + (f"{self.subject}: " if self.subject else "") + self.detail


class Outcome(NamedTuple):
    """What became of one object."""

    manifest: Manifest
    subject: Subject
    change: Change
    edits: Sequence[Edit]
    notices: Sequence[Notice]

    @property
    def defaulted(self) -> Object:
        return patch.apply(self.change.new, self.edits)

    @property
    def status(self) -> str:
        severities = {notice.severity for notice in self.notices}
        if Severity.UNEVALUATED in severities:
            return "unevaluated"
        return "denied" if Severity.ERROR in severities else "admitted"


@dataclass(frozen=True)
class Run:
    outcomes: Sequence[Outcome]
    # About the files, the facts and the old tree, and not about an object that was judged.
    input_notices: Sequence[Notice]
    files: int
    skipped: Sequence[Skipped]
    strict: bool = False

    @cached_property
    def notices(self) -> list[Notice]:
        """By file and line, with causes before their consequences."""
        notices = [*self.input_notices, *(notice for outcome in self.outcomes for notice in outcome.notices)]
        return sorted(notices, key=lambda notice: (notice.secondary, not notice.file, notice.file, notice.line or 0))

    @cached_property
    def counts(self) -> Counter[Severity]:
        return Counter(notice.severity for notice in self.notices)

    @property
    def exit_code(self) -> int:
        if any(notice.severity is Severity.UNEVALUATED and not notice.secondary for notice in self.notices):
            return 2
        return 1 if self.counts[Severity.ERROR] or (self.strict and self.counts[Severity.WARNING]) else 0
