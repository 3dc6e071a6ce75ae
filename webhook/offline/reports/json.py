"""The report for programs."""

from webhook.core.model import Object
from webhook.core.text import printable
from webhook.offline.escaping import as_json
from webhook.offline.results import Notice, Run, Severity, Subject

# Of every JSON shape that the commands print. A new field does not raise it.
VERSION = 1


def report(run: Run) -> str:
    summary = {
        "files": run.files,
        "skipped": len(run.skipped),
        "objects": len(run.outcomes),
        "errors": run.counts[Severity.ERROR],
        "warnings": run.counts[Severity.WARNING],
        "unevaluated": run.counts[Severity.UNEVALUATED],
    }
    return as_json(
        {
            "version": VERSION,
            "exitCode": run.exit_code,
            "summary": summary,
            "findings": [finding(notice) for notice in run.notices],
            "skipped": [{"file": printable(each.file), "reason": each.reason} for each in run.skipped],
        }
    )


def finding(notice: Notice) -> Object:
    return {
        "severity": notice.severity,
        "rule": notice.rule,
        "file": notice.file or None,
        "line": notice.line,
        "object": reference(notice.subject) if notice.subject else None,
        "field": notice.field or None,
        "message": notice.message,
        "remedy": notice.remedy or None,
    }


def reference(subject: Subject) -> Object:
    return {
        "apiVersion": subject.api_version,
        "kind": subject.kind,
        "namespace": subject.namespace or None,
        "name": subject.name or None,
    }
