"""Takes one write through the steps of an API server: our defaults, the schema, then the policies and our checks."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from webhook.engine import patch
from webhook.engine.engine import Engine
from webhook.engine.model import Change, Edit, Finding
from webhook.isolation.budget import Watch
from webhook.offline.apiserver import POLICY, SCHEMA
from webhook.offline.clusters import Cluster
from webhook.offline.costs import bounded
from webhook.packs.config_connector.explanation import is_about_the_parent, names_the_parent


class Doubts(NamedTuple):
    """What is not known of a write. No finding may rest on it."""

    # The parent that the old object got.
    old_parent: bool = False
    # The parent that the new one has by the time it is sent.
    parent: bool = False


class Admission(NamedTuple):
    edits: Sequence[Edit]
    findings: Sequence[Finding]
    # The write as the checks saw it.
    final: Change
    has_schema: bool = False


def admit(
    engine: Engine, watch: Watch, change: Change, cluster: Cluster, doubts: Doubts, *, off: Sequence[str]
) -> Admission:
    """Unlike a cluster it goes on after a denial, so that every problem is reported at once. Raises `NotJudged`."""
    mutation = bounded(watch, engine.mutate, change, cluster.facts)
    edits = [each for each in mutation.edits if not names_the_parent(each.path)] if doubts.parent else mutation.edits
    final = change.with_object(patch.apply(change.new, edits)) if edits else change
    ours, theirs = list(mutation.findings), []
    schema = None if SCHEMA in off else cluster.api_server.schema(final)
    if schema is not None:
        final, theirs = _with_schema(final, schema[0], cluster), schema[1]
    if POLICY not in off:
        theirs = [*theirs, *cluster.api_server.policies(final)]
    # When it denies, `mutate` has run the checks too.
    if mutation.allowed:
        ours += bounded(watch, engine.validate, final, cluster.facts).findings
    if any(doubts):
        ours = [each for each in ours if each.error or not _rests_on(doubts, each, engine)]
    # A parent that we could not fill in is one fault, and not another for the schema that requires it.
    if theirs and (any(doubts) or any(each.error or each.rule == "kcc.parent" for each in mutation.findings)):
        theirs = [each for each in theirs if not is_about_the_parent(each)]
    return Admission(edits, _distinct(ours, theirs), final, schema is not None)


def _with_schema(change: Change, stored: dict[str, object], cluster: Cluster) -> Change:
    """The old object has the CRD's defaults too, or each of them would look like a change."""
    old = change.old and cluster.api_server.schema(change.as_stored(change.old))
    return msgspec.structs.replace(change.with_object(stored), old=old[0] if old else change.old)


def _rests_on(doubts: Doubts, finding: Finding, engine: Engine) -> bool:
    compares = any(rule.updates_only for rule in engine.active_rules if rule.id == finding.rule)
    return is_about_the_parent(finding) and (doubts.parent or compares)


def _distinct(ours: list[Finding], theirs: list[Finding]) -> list[Finding]:
    """What several steps stumble over, such as a wrong type, is said once."""
    if len(ours) + len(theirs) < 2:
        return ours + theirs
    refused = {each.path for each in theirs if each.rule == SCHEMA and each.denies}
    ours = [each for each in ours if not (each.path in refused and each.message.startswith("must be "))]
    distinct: dict[object, Finding] = {}
    for finding in sorted([*ours, *theirs], key=lambda each: not each.denies):
        distinct.setdefault((finding.path, finding.message), finding)
    return list(distinct.values())
