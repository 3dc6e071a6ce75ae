"""Some Secrets are credentials to the cluster itself, so a template that makes one lets its author gain privileges.

In `spec.target.template`, or in a ClusterExternalSecret's `spec.externalSecretSpec.target.template`:

- `type` is not `bootstrap.kubernetes.io/token`;
- with `type: kubernetes.io/service-account-token`, there is no annotation `kubernetes.io/service-account.name`, and
  no item of `templateFrom` writes annotations;
- where the target is a Secret, each `templateFrom[].target` is `Data`, `Annotations` or `Labels`, in any letter case.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRETS
from webhook.packs.external_secrets.specs import secret_spec, target_kind
from webhook.syntax.text import quote

_BOOTSTRAP_TOKEN = "bootstrap.kubernetes.io/token"
_ACCOUNT_TOKEN = "kubernetes.io/service-account-token"
_ACCOUNT_NAME = "kubernetes.io/service-account.name"


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = secret_spec(change)
    template = spec["target"]["template"]
    secret_type = template["type"]
    targets = [item["target"] for item in template["templateFrom"].items()]
    if secret_type.text() == _BOOTSTRAP_TOKEN:
        message = f"a Secret of type {quote(_BOOTSTRAP_TOKEN)} would let nodes join the cluster"
        yield secret_type.finding(message, "use another type")
    elif secret_type.text() == _ACCOUNT_TOKEN:
        yield from _account_bindings(template["metadata"]["annotations"], targets)
    if target_kind(spec) == "Secret":
        for target in targets:
            if target.text().lower() not in ("", "data", "annotations", "labels"):
                message = f"{quote(target.value)} is not a part of a Secret that a template may write"
                yield target.finding(message, 'use "Data", "Annotations" or "Labels"')


def _account_bindings(annotations: Field, targets: list[Field]) -> Iterator[Finding]:
    remedy = f"remove it, or use a type other than {quote(_ACCOUNT_TOKEN)}"
    if _ACCOUNT_NAME in annotations.mapping():
        account = annotations[_ACCOUNT_NAME]
        yield account.finding(f"Kubernetes would fill the Secret with a token for {quote(account.text())}", remedy)
    for target in targets:
        if target.text().lower() == "annotations":
            yield target.finding(f"{quote(target.value)} could ask for the token of any service account", remedy)


RULE = Rule(
    id="eso.template",
    summary="Refuses templates that would make a cluster credential, or write outside a Secret's data and metadata.",
    description=__doc__,
    resources=EXTERNAL_SECRETS,
    check=_check,
)
