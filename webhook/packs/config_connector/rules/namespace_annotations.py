"""A mistake in a Namespace's annotations shows only later, in every resource that is created there.

A conflict policy other than `none` or `resource` would fail every create, so it is refused. The rest are warnings: an
annotation that namespaces do not pass on (only `project-id`, `folder-id`, `organization-id` and the conflict policy
are inherited), a misspelt key, an id of the wrong shape, and an `allowed-projects` list that cannot work because of its
entries, because its key is misspelt, or because it is written as a label.

An update that changes or removes the project, folder or organization gets a warning too. Stored resources stay where
they are, and new ones go elsewhere.

This rule's hook fails open, and is called only for namespaces that have or had an annotation of Config Connector's, or
have an annotation or a label that looks like ours.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from itertools import islice

import msgspec

from webhook.engine.model import Change, Finding, metadata_map
from webhook.engine.resources import NAMESPACE
from webhook.engine.rule import Hook, Rule
from webhook.packs.config_connector.rules import allow_list, keys, placement
from webhook.packs.config_connector.rules.annotation_hint import misspelt, suspects
from webhook.packs.config_connector.rules.conflict_policy import POLICIES
from webhook.syntax.text import quote

# One pattern for Python and for CEL. Either half of the fence's key may be the misspelt one.
_LIKE_THE_FENCE = re.compile("(?i)gatehouse|allowed.?project")
# Comparing keys is slow, and one object must not be able to ask for it thousands of times.
_MAX_COMPARED = 20
_MAX_KEY_LENGTH = 100


def _check(change: Change, default_project: str) -> Iterator[Finding]:
    policy = change.annotations.get(keys.CONFLICT_POLICY, "none")
    if policy not in POLICIES:
        message = f"{quote(policy)} is no conflict policy, so resources that inherit it could not be created"
        yield Finding(keys.path(keys.CONFLICT_POLICY), policy, message, 'use "none" or "resource"')
    for finding in (*_advice(change.annotations), *_misplaced_fences(change), *_moves(change, default_project)):
        yield msgspec.structs.replace(finding, advisory=True)


def _advice(annotations: Mapping[str, str]) -> Iterator[Finding]:
    yield from misspelt(suspects(annotations))
    for key in sorted((keys.SET_BY_USERS - keys.INHERITED - {keys.IGNORE_CLUSTERLESS}) & annotations.keys()):
        message = f"a namespace does not pass this on, so {quote(annotations[key])} has no effect"
        yield Finding(keys.path(key), annotations[key], message, "set it on each resource")
    for type_, key in keys.CONTAINERS.items():
        if value := annotations.get(key):
            yield from placement.misshapen_id(type_, value, keys.path(key))
    if keys.ALLOWED_PROJECTS in annotations:
        yield from _allowed_projects(annotations[keys.ALLOWED_PROJECTS], annotations.get(keys.PROJECT_ID))


def _moves(change: Change, default_project: str) -> Iterator[Finding]:
    earlier = metadata_map(change.old or {}, "annotations")
    for type_, key in keys.CONTAINERS.items():
        before, after = earlier.get(key, ""), change.annotations.get(key, "")
        # Without the annotation, the project is the cluster's default, or else the namespace's name.
        fallback = (default_project or change.name) if type_ == "project" else ""
        if before and placement.bare_id(type_, before) != placement.bare_id(type_, after or fallback):
            fate = f"go to {quote(after)}" if after else "no longer go there"
            message = f"stored resources stay in {type_} {quote(before)}, and new ones will {fate}"
            remedy = f"keep the annotation, and use another namespace for another {type_}"
            yield Finding(keys.path(key), [before, after], message, remedy)


def _misplaced_fences(change: Change) -> Iterator[Finding]:
    for key in _meant_as_the_fence(change.annotations):
        if key != keys.ALLOWED_PROJECTS:
            yield Finding(keys.path(key), None, "Gatehouse does not read this key", f"write {keys.ALLOWED_PROJECTS}")
    for key in _meant_as_the_fence(change.labels):
        remedy = f"write it as the annotation {keys.ALLOWED_PROJECTS}"
        yield Finding(("metadata", "labels", key), None, "as a label this confines nothing", remedy)


def _meant_as_the_fence(candidates: Iterable[str]) -> Iterator[str]:
    for key in islice(filter(_LIKE_THE_FENCE.search, candidates), _MAX_COMPARED):
        domain, _, name = key[:_MAX_KEY_LENGTH].lower().rpartition("/")
        # Under a third party's domain, the same name is that party's business.
        ours = not domain or get_close_matches("gatehouse", domain.split("."), cutoff=0.7) or "cnrm" in domain
        if ours and get_close_matches("allowed-projects", [name, name.rpartition(".")[2]], cutoff=0.75):
            yield key


def _concerns(change: Change) -> bool:
    if any(
        key.startswith(keys.PREFIX) for key in (*change.annotations, *metadata_map(change.old or {}, "annotations"))
    ):
        return True
    return any(map(_LIKE_THE_FENCE.search, (*change.annotations, *change.labels)))


def _allowed_projects(allowed: str, own_project: str | None) -> Iterator[Finding]:
    path = keys.path(keys.ALLOWED_PROJECTS)
    listed = allow_list.AllowList(allowed)
    for entry in listed.unusable():
        remedy = (
            "list project ids, folders/NUMBER, organizations/NUMBER or billingAccounts/ID, "
            f"and at most {allow_list.MAX_GLOBS} globs such as team-*"
        )
        yield Finding(path, entry, f"{quote(entry)} matches no project", remedy)
    if not listed.entries:
        yield Finding(path, allowed, "an empty list allows no project", "list some, or remove the annotation")
    elif own_project and not listed.admits("project", own_project):
        message = f"the namespace's own project {quote(own_project)} is not listed"
        yield Finding(path, [allowed, own_project], message, "add it")


HOOK = Hook(
    name="config-connector-namespaces",
    resources=(NAMESPACE,),
    fail_open=True,
    conditions={
        "has-our-annotations": "object.metadata.?annotations.orValue({}).exists(key, "
        f"key.startsWith('{keys.PREFIX}') || key.matches('{_LIKE_THE_FENCE.pattern}'))"
        f" || object.metadata.?labels.orValue({{}}).exists(key, key.matches('{_LIKE_THE_FENCE.pattern}'))"
        " || request.operation == 'UPDATE' && oldObject.metadata.?annotations.orValue({}).exists(key, "
        f"key.startsWith('{keys.PREFIX}'))"
    },
    concerns=_concerns,
)


def rule(default_project: str) -> Rule:
    return Rule(
        id="kcc.namespace",
        summary="Checks Config Connector's annotations on the Namespace itself.",
        description=__doc__,
        resources=(NAMESPACE,),
        reads=("metadata.annotations", "metadata.labels"),
        check=lambda change, _: _check(change, default_project),
    )
