"""`tctl` drops a field that it does not know without a word, and a token that has lost a condition admits strangers.

Teleport's own CRD lists the fields of its version. Gatehouse's CRD, which is for `gatehouse sync tokens`, keeps every
field instead, and gives each object `strictFields: true`. The rule looks only at such objects. It refuses an unknown
field beside `spec`, in it, in the block of the join method, or in one of that method's allow rules.

For a field that is newer than Gatehouse, set `strictFields: false` beside `spec`. The blocks of `azure_devops`,
`bound_keypair`, `env0` and unknown methods are left to Teleport.
"""

from collections.abc import Collection, Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.teleport.resources import PROVISION_TOKEN
from webhook.packs.teleport.vocabulary import DELEGATED_METHODS, RULE_FIELDS, join_method
from webhook.syntax.text import quote

_STRICT = "strictFields"
_OBJECT_FIELDS = ("apiVersion", "kind", "metadata", "spec", "status", _STRICT)
_SPEC_FIELDS = (
    *("allow", "aws_iid_ttl", "bot_name", "integration", "join_method", "roles"),
    *("suggested_agent_matcher_labels", "suggested_labels"),
)
# Beside `allow`.
_BLOCK_FIELDS = {
    "bitbucket": ("audience", "identity_provider_url"),
    "circleci": ("organization_id",),
    "github": ("enterprise_server_host", "enterprise_slug", "static_jwks"),
    "gitlab": ("domain", "static_jwks"),
    "kubernetes": ("oidc", "static_jwks", "type"),
    "spacelift": ("enable_glob_matching", "hostname"),
    "terraform_cloud": ("audience", "hostname"),
    "tpm": ("ekcert_allowed_cas",),
}
# The methods whose rules are in `spec.allow`.
_WITHOUT_A_BLOCK = {method for method, fields in RULE_FIELDS.items() if fields.top_level}


def _check(change: Change, _: World) -> Iterator[Finding]:
    if change.new.get(_STRICT) is not True:
        return
    remedy = f"correct it, or set {_STRICT}: false beside spec if it is newer than Gatehouse"
    for place, known in _places(Field(change.new)):
        for name in place.mapping():
            if name not in known:
                yield Finding(place.path, name, f"the field {quote(name)} is unknown, and tctl may drop it", remedy)


def _places(obj: Field) -> Iterator[tuple[Field, Collection[str]]]:
    spec = obj["spec"]
    method = join_method(spec)
    yield obj, _OBJECT_FIELDS
    yield spec, {*_SPEC_FIELDS, *({*DELEGATED_METHODS, method} - _WITHOUT_A_BLOCK)}
    if fields := RULE_FIELDS.get(method):
        if not fields.top_level:
            yield spec[method], ("allow", *_BLOCK_FIELDS.get(method, ()))
        known = fields.known
        for rule in fields.allow(spec, method).items():
            yield rule, known


RULE = Rule(
    id="teleport.unknown-fields",
    summary="Under Gatehouse's own CRD, refuses a field that tctl would drop in silence.",
    description=__doc__,
    resources=(PROVISION_TOKEN,),
    check=_check,
)
