"""Judges files as if they were applied to a cluster that holds them, the facts and the old tree."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from webhook.commands.breakage import Breakage
from webhook.commands.lines import faults, unreadable
from webhook.commands.old_faults import OldFaults
from webhook.commands.outcomes import Outcomes
from webhook.commands.removals import Removals
from webhook.commands.sides import Options, Sides
from webhook.engine.engine import Engine
from webhook.engine.rule import Stage
from webhook.engine.verdict import Severity
from webhook.isolation.budget import Watch
from webhook.repo.evidence import Evidence
from webhook.repo.inventory import Entry
from webhook.repo.pruning import Pruning
from webhook.repo.sources import Trees
from webhook.repo.world import FileWorld
from webhook.reports.results import NO_OBJECTS, ReportLine, Run

_FILES, _UNLISTED = frozenset({Stage.FILES}), frozenset({Stage.UNLISTED})


def evaluate(engine: Engine, trees: Trees, options: Options) -> Run:
    breakage = Breakage(trees, compares=not options.for_printing)
    sides, old_faults = Sides(engine, trees, options), OldFaults()
    removals = Removals(engine, sides, breakage, Pruning(trees.inputs, trees.old))
    judged = Outcomes(engine, sides, breakage, removals, old_faults)
    with Watch() as watch:
        outcomes = [outcome for inventory in sides.inputs for outcome in judged.of(inventory, watch)]
    errors = {tree: breakage.new_errors(tree) for tree in (*trees.inputs, trees.facts)}
    errors |= {tree: breakage.errors_of_old(tree) for tree in trees.old if tree.is_deployed}
    # One file may be in several trees, as with `check app --facts .`.
    lines = list(dict.fromkeys(line for tree in errors for line in unreadable(tree, errors[tree], engine)))
    lines += dict.fromkeys(line for tree in trees.inputs for line in faults(tree, breakage.new_faults(tree)))
    lines += judged.faults_in_facts()
    lines += _unlisted(engine, trees, sides, removals)
    lines += _faults_in_charts(engine, sides, old_faults)
    # A change may delete every object, but a command before a pipe may also have failed.
    is_emptied = trees.base and any(tree.manifests or tree.errors or tree.build for tree in trees.old)
    if not (outcomes or is_emptied or any(tree.errors for tree in trees.inputs)):
        remedy = "name manifests, pass -k for kustomizations, or pipe in what `helm template` prints"
        lines.append(ReportLine(Severity.UNEVALUATED, NO_OBJECTS, "the input holds no Kubernetes object", remedy))
    builds = [tree for tree in trees.inputs if tree.build and tree.is_rendered and not tree.is_unaffected]
    return Run(
        outcomes,
        lines,
        len({file for tree in trees.inputs if not tree.is_unaffected for file in tree.files}),
        list(dict.fromkeys(each for tree in trees.inputs for each in tree.skipped)),
        engine.active_rules,
        options.strict,
        removed=list(removals.outcomes(trees.now)),
        builds=len(builds),
        undeployed=sum(not tree.is_deployed for tree in builds),
        unrendered=list(dict.fromkeys(each for tree in trees.inputs for each in tree.unrendered)),
        local_objects=sum(tree.local_objects for tree in trees.inputs),
        since=trees.base.ref if trees.base else "",
        old_faults=len(old_faults) + breakage.old_warnings,
        old_broken=breakage.old_broken,
        unaffected=sum(bool(tree.build) and tree.is_unaffected for tree in trees.inputs),
    )


def _unlisted(engine: Engine, trees: Trees, sides: Sides, removals: Removals) -> Iterator[ReportLine]:
    """The files that the change adds and no kustomization lists. One that is needed is reported at its user."""
    if not (trees.base or any(tree.build or tree.kustomizations for tree in trees.old)):
        return
    files = (file for tree in trees.old for file in (*tree.files, *(each.file for each in tree.skipped)))
    old_files = {os.path.relpath(trees.now(file)) for file in files} if sides.new.links.unlisted else ()
    for entry, kustomization in sides.new.links.unlisted.items():
        if os.path.relpath(entry.manifest.file) not in old_files and sides.evidence(entry).is_forgotten():
            change = replace(entry.change(), files=(entry.manifest.file, kustomization), unknown=())
            yield from sides.lines.of(entry, engine.judge(change, removals.staying, _UNLISTED).findings)


def _faults_in_charts(engine: Engine, sides: Sides, old_faults: OldFaults) -> list[ReportLine]:
    """The values of a kustomization's chart are no object, but they name Secrets as a HelmRelease's do."""
    if not sides.new.links.charts:
        return []
    world = FileWorld(engine, ())

    def lines(evidence: Callable[[Entry], Evidence], charts: Sequence[Entry]) -> Iterator[ReportLine]:
        for entry in (each for each in charts if not each.tree.is_unaffected):
            verdict = engine.judge(entry.change(), world.around(evidence(entry)), _FILES)
            yield from sides.lines.of(entry, verdict.findings)

    before = lines(partial(Evidence, index=sides.old.links, census=sides.old.census), sides.old.links.charts)
    return old_faults.without(list(before), list(lines(sides.evidence, sides.new.links.charts)))
