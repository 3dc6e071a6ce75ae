"""With these settings the operator cannot reach Vault or log in, and the store serves nothing.

In `spec.provider.vault`:

- `server` starts with `https://`, `http://` or `unix://`;
- `caBundle` is a PEM certificate in base64. Without one, a `caProvider` has a name and a key. It has a namespace in a
  ClusterSecretStore, and no foreign one in a SecretStore;
- `tls` has both `certSecretRef` and `keySecretRef`, or neither. In a ClusterSecretStore each has a namespace;
- `checkAndSet.required` is not set with `version: v1`;
- `auth` has a method, or is left out, as it is behind a Vault agent;
- `appRole` has `roleId` or `roleRef`, `kubernetes` has a `role`, and `jwt` has `secretRef` or
  `kubernetesServiceAccountToken`;
- each reference of the method has a name, and a key where there is no default;
- in a ClusterSecretStore, `appRole.roleRef` and `cert.clientCert` have a namespace if the `secretRef` beside them has.

A second method gets a warning, since the operator ignores it.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import STORES
from webhook.packs.external_secrets.rules.field_checks import (
    foreign_namespace,
    incomplete,
    missing_namespace,
    provider_of,
    unusable_authority,
)
from webhook.syntax.text import quote

# In the order in which the operator looks for them.
_METHODS = ("tokenSecretRef", "appRole", "kubernetes", "ldap", "userPass", "jwt", "cert", "iam", "gcp")


def _check(change: Change, _: World) -> Iterator[Finding]:
    vault = provider_of(change, "vault")
    if not vault.present:
        return
    if not (server := vault["server"]).text().lower().startswith(("https://", "http://", "unix://")):
        yield server.finding(f"{quote(server.text())} is not a URL", 'write it as "https://vault.example:8200"')
    yield from unusable_authority(vault)
    if (authority := vault["caProvider"]).present and not vault["caBundle"].text():
        yield from missing_namespace(change, authority)
        yield from foreign_namespace(change, authority)
    yield from _client_certificate(change, vault["tls"])
    if (required := vault["checkAndSet"]["required"]).flag() and vault["version"].text() == "v1":
        yield required.finding("version v1 of the KV engine has no check-and-set", "remove it, or use version v2")
    if vault["auth"].present:
        yield from _auth(change, vault["auth"])


def _client_certificate(change: Change, tls: Field) -> Iterator[Finding]:
    halves = tls["certSecretRef"], tls["keySecretRef"]
    if any(half.present for half in halves):
        for half in halves:
            if half.present:
                yield from incomplete(half, needs_key=False)
                yield from missing_namespace(change, half)
            else:
                yield half.finding("a client certificate needs both certSecretRef and keySecretRef", "set it")


def _auth(change: Change, auth: Field) -> Iterator[Finding]:
    methods = [name for name in _METHODS if auth[name].present]
    if not methods:
        may_be_newer = bool(auth.mapping().keys() - {*_METHODS, "namespace"})
        remedy = "set one, such as kubernetes or appRole, or remove auth if a Vault agent logs in"
        yield Finding(auth.path, may_be_newer, "auth has no method to log in with", remedy, advisory=may_be_newer)
        return
    # The operator's webhook asks these two things of a method that is not used, too.
    role, jwt = auth["appRole"], auth["jwt"]
    if role.present and not (role["roleId"].text() or role["roleRef"].present):
        yield Finding(role.path, None, "the role is not named", "set roleId or roleRef")
    if jwt.present and not (jwt["secretRef"].present or jwt["kubernetesServiceAccountToken"].present):
        yield Finding(jwt.path, None, "there is no token to present", "set secretRef or kubernetesServiceAccountToken")
    used, *ignored = methods
    yield from _method(change, used, auth[used])
    for name in ignored:
        yield Finding(auth[name].path, used, f"this is ignored, since {used} comes first", "keep one", advisory=True)


def _method(change: Change, name: str, method: Field) -> Iterator[Finding]:
    secret = method["secretRef"]
    match name:
        case "tokenSecretRef":
            yield from incomplete(method)
        case "ldap" | "userPass":
            yield from incomplete(secret)
        case "appRole" | "cert":
            yield from incomplete(secret)
            second = method["clientCert" if name == "cert" else "roleRef"]
            if name == "cert" or (second.present and not method["roleId"].text()):
                yield from incomplete(second)
                # Only a `secretRef` with no namespace keeps the operator from trying to log in on its own.
                if secret["namespace"].present:
                    yield from missing_namespace(change, second)
        case "kubernetes":
            if not method["role"].text():
                yield method["role"].finding("Vault needs a role to log in to", "name one")
            if (source := method["serviceAccountRef"] if method["serviceAccountRef"].present else secret).present:
                yield from incomplete(source, needs_key=False)
        case "jwt" if secret.present:
            yield from incomplete(secret)
        case "jwt" if (token := method["kubernetesServiceAccountToken"]).present:
            yield from incomplete(token["serviceAccountRef"], needs_key=False)


RULE = Rule(
    id="eso.vault-store",
    summary="Refuses a Vault store that could never connect or log in.",
    description=__doc__,
    resources=STORES,
    check=_check,
)
