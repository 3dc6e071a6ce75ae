"""Turns findings into the lines of a report. Modes, unknown values and secrecy are all applied here."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from webhook.engine.engine import Engine
from webhook.engine.exceptions import Ruling
from webhook.engine.facts import FactMissing
from webhook.engine.model import Finding, metadata_text
from webhook.engine.modes import CHECK_MODES
from webhook.engine.rule import Mode
from webhook.loader.placeholders import holds_placeholder
from webhook.loader.reader import Tree
from webhook.loader.rewrites import NAMESPACE, Rewrite
from webhook.offline import unknowns
from webhook.offline.clusters import Cluster, Withholding
from webhook.offline.inventory import Entry, Identity
from webhook.offline.results import DUPLICATE, MISSING_NAMESPACE, UNREADABLE, ReportLine, Severity, Subject
from webhook.syntax.text import HIDDEN, format_path, printable, quote, shorten, without_passwords

_MAX_NAME = 253
_MAX_ERROR = 500
_BUILD_IT = "pass -k with its folder to judge what kustomize builds"


class Unknown(Exception):
    """Marks a finding as one that could not be evaluated."""


class Lines:
    def __init__(self, engine: Engine, entries: Iterable[Entry]) -> None:
        self._engine = engine
        # A name is a secret in every document about an object once it is one in any, in whichever namespace.
        self._with_secret_name = {_name(entry): entry.object for entry in entries if engine.secrecy(entry.object)}

    def ruling(self, rule: str, entry: Entry, cluster: Cluster) -> Ruling:
        """On one of `check`'s own findings, for this object. The engine has applied the modes of the rules."""
        if rule not in CHECK_MODES:
            return Ruling(Mode.ENFORCE)
        exceptions = self._engine.exceptions
        modes = exceptions.for_object(entry.change(), cluster.facts) if exceptions.entries else None
        return modes.ruling(rule) if modes else Ruling(self._engine.modes[rule])

    def is_on(self, rule: str, entry: Entry, cluster: Cluster) -> bool:
        return self.ruling(rule, entry, cluster).mode is not Mode.OFF

    def of(self, entry: Entry, findings: Iterable[Finding], cluster: Cluster) -> Iterator[ReportLine]:
        for finding in findings:
            if isinstance(finding.error, FactMissing):
                yield from self._missing(entry, finding, finding.error, cluster)
            elif unknowns.rests_on_placeholder(finding, entry) and not finding.crashed:
                continue
            elif rewrite := unknowns.rewrite_behind(finding, entry):
                # It may never come about. That is worth a line only if it would be a denial.
                if finding.denies:
                    message = f"{finding.message}, but {_place(rewrite)} may change that"
                    unsure = replace(finding, message=message, remedy=_BUILD_IT, error=Unknown())
                    yield from self.line(entry, unsure, cluster)
            else:
                yield from self.line(entry, finding, cluster)

    def duplicate(self, entry: Entry, rivals: list[Entry], cluster: Cluster) -> Iterator[ReportLine]:
        more = f" (and {len(rivals) - 1} more)" if len(rivals) > 1 else ""
        message = f"{rivals[0].manifest.place()}{more} defines the same object differently"
        remedy = "keep one, or check each environment by itself"
        finding = Finding((), None, message, remedy, rule=DUPLICATE, denies=True, error=Unknown())
        return (replace(line, cause=f"{line.place} {line.subject}") for line in self.line(entry, finding, cluster))

    def line(self, entry: Entry, finding: Finding, cluster: Cluster) -> Iterator[ReportLine]:
        """None if its mode is `off`."""
        if (ruling := self.ruling(finding.rule, entry, cluster)).mode is Mode.OFF:
            return
        severity = Severity.UNEVALUATED if finding.error else Severity.ERROR if finding.denies else Severity.WARNING
        obj = entry.object
        finding = self._engine.redactor(obj).finding(finding, obj)
        finding = self._engine.secrecy(obj, self._with_secret_name.get(_name(entry))).finding(finding, obj)
        file, line = entry.manifest.locate(finding.path)
        yield ReportLine(
            Severity.WARNING if ruling.mode is Mode.WARN else severity,
            finding.rule,
            printable(finding.message),
            printable(ruling.applied_to(finding).remedy),
            printable(file),
            line,
            self.subject(entry),
            format_path(finding.path),
            build=printable(entry.build),
            cause=finding.message if finding.error else "",
        )

    def subject(self, entry: Entry) -> Subject:
        obj, identity = entry.object, entry.identity
        name = self._engine.display_name(obj, self._with_secret_name.get(_name(entry)))
        known = entry.rewrites or (identity.group, identity.kind) in self._engine.plans
        namespace = identity.namespace if known else metadata_text(obj, "namespace")
        parts = (obj["apiVersion"], identity.kind, namespace, name)
        return Subject(*[printable(shorten(part, _MAX_NAME)) for part in parts])

    def _missing(self, entry: Entry, finding: Finding, missing: FactMissing, cluster: Cluster) -> Iterator[ReportLine]:
        resource = missing.source.resource
        named = f"{resource.kind.lower()} {quote(missing.name)}"
        withheld = cluster.withheld.get(Identity(resource.group, resource.kind, "", missing.name))
        if not missing.name and (rewrite := entry.rewrite_of(NAMESPACE)):
            message, remedy = f"the namespace is unknown, since {_place(rewrite)} sets it", _BUILD_IT
        elif not missing.name:
            message, remedy = "the object names no namespace", "set metadata.namespace, or pass -n NAME"
        elif withheld is None and holds_placeholder(missing.name) and entry.may_hold_placeholders:
            return
        elif withheld is None:
            message = f"{named} is not in the files"
            remedy = f"add its {resource.kind} to them, or pass --facts with a file or folder that holds it"
        elif withheld.reason is Withholding.DEFINED_TWICE and self.is_on(DUPLICATE, withheld.entry, cluster):
            yield from self.duplicate(withheld.entry, withheld.entry.rivals, cluster)
            return
        elif withheld.reason is Withholding.REWRITTEN:
            message, remedy = f"{named} is unknown, since {withheld.place} changes it", _BUILD_IT
        else:
            message, remedy = f"{named} {withheld.reason.value}", f"fix {withheld.place} first"
        finding = replace(finding, rule=MISSING_NAMESPACE, message=message, remedy=remedy)
        # A malformed Namespace has a line of its own, which decides the exit code.
        secondary = withheld is not None and withheld.reason is Withholding.MALFORMED
        yield from (replace(line, secondary=secondary) for line in self.line(entry, finding, cluster))


def unreadable(tree: Tree, engine: Engine) -> Iterator[ReportLine]:
    secret = [each.object for each in tree.unbuilt if engine.secrecy(each.object)]
    credentials = {value for each in tree.unbuilt for value in engine.redactor(each.object).values(each.object)}
    for file, line, message in tree.errors:
        # kustomize's errors name objects, and some names are secrets.
        for obj in secret:
            if name := metadata_text(obj, "name"):
                message = message.replace(name, engine.display_name(obj, None))
        # They may also repeat a whole object, or the URL of a remote base.
        for value in sorted(credentials, key=len, reverse=True):
            message = message.replace(value, HIDDEN)
        message = printable(shorten(without_passwords(message), _MAX_ERROR))
        yield ReportLine(Severity.UNEVALUATED, UNREADABLE, message, "", printable(file), line)


def _name(entry: Entry) -> tuple[str, str]:
    return entry.identity.kind, entry.identity.name


def _place(rewrite: Rewrite) -> str:
    return "{}:{}".format(*rewrite.locate())
