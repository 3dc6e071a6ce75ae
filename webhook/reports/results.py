"""What a run on files comes to. Every report is made from these values, and their text is safe to show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import replace

from webhook.engine.judging import identity
from webhook.engine.model import Doubt, Path
from webhook.engine.rule import Rule
from webhook.engine.verdict import Judged, Severity, Verdict
from webhook.repo.folders import Skipped
from webhook.repo.manifests import Manifest
from webhook.repo.reader import Tree, Unrendered
from webhook.syntax.text import format_path, printable

if TYPE_CHECKING:
    from webhook.reports.plan.model import CloudPlan

# Like `verdict.MALFORMED`, these stand in place of a rule id and have no mode.
UNREADABLE = "unreadable-input"
NO_OBJECTS = "no-objects"
FAILING_DEPLOYMENT = "failing-deployment"

_MAX_WAITERS_FOR_ONE = 3
_MAX_WAITERS = 20


class Subject(msgspec.Struct, frozen=True, gc=False):
    """An object as it may be named: `name` is never a secret one."""

    api_version: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        name = self.name or "(no name)"
        return f"{self.kind} {self.namespace}/{name}" if self.namespace else f"{self.kind} {name}"


class Stall(msgspec.Struct, frozen=True, gc=False):
    """Since when something in a cluster is stuck, what its operator says of it, and what waits for it."""

    since: str
    reason: str
    message: str
    # The nearest first.
    waiting: tuple["Waiter", ...] = ()

    @property
    def quoted(self) -> str:
        return ": ".join(filter(None, dict.fromkeys([self.reason, self.message])))


class Waiter(msgspec.Struct, frozen=True, gc=False):
    subject: Subject
    waits_for: Subject
    # The field that names what it waits for, if one does.
    field: str
    # A clause such as "is not Ready".
    fault: str
    stall: Stall

    def __str__(self) -> str:
        state = f"names {self.waits_for} in {self.field}" if self.field else f"{self.fault} (since {self.stall.since})"
        return f"{self.subject} {state}" + (f": {self.stall.quoted}" if self.stall.quoted else "")


class ReportLine(msgspec.Struct, frozen=True, gc=False):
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
    # The kustomization whose build held the object.
    build: str = ""
    # Lines of one rule with the same cause are shown as one, which then counts the `others`.
    cause: str = ""
    others: int = 0
    # For an object that is gone, the file of the new tree on which a pull request can show the line.
    trace: str = ""
    # Stands for the field and its value, so that a fault is recognised after it has moved.
    fault: int = 0
    stall: Stall | None = None

    @classmethod
    def of(cls, finding: Judged, subject: Subject) -> "ReportLine":
        message, remedy, field = printable(finding.message), printable(finding.remedy), format_path(finding.path)
        cause = finding.message if finding.error else ""
        fault = hash(identity(finding))
        return cls(
            finding.severity, finding.rule, message, remedy, subject=subject, field=field, cause=cause, fault=fault
        )

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def waiting(self) -> list[str]:
        """What waits for it, in as many words as a person will read."""
        waiters = self.stall.waiting if self.stall else ()
        shown, behind = list[str](), Counter[Subject]()
        for waiter in waiters:
            behind[waiter.waits_for] += 1
            if behind[waiter.waits_for] <= _MAX_WAITERS_FOR_ONE and len(shown) < _MAX_WAITERS:
                shown.append(str(waiter))
        more = len(waiters) - len(shown)
        return [*shown, f"and {more} more, which -o json lists"] if more else shown

    @property
    def annotated(self) -> tuple[str, int | None]:
        return (self.trace, 1) if self.trace else (self.file, self.line)

    @property
    def detail(self) -> str:
        others = f" (for {self.others + 1} objects)" if self.others else ""
        text = (f"{self.field}: " if self.field else "") + self.message + others
        text += f"; {self.remedy}" if self.remedy else ""
        if waiting := self.waiting:
            text += f" (waiting: {'; '.join(waiting)})"
        # Within a build's own folder, the place already says which it is.
        is_plain = self.build in ("", ".") or self.file.startswith(f"{self.build}/")
        return text if is_plain else f"{text} (built by {self.build})"

    @property
    def text(self) -> str:
        """For a format that shows the place, the severity and the rule by itself."""
        prefix = "could not evaluate: " if self.severity is Severity.UNEVALUATED else ""
        return prefix + (f"{self.subject}: " if self.subject else "") + self.detail


class Removal(Enum):
    """What becomes of an object that is no longer deployed."""

    PRUNED = auto()
    WITH_NAMESPACE = auto()
    # No tool deletes it, so it stays in the cluster.
    ORPHANED = auto()


class ObjectUpdate(NamedTuple):
    """What is known of an object that the old tree holds too."""

    # The old object, with the defaults that it got when it was created.
    before: Verdict
    is_changed: bool
    # The fields that it changes although they are fixed at creation.
    fixed: Sequence[Path] = ()
    # Where a tool deletes it and creates it again: the new object, with the defaults of today.
    recreated: Verdict | None = None
    # That is because its deployer is gone, and not because the update is forced.
    goes_with_deployer: bool = False


class ObjectOutcome(msgspec.Struct, frozen=True, gc=False):
    """What became of one object."""

    # None for an object that is in no file.
    manifest: Manifest | None
    subject: Subject
    verdict: Verdict
    lines: Sequence[ReportLine]
    # Some defaults or checks were left out, whether or not a line says so.
    lacks_namespace: bool = False
    build: str = ""
    is_deployed: bool = True
    tree: Tree | None = None
    update: ObjectUpdate | None = None
    removal: Removal | None = None
    # Its file or build could not be read in the old tree. It is judged as new, but may not be.
    was_unknown: bool = False

    @property
    def file(self) -> str:
        return printable(self.manifest.file) if self.manifest else ""

    @property
    def cluster(self) -> tuple[str, str]:
        """The entry point that leads to it, and the cluster that a deployer sends it on to."""
        return (self.tree.entry, self.tree.cluster) if self.tree else ("", "")

    @property
    def is_judged(self) -> bool:
        return self.verdict.by_rule or self.verdict.by_schema

    @property
    def is_rewritten(self) -> bool:
        """Whether a kustomization would still change it."""
        return any(each.doubt is Doubt.REWRITE for each in self.verdict.change.unknown)

    @property
    def status(self) -> str:
        severities = {line.severity for line in self.lines}
        if Severity.ERROR in severities and Severity.UNEVALUATED not in severities:
            return "denied"
        return "unevaluated" if Severity.UNEVALUATED in severities or self.lacks_namespace else "admitted"


@dataclass(frozen=True)
class Run:
    outcomes: Sequence[ObjectOutcome]
    # About the files, the facts and the old tree, and not about an object that was judged.
    input_lines: Sequence[ReportLine]
    files: int
    skipped: Sequence[Skipped]
    # Those that were on.
    rules: Sequence[Rule]
    strict: bool = False
    # The objects that leave the cluster or the files, pruned or not.
    removed: Sequence[ObjectOutcome] = ()
    builds: int = 0
    # How many of the builds nothing deploys.
    undeployed: int = 0
    unrendered: Sequence[Unrendered] = ()
    local_objects: int = 0
    # For the objects of a cluster, which are in no file: how many kinds they are of.
    kinds: int | None = None
    # Where one object was asked about, the sentence that takes the place of a summary.
    answer: str = ""
    # The ref of `--since`, as it was given.
    since: str = ""
    # What was wrong before the change, and so has no line: findings, and builds or files that cannot be read.
    old_faults: int = 0
    old_broken: int = 0
    # The builds that `--since` had no need to render.
    unaffected: int = 0
    # Only where there is an old tree.
    plan: "CloudPlan | None" = None

    @cached_property
    def deployed(self) -> list[ObjectOutcome]:
        return [each for each in self.outcomes if each.is_deployed]

    @cached_property
    def judged(self) -> int:
        return sum(each.is_judged for each in self.outcomes)

    @cached_property
    def judged_by_schema(self) -> int:
        return sum(each.verdict.by_schema for each in self.outcomes)

    @cached_property
    def rewritten(self) -> int:
        """How many of the judged objects a kustomization would still change."""
        return sum(each.is_rewritten and each.is_judged for each in self.outcomes)

    @cached_property
    def lines(self) -> list[ReportLine]:
        """By file and line, with causes before their consequences."""
        lines = [*self.input_lines, *_one_for_each_cause([*self.outcomes, *self.removed])]
        return sorted(lines, key=lambda line: (line.secondary, not line.file, line.file, line.line or 0))

    @cached_property
    def counts(self) -> Counter[Severity]:
        return Counter(line.severity for line in self.lines)

    @property
    def exit_code(self) -> int:
        if any(line.severity is Severity.UNEVALUATED and not line.secondary for line in self.lines):
            return 2
        return 1 if self.counts[Severity.ERROR] or (self.strict and self.counts[Severity.WARNING]) else 0


def _one_for_each_cause(outcomes: Sequence[ObjectOutcome]) -> list[ReportLine]:
    """A fault in a base is one fault, too, however many overlays build it."""
    lines: list[ReportLine] = []
    by_cause: dict[object, list[ReportLine]] = {}
    first_builds: dict[object, str] = {}
    for outcome in outcomes:
        for cause, line in {
            (each.rule, each.severity, each.cause): each for each in outcome.lines if each.cause
        }.items():
            by_cause.setdefault(cause, []).append(line)
        for line in outcome.lines:
            fault = (line.rule, line.place, line.field, line.message)
            if not line.cause and (not line.build or first_builds.setdefault(fault, line.build) == line.build):
                lines.append(line)
    return lines + [replace(first, others=len(others)) for first, *others in by_cause.values()]
