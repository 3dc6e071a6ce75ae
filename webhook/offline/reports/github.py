"""GitHub Actions' workflow commands, which put each finding on its line of the pull request."""

from webhook.offline.escaping import defuse
from webhook.offline.reader import STDIN_NAME
from webhook.offline.reports.text import summary
from webhook.offline.results import Notice, Run, Severity

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def report(run: Run) -> str:
    return "".join(defuse(line) + "\n" for line in [*map(_command, run.notices), summary(run)])


def _command(notice: Notice) -> str:
    located = {} if notice.file == STDIN_NAME else {"file": notice.file, "line": notice.line}
    properties = {**located, "title": notice.rule}
    listed = ",".join(f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items() if value)
    # The job's log shows only the message, so it repeats the place.
    message = f"{notice.place}: {notice.text}" if notice.place else notice.text
    level = "warning" if notice.severity is Severity.WARNING else "error"
    return f"::{level} {listed}::{message.translate(_IN_MESSAGE)}"
