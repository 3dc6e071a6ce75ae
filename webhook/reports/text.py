"""The report for people: one line a finding, in the form that editors and terminals link to a file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from webhook.engine.verdict import Severity
from webhook.reports import Paint
from webhook.reports.escaping import as_lines
from webhook.reports.results import ReportLine, Run
from webhook.syntax.text import count, printable

if TYPE_CHECKING:
    from webhook.reports.plan.model import CloudPlan

_MAX_POINTS = 20
_LABELS = {
    Severity.ERROR: ("error", "red"),
    Severity.WARNING: ("warning", "yellow"),
    Severity.UNEVALUATED: ("could not evaluate", "magenta"),
}


def plain(text: str, _colour: str) -> str:
    return text


def report(run: Run, paint: Paint = plain) -> str:
    plan = as_lines([*_plan(run.plan, paint), ""]) if run.plan and run.since else ""
    return plan + verdict(run, paint)


def _plan(plan: "CloudPlan", paint: Paint) -> Iterator[str]:
    from webhook.reports.plan.wording import Wording

    wording = Wording(str, str, lambda text: paint(text, "red"), "->")
    yield f"Plan: {wording.totals(plan)}."
    yield from filter(None, [wording.alarms(plan)])
    for title, colour, points in wording.sections(plan):
        yield from ("", paint(title, colour))
        for point in points[:_MAX_POINTS]:
            yield from (f"  {point.text}", *(f"    {each}" for each in point.details))
        if rest := len(points[_MAX_POINTS:]):
            yield f"  and {rest} more, which -o json lists"
    if remarks := list(wording.remarks(plan)):
        yield from ("", *remarks)


def verdict(run: Run, paint: Paint = plain) -> str:
    """The findings and the summary."""
    last = paint(summary(run), "red" if run.exit_code else "green")
    return findings(run, paint) + ("\n" if run.lines else "") + before_the_change(run) + last + "\n"


def findings(run: Run, paint: Paint = plain) -> str:
    return as_lines([text for line in run.lines for text in _entry(line, paint)])


def _entry(line: ReportLine, paint: Paint) -> list[str]:
    """What waits for a cause gets lines of its own here."""
    return [_line(replace(line, stall=None), paint), *(f"  {each}" for each in line.waiting)]


def _line(line: ReportLine, paint: Paint) -> str:
    parts = (line.place, paint(*_LABELS[line.severity]), line.subject, f"[{line.rule}] {line.detail}")
    return ": ".join(str(part) for part in parts if part)


def before_the_change(run: Run) -> str:
    tally = [count(run.old_faults, "old fault")] if run.old_faults else []
    tally += [
        f"{count(run.old_broken, 'old broken build' if run.builds or run.unaffected else 'old unreadable file')}"
    ] * bool(run.old_broken)
    flag = "--since" if run.since else "--old"
    # The builds that were not rendered may hold more.
    tally = [f"at least {each}" for each in tally] if run.unaffected else tally
    return f"Not from this change: {' and '.join(tally)}. Leave out {flag} to see all.\n" if tally else ""


def summary(run: Run) -> str:
    tally = [count(run.counts[Severity.ERROR], "error"), count(run.counts[Severity.WARNING], "warning")]
    if unevaluated := run.counts[Severity.UNEVALUATED]:
        tally.append(f"{unevaluated} not evaluated")
    strict = " With --strict, warnings fail." if run.strict and run.counts[Severity.WARNING] else ""
    if run.answer:
        return run.answer + strict
    if run.kinds is not None:
        return f"{count(len(run.outcomes), 'stored object')} of {count(run.kinds, 'kind')}: {', '.join(tally)}.{strict}"
    files = count(run.files, "file") + (f" and {count(run.builds, 'build')}" if run.builds else "")
    text = f"{count(len(run.outcomes), 'object')} in {files}: {', '.join(tally)}."
    text += f" {run.judged} judged by a rule or a schema ({run.judged_by_schema} by a schema)."
    if run.unaffected:
        text += f" The change does not affect {count(run.unaffected, 'other build')}, whose old faults are not counted."
    if run.skipped:
        reasons = ", ".join(f"{why}: {number}" for why, number in Counter(each.reason for each in run.skipped).items())
        text += f" {count(len(run.skipped), 'file')} skipped ({reasons})."
    if run.unrendered:
        causes = Counter((each.kind, each.cause) for each in run.unrendered).most_common()
        text += f" Not rendered: {', '.join(f'{count(n, kind)} ({printable(cause)})' for (kind, cause), n in causes)}."
    if run.undeployed:
        text += f" Nothing deploys {count(run.undeployed, 'build')}; name any that you apply yourself with --entry."
    if run.local_objects:
        text += f" {count(run.local_objects, 'local-config object')} left out."
    if run.rewritten:
        text += f" What kustomize changes in {count(run.rewritten, 'object')} is unknown; pass -k to build it."
    return text + strict


def table(rows: Sequence[Sequence[str]]) -> str:
    """Columns as kubectl prints them."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return as_lines(["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows])
