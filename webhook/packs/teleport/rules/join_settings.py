"""Teleport refuses a token that does not say how to reach or trust the issuer of its join method's identities.

| method | in `spec.<method>` |
| --- | --- |
| `bitbucket` | `audience` and `identity_provider_url` are set |
| `circleci` | `organization_id` is set |
| `github` | `enterprise_server_host` has no `/`, and excludes `enterprise_slug` |
| `gitlab` | `domain` has no `/` |
| `kubernetes` | `type: static_jwks` needs `static_jwks.jwks`; `in_cluster`, the default, takes no `static_jwks` |
| `spacelift` | `hostname` is set, and has no `/` |
| `tpm` | each of `ekcert_allowed_cas` is a PEM certificate |

Like Teleport, the rule does not look at the blocks of other methods.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.teleport.resources import PROVISION_TOKEN
from webhook.packs.teleport.vocabulary import join_method
from webhook.syntax.certificates import BEGIN, is_pem_certificate
from webhook.syntax.text import quote

_REQUIRED = {
    "bitbucket": ("audience", "identity_provider_url"),
    "circleci": ("organization_id",),
    "spacelift": ("hostname",),
}
_HOSTS = {"github": "enterprise_server_host", "gitlab": "domain", "spacelift": "hostname"}


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = Field(change.new)["spec"]
    method = join_method(spec)
    block = spec[method]
    for name in _REQUIRED.get(method, ()):
        if not block[name].text():
            yield Finding(block[name].path, None, f"join method {method} needs {name}", "set it")
    if method in _HOSTS and "/" in (host := block[_HOSTS[method]]).text():
        bare = host.text().split("://", 1)[-1].rpartition("@")[2].partition("/")[0]
        remedy = f"write {quote(bare)}" if bare else "leave out the scheme and the path"
        yield Finding(host.path, (host.value, bare), f"{quote(host.value)} is not a bare host name", remedy)
    if method == "github" and block["enterprise_server_host"].text() and (slug := block["enterprise_slug"]).text():
        message = f"{quote(slug.value)} cannot be combined with enterprise_server_host"
        yield slug.finding(message, "keep the host for Enterprise Server, or the slug for Enterprise Cloud")
    if method == "kubernetes":
        yield from _kubernetes(block)
    if method == "tpm":
        for authority in block["ekcert_allowed_cas"].items():
            if not is_pem_certificate(authority.text()):
                # Not shown: what is pasted here by mistake may be a private key.
                yield authority.finding("this is not a PEM certificate", f"paste all of one, from {BEGIN}")


def _kubernetes(block: Field) -> Iterator[Finding]:
    cluster_type, static_jwks = block["type"].text() or "in_cluster", block["static_jwks"]
    if cluster_type == "in_cluster" and static_jwks.present:
        yield static_jwks.finding("type in_cluster takes no static_jwks", "set type: static_jwks, or remove this")
    if cluster_type == "static_jwks" and not static_jwks["jwks"].text():
        remedy = "paste what `kubectl get --raw /openid/v1/jwks` prints"
        yield Finding(static_jwks["jwks"].path, None, "type static_jwks needs the cluster's keys", remedy)


RULE = Rule(
    id="teleport.join-settings",
    summary="Refuses a join method's settings that are missing, malformed or at odds with each other.",
    description=__doc__,
    resources=(PROVISION_TOKEN,),
    check=_check,
)
