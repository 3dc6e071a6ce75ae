"""Puts files through the engine, as if they were applied to a cluster that holds them, the facts and the old tree."""

from collections.abc import Iterator, Sequence
from itertools import chain

import msgspec

from webhook.engine import patch
from webhook.engine.engine import Engine
from webhook.engine.facts import FactMissing, StoredFacts
from webhook.engine.model import Change, Edit, Finding, Object, metadata_text
from webhook.loader.reader import Tree
from webhook.offline.inventory import Entry, Identity, Inventory
from webhook.offline.results import DUPLICATE, NO_OBJECTS, UNREADABLE, Outcome, ReportLine, Run, Severity, Subject
from webhook.syntax.text import format_path, printable, quote, shorten

_MAX_NAME = 253
_SET_BY_THE_API_SERVER = ("uid", "resourceVersion", "creationTimestamp")


def evaluate(engine: Engine, inputs: Tree, facts: Tree, old: Tree, *, namespace: str = "", strict: bool = False) -> Run:
    trees = (inputs, facts, old)
    judge = _Judge(engine, *(Inventory(engine, tree.manifests, namespace) for tree in trees))
    outcomes = [judge.outcome(entry) for entry in judge.inputs.entries]
    # One file may be in several trees, as with `check app --facts .`.
    lines = [
        ReportLine(Severity.UNEVALUATED, UNREADABLE, error.message, file=printable(error.file), line=error.line)
        for error in dict.fromkeys(error for tree in trees for error in tree.errors)
    ]
    lines += judge.faults_in_facts()
    if not outcomes and not inputs.errors:
        remedy = "name manifests, or pipe in what `helm template` or `kustomize build` prints"
        lines.append(ReportLine(Severity.UNEVALUATED, NO_OBJECTS, "the input holds no Kubernetes object", remedy))
    return Run(outcomes, lines, inputs.files, inputs.skipped, engine.active_rules, strict)


class _Cluster:
    """The objects that rules read. One that is malformed or defined twice is withheld, so nothing rests on it."""

    def __init__(self, engine: Engine, entries: dict[Identity, Entry]) -> None:
        kinds = {(source.resource.group, source.resource.kind) for source in engine.sources}
        self.entries = {identity: entry for identity, entry in entries.items() if identity[:2] in kinds}
        self.withheld: dict[Identity, tuple[str, str]] = {}
        for identity, entry in self.entries.items():
            if malformed := engine.undecodable(entry.manifest.object):
                self.withheld[identity] = "is malformed", entry.manifest.place(malformed[0].path)
            elif entry.rivals:
                self.withheld[identity] = "has two definitions", entry.rivals[0].manifest.place()
        usable = (entry.manifest.object for identity, entry in self.entries.items() if identity not in self.withheld)
        self.facts = StoredFacts.of(engine.sources, usable, complete=False)


