"""What a run on files comes to. Every report is made from these values, and their text is safe to show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from webhook.engine import patch
from webhook.engine.model import Change, Edit, Object
from webhook.engine.rule import Rule
from webhook.loader.folders import Skipped
from webhook.loader.manifests import Manifest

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


class ReportLine(NamedTuple):
    """A finding, or a fault in the input, with its place and as it may be shown. What does not apply is empty."""

    severity: Severity
    rule: str
    message: str
    remedy: str = ""
    file: str = ""
    line: int | None = None
    subject: Subject | None = None
    field: str = ""
    # Follows from a fault that has a line of its own, and leaves the exit code to that one.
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
    lines: Sequence[ReportLine]

    @property
    def defaulted(self) -> Object:
        return patch.apply(self.change.new, self.edits)

    @property
    def status(self) -> str:
        severities = {line.severity for line in self.lines}
        if Severity.UNEVALUATED in severities:
            return "unevaluated"
        return "denied" if Severity.ERROR in severities else "admitted"


@dataclass(frozen=True)
class Run:
    outcomes: Sequence[Outcome]
    # About the files, the facts and the old tree, and not about an object that was judged.
    input_lines: Sequence[ReportLine]
    files: int
    skipped: Sequence[Skipped]
    # Those that were on.
    rules: Sequence[Rule]
    strict: bool = False

    @cached_property
    def lines(self) -> list[ReportLine]:
        """By file and line, with causes before their consequences."""
        lines = [*self.input_lines, *(line for outcome in self.outcomes for line in outcome.lines)]
        return sorted(lines, key=lambda line: (line.secondary, not line.file, line.file, line.line or 0))

    @cached_property
    def counts(self) -> Counter[Severity]:
        return Counter(line.severity for line in self.lines)

    @property
    def exit_code(self) -> int:
        if any(line.severity is Severity.UNEVALUATED and not line.secondary for line in self.lines):
            return 2
        return 1 if self.counts[Severity.ERROR] or (self.strict and self.counts[Severity.WARNING]) else 0
