"""Gives findings their places in the files, and hides the names that another document shows to be secrets."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from webhook.engine.engine import Engine
from webhook.engine.model import metadata_text
from webhook.engine.secret_names import HIDDEN_NAME, MIN_SECRET_NAME
from webhook.engine.verdict import Judged, Severity
from webhook.repo.documents import ReadError
from webhook.repo.inventory import Entry
from webhook.repo.reader import Fault, Tree
from webhook.reports.results import FAILING_DEPLOYMENT, UNREADABLE, ReportLine, Subject
from webhook.syntax.text import HIDDEN, format_path, printable, shorten, without_passwords

_MAX_NAME = 253
_MAX_ERROR = 2000
_NOT_DEPLOYED = "nothing deploys this, so mend it or remove it"


class Lines:
    def __init__(self, engine: Engine, entries: Iterable[Entry]) -> None:
        self._engine = engine
        # A name is a secret in every document about an object once it is one in any, in whichever namespace.
        self._with_secret_name = {_name(entry): entry.object for entry in entries if engine.secrecy(entry.object)}
        self._secret_names = {name for _, name in self._with_secret_name if len(name) >= MIN_SECRET_NAME}

    def of(self, entry: Entry, findings: Iterable[Judged]) -> list[ReportLine]:
        lines = []
        for finding in findings:
            if other := self._with_secret_name.get(_name(entry)):
                finding = self._engine.secrecy(entry.object, other).finding(finding, entry.object)
            file, line = entry.manifest.locate(finding.path)
            placed = {"file": printable(file), "line": line, "build": printable(entry.build)}
            lines.append(replace(ReportLine.of(finding, self.subject(entry)), **placed))
        return lines

    def subject(self, entry: Entry) -> Subject:
        obj, ref = entry.object, entry.ref
        name = self._engine.display_name(obj, self._with_secret_name.get(_name(entry)))
        # A chart may name its other objects after the token.
        name = HIDDEN_NAME if any(each in name for each in self._secret_names) else name
        known = entry.rewrites or ref[:2] in self._engine.plans.kinds
        namespace = ref.namespace if known else metadata_text(obj, "namespace")
        return _subject(obj["apiVersion"], ref.kind, namespace, name)


def unreadable(tree: Tree, errors: Iterable[ReadError], engine: Engine) -> Iterator[ReportLine]:
    secret = [each.object for each in tree.unbuilt if engine.secrecy(each.object)]
    credentials = {value for each in tree.unbuilt for value in engine.redactor(each.object).values(each.object)}
    for file, line, message in errors:
        # kustomize's errors name objects, and some names are secrets.
        for obj in secret:
            if name := metadata_text(obj, "name"):
                message = message.replace(name, engine.display_name(obj, None))
        # They may also repeat a whole object, or the URL of a remote base.
        for value in sorted(credentials, key=len, reverse=True):
            message = message.replace(value, HIDDEN)
        message = printable(shorten(without_passwords(message), _MAX_ERROR))
        if tree.is_deployed:
            yield ReportLine(Severity.UNEVALUATED, UNREADABLE, message, "", printable(file), line)
        else:
            yield ReportLine(Severity.WARNING, UNREADABLE, message, _NOT_DEPLOYED, printable(file), line)


def faults(tree: Tree, found: Iterable[Fault]) -> Iterator[ReportLine]:
    """What is wrong with the deployer of a build."""
    if not (tree.deployer and tree.identity):
        return
    ref = tree.identity[1]
    subject = _subject(tree.deployer.object["apiVersion"], ref.kind, ref.namespace, ref.name)
    for fault in found:
        severity = Severity.ERROR if fault.is_certain and tree.is_deployed else Severity.WARNING
        message, remedy = (
            printable(shorten(without_passwords(each), _MAX_ERROR)) for each in (fault.message, fault.remedy)
        )
        file, line = tree.deployer.locate(fault.path)
        yield ReportLine(
            severity, FAILING_DEPLOYMENT, message, remedy, printable(file), line, subject, format_path(fault.path)
        )


def _subject(*parts: str) -> Subject:
    return Subject(*map(_shown, parts))


# All but the name are the same few texts.
@lru_cache(maxsize=1024)
def _shown(part: str) -> str:
    return printable(shorten(part, _MAX_NAME))


def _name(entry: Entry) -> tuple[str, str]:
    return entry.ref.kind, entry.ref.name