class _Judge:
    def __init__(self, engine: Engine, inputs: Inventory, facts: Inventory, old: Inventory) -> None:
        self._engine = engine
        self.inputs = inputs
        self._cluster = _Cluster(engine, facts.by_identity | inputs.by_identity)
        # No cluster can have stored a malformed object.
        self._old = {key: each for key, each in old.by_identity.items() if not engine.undecodable(each.manifest.object)}
        self._old_cluster = _Cluster(engine, self._cluster.entries | self._old) if self._old else self._cluster
        # A name is a secret in every document about an object once it is one in any.
        self._with_secret_name = {
            entry.identity: entry.manifest.object
            for entry in chain(inputs.entries, facts.entries, old.entries)
            if engine.secrecy(entry.manifest.object)
        }

    def outcome(self, entry: Entry) -> Outcome:
        new, subject = entry.manifest.object, self._subject(entry)
        lines = list(self._duplicates(entry))
        edits: Sequence[Edit] = ()
        findings: Sequence[Finding] = self._engine.undecodable(new)
        stored, obstacles = (None, []) if findings else self._stored(entry)
        change = Change.of(new, stored, namespace=entry.identity.namespace)
        if not findings and not obstacles:
            verdict = self._engine.admit(change, self._cluster.facts)
            edits, findings = verdict.edits, verdict.findings
        lines += obstacles
        lines += (self._line(entry, finding, self._cluster) for finding in findings)
        return Outcome(entry.manifest, subject, change, edits, lines)

    def faults_in_facts(self) -> Iterator[ReportLine]:
        for identity in self._cluster.withheld:
            if identity not in self.inputs.by_identity:
                entry = self._cluster.entries[identity]
                for finding in self._engine.undecodable(entry.manifest.object):
                    yield self._line(entry, finding, self._cluster)._replace(severity=Severity.UNEVALUATED)
                yield from self._duplicates(entry)

    def _stored(self, entry: Entry) -> tuple[Object | None, list[ReportLine]]:
        """What the old tree left in the cluster under this name, or why that cannot be known."""
        old = self._old.get(entry.identity)
        if old is None:
            return None, []
        if old.rivals:
            return None, list(self._duplicates(old))
        obj = old.manifest.object
        if any(metadata_text(obj, field) for field in _SET_BY_THE_API_SERVER):
            return obj, []
        verdict = self._engine.mutate(Change.of(obj, namespace=old.identity.namespace), self._old_cluster.facts)
        obstacles = [self._line(entry, each, self._old_cluster) for each in verdict.findings if each.error]
        return patch.apply(obj, verdict.edits), obstacles

    def _duplicates(self, entry: Entry) -> Iterator[ReportLine]:
        if other := entry.rival_of or next(iter(entry.rivals), None):
            message = f"{printable(other.manifest.place())} defines the same object differently"
            remedy = "keep one, or check each environment by itself"
            file, line = printable(entry.manifest.file), entry.manifest.line_of()
            yield ReportLine(Severity.UNEVALUATED, DUPLICATE, message, remedy, file, line, self._subject(entry))

    def _line(self, entry: Entry, finding: Finding, cluster: _Cluster) -> ReportLine:
        secondary = False
        if isinstance(finding.error, FactMissing):
            message, remedy, secondary = self._missing(finding.error, cluster)
            finding = msgspec.structs.replace(finding, message=message, remedy=remedy)
        obj = entry.manifest.object
        finding = self._engine.secrecy(obj, self._with_secret_name.get(entry.identity)).finding(finding, obj)
        return ReportLine(
            Severity.UNEVALUATED if finding.error else Severity.ERROR if finding.denies else Severity.WARNING,
            finding.rule,
            printable(finding.message),
            printable(finding.remedy),
            printable(entry.manifest.file),
            entry.manifest.line_of(finding.path),
            self._subject(entry),
            format_path(finding.path),
            secondary,
        )

    def _missing(self, missing: FactMissing, cluster: _Cluster) -> tuple[str, str, bool]:
        """The message, the remedy, and whether another line names the cause."""
        resource = missing.source.resource
        if not missing.name:
            return "the object names no namespace", "set metadata.namespace, or pass -n NAME", False
        named = f"{resource.kind.lower()} {quote(missing.name)}"
        identity = Identity(resource.group, resource.kind, "", missing.name)
        if identity not in cluster.withheld:
            remedy = f"add its {resource.kind} to them, or pass --facts with a file or folder that holds it"
            return f"{named} is not in the files", remedy, False
        fault, place = cluster.withheld[identity]
        reported = cluster.entries[identity] is self._cluster.entries.get(identity)
        return f"{named} {fault}", f"fix {place} first", reported

    def _subject(self, entry: Entry) -> Subject:
        obj, identity = entry.manifest.object, entry.identity
        name = self._engine.display_name(obj, self._with_secret_name.get(identity))
        known = (identity.group, identity.kind) in self._engine.plans
        namespace = identity.namespace if known else metadata_text(obj, "namespace")
        parts = (obj["apiVersion"], identity.kind, namespace, name)
        return Subject(*[printable(shorten(part, _MAX_NAME)) for part in parts])
