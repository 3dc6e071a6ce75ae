"""A mistake in a Namespace's annotations shows only later, in every resource that is created there.

A conflict policy other than `none` or `resource` would fail every create, so it is refused. The rest are warnings: an
annotation that namespaces do not pass on (only `project-id`, `folder-id`, `organization-id` and the conflict policy
are inherited), a misspelt key, an id of the wrong shape, and an `allowed-projects` list that cannot work.

This rule's hook fails open, and is called only for namespaces with Config Connector's annotations or ours.
"""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

import msgspec

from webhook.engine.facts import Facts
from webhook.engine.model import DOMAIN, Change, Finding
from webhook.engine.resources import NAMESPACE
from webhook.engine.rule import Hook, Rule
from webhook.packs.config_connector.rules import keys, placement, project_patterns
from webhook.packs.config_connector.rules.annotation_hint import misspelt, suspects
from webhook.packs.config_connector.rules.conflict_policy import POLICIES
from webhook.syntax.text import quote

_PREFIXES = (keys.PREFIX, f"{DOMAIN}/")


def _check(change: Change, _: Facts) -> Iterator[Finding]:
    policy = change.annotations.get(keys.CONFLICT_POLICY, "none")
    if policy not in POLICIES:
        message = f"{quote(policy)} is no conflict policy, so resources that inherit it could not be created"
        yield Finding(keys.path(keys.CONFLICT_POLICY), policy, message, 'use "none" or "resource"')
    for finding in _advice(change.annotations):
        yield msgspec.structs.replace(finding, advisory=True)


def _advice(annotations: Mapping[str, str]) -> Iterator[Finding]:
    yield from misspelt(suspects(annotations))
    for key in sorted((keys.SET_BY_USERS - keys.INHERITED) & annotations.keys()):
        message = f"a namespace does not pass this on, so {quote(annotations[key])} has no effect"
        yield Finding(keys.path(key), annotations[key], message, "set it on each resource")
    for type_, key in keys.CONTAINERS.items():
        if value := annotations.get(key):
            yield from placement.misshapen_id(type_, value, keys.path(key))
    ours = [key for key in annotations if key.startswith(f"{DOMAIN}/") and len(key) < 2 * len(keys.ALLOWED_PROJECTS)]
    for key in get_close_matches(keys.ALLOWED_PROJECTS, ours[:20], cutoff=0.85):
        if key != keys.ALLOWED_PROJECTS:
            yield Finding(keys.path(key), None, "Gatehouse does not read this key", f"write {keys.ALLOWED_PROJECTS}")
    if keys.ALLOWED_PROJECTS in annotations:
        yield from _allowed_projects(annotations[keys.ALLOWED_PROJECTS], annotations.get(keys.PROJECT_ID))


def _allowed_projects(allowed: str, own_project: str | None) -> Iterator[Finding]:
    path = keys.path(keys.ALLOWED_PROJECTS)
    for entry in project_patterns.unusable(allowed):
        remedy = f"list project ids, and at most {project_patterns.MAX_GLOBS} globs such as team-*"
        yield Finding(path, entry, f"{quote(entry)} matches no project", remedy)
    if not project_patterns.entries(allowed):
        yield Finding(path, allowed, "an empty list allows no project", "list some, or remove the annotation")
    elif own_project and not project_patterns.admits(allowed, own_project):
        message = f"the namespace's own project {quote(own_project)} is not listed"
        yield Finding(path, [allowed, own_project], message, "add it")


HOOK = Hook(
    name="config-connector-namespaces",
    resources=(NAMESPACE,),
    fail_open=True,
    conditions={
        "has-our-annotations": "object.metadata.?annotations.orValue({}).exists(key, "
        + " || ".join(f"key.startsWith('{prefix}')" for prefix in _PREFIXES)
        + ")"
    },
    concerns=lambda change: any(key.startswith(_PREFIXES) for key in change.annotations),
)

RULE = Rule(
    id="kcc.namespace",
    summary="Checks Config Connector's annotations on the Namespace itself.",
    description=__doc__,
    resources=(NAMESPACE,),
    reads=("metadata.annotations",),
    check=_check,
)
