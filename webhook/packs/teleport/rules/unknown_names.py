"""A name that Gatehouse does not know is either a typo, which Teleport will refuse, or newer than these rules.

Since the two cannot be told apart, each of these only gets a warning:

- a role in `spec.roles`;
- `spec.join_method`, which is case-sensitive;
- `spec.kubernetes.type`, other than `in_cluster`, `static_jwks` and `oidc`;
- a field of an allow rule.

The methods `azure_devops`, `bound_keypair` and `env0` are known by name, and their settings are left to Teleport.
"""

from collections.abc import Collection, Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding, Path
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.teleport.resources import PROVISION_TOKEN
from webhook.packs.teleport.vocabulary import (
    DELEGATED_METHODS,
    KUBERNETES_TYPES,
    ROLES,
    RULE_FIELDS,
    STATIC,
    join_method,
    normal_role,
)
from webhook.syntax.text import closest, quote

# Finding a close match is slow, and a long list of faults is cut short anyway.
_MAX_SUGGESTIONS = 20
_MAX_MISSPELT = 40


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = Field(change.new)["spec"]
    for index, (path, noun, name, known) in enumerate(_unknown_names(spec)):
        meant = closest(name[:_MAX_MISSPELT], known, cutoff=0.75) if index < _MAX_SUGGESTIONS else ""
        remedy = f"write {quote(meant)} if that was meant" if meant else "check that your Teleport version has it"
        yield Finding(path, name, f"{quote(name)} is not {noun} that Gatehouse knows", remedy)


def _unknown_names(spec: Field) -> Iterator[tuple[Path, str, str, Collection[str]]]:
    roles = set(ROLES.values())
    for role in spec["roles"].items():
        if role.text().strip() and normal_role(role.text()) not in roles:
            yield role.path, "a role", role.text(), roles
    method, methods = join_method(spec), (STATIC, *DELEGATED_METHODS)
    if method not in methods:
        yield spec["join_method"].path, "a join method", method, methods
    if method == "kubernetes" and (cluster_type := spec[method]["type"]).text() not in ("", *KUBERNETES_TYPES):
        yield cluster_type.path, "a type", cluster_type.text(), KUBERNETES_TYPES
    if fields := RULE_FIELDS.get(method):
        known = fields.known
        for rule in fields.allow(spec, method).items():
            for name in rule.mapping():
                if name not in known:
                    yield rule.path, f"a field of {method} rules", name, known


RULE = Rule(
    id="teleport.unknown-names",
    summary="Warns of roles, join methods and rule fields that Gatehouse does not know.",
    description=__doc__,
    resources=(PROVISION_TOKEN,),
    mode=Mode.WARN,
    check=_check,
)
