"""With these settings the operator cannot build a client for the other cluster, and the store serves nothing.

In `spec.provider.kubernetes`:

- there is either `authRef`, or `auth` and a `server`. `server: {}` is this cluster;
- `auth` has exactly one of `cert`, `serviceAccount` and `token`;
- each reference has a name, and one to a Secret has a key;
- in a ClusterSecretStore, `authRef`, `clientCert`, `bearerToken` and `server.caProvider` have a namespace;
- in a SecretStore, `server.caProvider` has none, not even the store's own;
- `server.caBundle` is a PEM certificate in base64.

A `server` with no CA gets a warning, because few clusters have a certificate from a public one.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import SECRET_STORE, STORES
from webhook.packs.external_secrets.rules.field_checks import (
    incomplete,
    missing_namespace,
    provider_of,
    unusable_authority,
)

_METHODS = ("cert", "serviceAccount", "token")


def _check(change: Change, _: World) -> Iterator[Finding]:
    provider = provider_of(change, "kubernetes")
    if not provider.present:
        return
    auth, kubeconfig, server = provider["auth"], provider["authRef"], provider["server"]
    if auth.present and kubeconfig.present:
        yield Finding(provider.path, "both", "auth and authRef exclude each other", "remove one of them")
    elif kubeconfig.present:
        yield from incomplete(kubeconfig)
        yield from missing_namespace(change, kubeconfig)
    elif auth.present:
        yield from _auth(change, auth)
        yield from _server(server)
    else:
        yield Finding(provider.path, "neither", "there is no way to log in", "set auth or authRef")
    # The operator's webhook asks this even of a `caProvider` that is not used.
    if (authority := server["caProvider"]).present:
        yield from missing_namespace(change, authority)
        if change.kind == SECRET_STORE.kind and authority["namespace"].present:
            yield authority["namespace"].finding("a SecretStore's caProvider may name no namespace", "remove it")


def _auth(change: Change, auth: Field) -> Iterator[Finding]:
    methods = [name for name in _METHODS if auth[name].present]
    if len(methods) != 1:
        may_be_newer = not methods and bool(auth.mapping().keys() - _METHODS)
        message = f"{' and '.join(methods)} exclude each other" if methods else "auth has no method to log in with"
        yield Finding(auth.path, methods, message, "set one of cert, serviceAccount and token", may_be_newer)
    if "cert" in methods:
        yield from incomplete(auth["cert"]["clientCert"])
        yield from incomplete(auth["cert"]["clientKey"])
        yield from missing_namespace(change, auth["cert"]["clientCert"])
    if "serviceAccount" in methods:
        yield from incomplete(auth["serviceAccount"], needs_key=False)
    if "token" in methods:
        yield from incomplete(auth["token"]["bearerToken"])
        yield from missing_namespace(change, auth["token"]["bearerToken"])


def _server(server: Field) -> Iterator[Finding]:
    if not server.present or server["url"].value == "":
        remedy = 'set server.url, which is "kubernetes.default" for this cluster'
        yield Finding(server.path, "url", "auth has no server to log in to", remedy)
    elif not (server["caBundle"].text() or server["caProvider"].present):
        remedy = "set caBundle or caProvider, unless a public CA signed the server's certificate"
        yield Finding(server.path, "ca", "no CA is given, so only the system's are trusted", remedy, advisory=True)
    yield from unusable_authority(server)


RULE = Rule(
    id="eso.kubernetes-store",
    summary="Refuses a Kubernetes store that could never connect or log in.",
    description=__doc__,
    resources=STORES,
    check=_check,
)
