"""The one finding for a malformed Go regular expression, wherever it stands."""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Finding
from webhook.syntax import regexes
from webhook.syntax.text import quote


def malformed_pattern(pattern: Field) -> Iterator[Finding]:
    if error := regexes.syntax_error(pattern.text()):
        remedy = 'use Go\'s syntax, which has no look-around or back-references, and in which ".*" matches anything'
        yield pattern.finding(f"{quote(pattern.value)} is not a regular expression: {error}", remedy)
