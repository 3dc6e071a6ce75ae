"""Judges files as if they were applied to a cluster that holds them, the facts and the old tree."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from webhook.engine import patch
from webhook.engine.engine import Engine
from webhook.engine.facts import FactMissing
from webhook.engine.model import Change, Object
from webhook.engine.resources import CRD, NAMESPACE
from webhook.isolation.budget import Watch
from webhook.loader.reader import Tree
from webhook.offline.admission import Admission, Doubts, admit
from webhook.offline.apiserver import POLICY, SCHEMA, ApiServer
from webhook.offline.clusters import NAMESPACE_KIND, Cluster, Withholding, with_borrowed
from webhook.offline.costs import NotJudged
from webhook.offline.history import History
from webhook.offline.inventory import Entry, Identity, Inventory, Placing
from webhook.offline.lines import Lines, unreadable
from webhook.offline.results import NO_OBJECTS, Outcome, ReportLine, Run, Severity
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.explanation import is_exported, may_change_the_parent


class Trees(NamedTuple):
    """Each of `inputs` and of `old` is judged apart: the files that are read as they are, and each build."""

    inputs: Sequence[Tree]
    facts: Tree
    old: Sequence[Tree] = ()


class Options(NamedTuple):
    namespace: str = ""
    variables: Mapping[str, str] = {}
    variable_defaults: bool = True
    complete: bool = False
    strict: bool = False


def evaluate(engine: Engine, catalog: Catalog, trees: Trees, options: Options) -> Run:
    everything = [*trees.inputs, trees.facts, *trees.old]
    judge = _Judge(engine, catalog, trees, options)
    with judge.watch:
        outcomes = [outcome for inventory in judge.inputs for outcome in judge.outcomes(inventory)]
    # One file may be in several trees, as with `check app --facts .`.
    lines = list(dict.fromkeys(line for tree in everything for line in unreadable(tree, engine)))
    lines += judge.faults_in_facts()
    if not outcomes and not any(tree.errors for tree in trees.inputs):
        remedy = "name manifests, pass -k for kustomizations, or pipe in what `helm template` prints"
        lines.append(ReportLine(Severity.UNEVALUATED, NO_OBJECTS, "the input holds no Kubernetes object", remedy))
    return Run(
        outcomes,
        lines,
        len({file for tree in trees.inputs for file in tree.files}),
        [each for tree in trees.inputs for each in tree.skipped],
        engine.active_rules,
        options.strict,
        removed=judge.removed(outcomes),
        builds=sum(bool(tree.build) for tree in trees.inputs),
        local_objects=sum(tree.local_objects for tree in trees.inputs),
    )


class _Judge:
    def __init__(self, engine: Engine, catalog: Catalog, trees: Trees, options: Options) -> None:
        self._engine, self._catalog = engine, catalog
        self.watch = Watch()
        placing = _placing(engine, trees, options)
        self.inputs, old = ([Inventory(tree, placing) for tree in each] for each in (trees.inputs, trees.old))
        self._facts = Inventory(trees.facts, placing)
        entries, old_entries = ([entry for each in side for entry in each.entries] for side in (self.inputs, old))
        self._lines = Lines(engine, chain(entries, self._facts.entries, old_entries))
        # What could not be read may hold any object, so nothing is called absent or gone.
        self._is_whole = not any(tree.errors for tree in trees.inputs)
        self._shared = with_borrowed(self.inputs, self._facts.by_identity)
        self._completeness = None
        if options.complete and self._is_whole and not trees.facts.errors:
            from webhook.offline.completeness import Completeness

            self._completeness = Completeness(engine, catalog, [*self._facts.entries, *entries])
        # No cluster can have stored a malformed object.
        self._history = History(entries, (each for each in old_entries if not engine.undecodable(each.object)))
        self._old_clusters = self._clusters_of_old(old) if old_entries else {}
        self._malformed_facts: dict[Entry, Cluster] = {}

    def outcomes(self, inventory: Inventory) -> Iterator[Outcome]:
        if not inventory.entries:
            return
        cluster = Cluster(self._engine, self._shared | inventory.by_identity, complete=bool(self._completeness))
        for identity, withheld in cluster.withheld.items():
            if withheld.reason is Withholding.MALFORMED and withheld.entry is self._facts.by_identity.get(identity):
                self._malformed_facts[withheld.entry] = cluster
        for entry in inventory.entries:
            yield self._outcome(entry, cluster)

    def faults_in_facts(self) -> Iterator[ReportLine]:
        for entry, cluster in self._malformed_facts.items():
            for line in self._lines.of(entry, self._engine.undecodable(entry.object), cluster):
                yield replace(line, severity=Severity.UNEVALUATED)

    def removed(self, kept: Sequence[Outcome]) -> list[Outcome]:
        from webhook.packs.config_connector.deletion import manages_a_cloud_resource

        entries = [
            each for each in self._history.gone if self._is_whole and manages_a_cloud_resource(each.identity.group)
        ]
        if not entries:
            return []
        from webhook.offline.removals import deletions

        gone = [
            Outcome(each.manifest, self._lines.subject(each), each.change(), self._as_stored(each).edits, [])
            for each in entries
        ]
        return [
            replace(outcome, lines=list(self._lines.line(entry, finding, self._old_clusters[entry.build])))
            if finding
            else outcome
            for entry, outcome, finding in zip(entries, gone, deletions(gone, kept, self._catalog), strict=True)
        ]

    def _outcome(self, entry: Entry, cluster: Cluster) -> Outcome:
        lines: list[ReportLine] = []
        stored, old_is_known = self._earlier(entry, lines)
        change = entry.change(stored)
        is_ruled = self._is_ruled(change)
        # Whether a Namespace's rivals matter shows when an object needs it.
        rivals = entry.rivals if entry.identity[:2] != NAMESPACE_KIND else []
        if rivals and (is_ruled or any(self._is_ruled(each.change()) for each in rivals)):
            lines += self._lines.duplicate(entry, rivals, cluster)
        doubts = Doubts(not old_is_known, any(may_change_the_parent(each.path) for each in entry.rewrites))
        if unjudged := self._engine.undecodable(entry.object):
            admission = Admission((), unjudged, change)
        else:
            off = [each for each in (SCHEMA, POLICY) if not self._lines.is_on(each, entry, cluster)]
            try:
                admission = admit(self._engine, self.watch, change, cluster, doubts, off=off)
            except NotJudged as error:
                unjudged = [error.finding]
                admission = Admission((), unjudged, change)
        findings = admission.findings
        if self._completeness and not unjudged:
            findings = [*findings, *self._completeness.findings(admission.final, findings)]
        if findings:
            lines += self._lines.of(entry, findings, cluster)
        return Outcome(
            entry.manifest,
            self._lines.subject(entry),
            change,
            admission.edits,
            lines,
            by_rule=is_ruled and not unjudged,
            by_schema=admission.has_schema,
            lacks_namespace=any(isinstance(each.error, FactMissing) for each in findings) or not old_is_known,
            rewritten=[each.path for each in entry.rewrites] or (),
            build=entry.build,
        )

    def _is_ruled(self, change: Change) -> bool:
        plan = self._engine.plans.get((change.group, change.kind))
        if plan is None or not (plan.defaults or plan.checks):
            return False
        return plan.hook.concerns is None or plan.hook.concerns(change)

    def _earlier(self, entry: Entry, lines: list[ReportLine]) -> tuple[Object | None, bool]:
        """What the old tree left in the cluster under this name, and whether all its defaults are known."""
        match self._history.earlier.get(entry):
            case [old]:
                stored = self._as_stored(old)
                obstacles = [each for each in stored.findings if each.error]
                lines += self._lines.of(entry, obstacles, self._old_clusters[old.build])
                return stored.final.new, not obstacles
            case [old, *rivals] if self._is_ruled(entry.change()) and old.identity[:2] != NAMESPACE_KIND:
                lines += self._lines.duplicate(old, rivals, self._old_clusters[old.build])
        return None, True

    def _as_stored(self, old: Entry) -> Admission:
        change = old.change()
        if is_exported(old.object):
            return Admission((), (), change)
        verdict = self._engine.mutate(change, self._old_clusters[old.build].facts)
        return Admission(verdict.edits, verdict.findings, change.with_object(patch.apply(change.new, verdict.edits)))

    def _clusters_of_old(self, old: Sequence[Inventory]) -> dict[str, Cluster]:
        """A Namespace that the old tree lacks is taken from the new one."""

        def sound(entries: Mapping[Identity, Entry]) -> dict[Identity, Entry]:
            return {key: each for key, each in entries.items() if not self._engine.undecodable(each.object)}

        new = self._shared | (self.inputs[0].by_identity if len(self.inputs) == 1 else {})
        namespaces = {identity: entry for identity, entry in new.items() if identity[:2] == NAMESPACE_KIND}
        shared = namespaces | sound(with_borrowed(old, {}))
        return {
            each.tree.build: Cluster(self._engine, shared | sound(each.by_identity)) for each in old if each.entries
        }


def _placing(engine: Engine, trees: Trees, options: Options) -> Placing:
    resources = [NAMESPACE, CRD, *(plan.resource for plan in engine.plans.values())]
    resources += (source.resource for source in engine.sources)
    known: dict[tuple[str, str], bool | None] = {(each.group, each.kind): each.namespaced for each in resources}
    manifests = (manifest for tree in (trees.facts, *trees.inputs) for manifest in tree.manifests)
    crds = ApiServer(manifest.object for manifest in manifests if manifest.object["kind"] == CRD.kind)

    def namespaced(group: str, kind: str) -> bool | None:
        if (group, kind) not in known:
            known[group, kind] = crds.namespaced(group, kind)
        return known[group, kind]

    return Placing(namespaced, options.namespace, options.variables, options.variable_defaults)
