"""The API server refuses a typed Secret that lacks its keys, and never lets a Secret change its type.

| `target.template.type` | needs |
| --- | --- |
| `kubernetes.io/tls` | `tls.crt` and `tls.key` |
| `kubernetes.io/dockerconfigjson` | `.dockerconfigjson` |
| `kubernetes.io/dockercfg` | `.dockercfg` |
| `kubernetes.io/ssh-auth` | `ssh-privatekey` |
| `kubernetes.io/basic-auth` | `username` or `password` |

The Secret gets the keys of `template.data`. The fetched keys join them only under `template.mergePolicy: Merge`, or
when there is no `template.data`. The rule says nothing where keys may come from elsewhere: with `templateFrom`, with a
`dataFrom` whose keys reach the Secret, and under a `creationPolicy` other than `Owner` and `Orphan`.

An update that sets another type for the same target gets a warning. No type means `Opaque`.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRETS
from webhook.packs.external_secrets.specs import creation_policy, keeps_fetched, secret_keys, secret_spec, target_name
from webhook.syntax.text import either, quote

# A Secret needs one key of each group.
_NEEDS = {
    "kubernetes.io/tls": (("tls.crt",), ("tls.key",)),
    "kubernetes.io/dockerconfigjson": ((".dockerconfigjson",),),
    "kubernetes.io/dockercfg": ((".dockercfg",),),
    "kubernetes.io/ssh-auth": (("ssh-privatekey",),),
    "kubernetes.io/basic-auth": (("username", "password"),),
}


def _check(change: Change, _: World) -> Iterator[Finding]:
    if not _written_secret(change):
        return
    spec = secret_spec(change)
    if _writes_alone(spec):
        yield from _missing_keys(spec)
    if change.old is not None and _written_secret(before := change.as_stored(change.old)) == _written_secret(change):
        yield from _changed_type(secret_spec(before), spec["target"]["template"]["type"])


def _written_secret(change: Change) -> str:
    """The name of the Secret that the template's type applies to, and empty if there is none."""
    spec = secret_spec(change)
    if spec["target"]["manifest"].present or creation_policy(spec) == "None":
        return ""
    return target_name(change).text() or "(generated)"


def _writes_alone(spec: Field) -> bool:
    return creation_policy(spec) in ("Owner", "Orphan")


def _missing_keys(spec: Field) -> Iterator[Finding]:
    template = spec["target"]["template"]
    if (secret_type := template["type"]).text() not in _NEEDS:
        return
    fetched = secret_keys(spec) if keeps_fetched(template) else set()
    if fetched is None or template["templateFrom"].items():
        return
    written = template["data"].mapping().keys() | fetched
    grounds = (spec["data"].path, spec["dataFrom"].path, spec["target"].path)
    for keys in _NEEDS[secret_type.text()]:
        if not any(key in written for key in keys):
            message = f"a Secret of type {quote(secret_type.value)} needs the key {either([*map(quote, keys)])}"
            if keeps_fetched(template):
                remedy = "fetch it under that secretKey, or add it to template.data"
            else:
                remedy = "add it to template.data, or fetch it and set template.mergePolicy to Merge"
            yield Finding(secret_type.path, keys, message, remedy, grounds=grounds)


def _changed_type(old_spec: Field, secret_type: Field) -> Iterator[Finding]:
    # A Secret that someone else made has whatever type they gave it.
    former = old_spec["target"]["template"]["type"].text() or ("Opaque" if _writes_alone(old_spec) else "")
    if former and secret_type.text() not in ("", former):
        message = f"the Secret was made as {quote(former)}, and Kubernetes will not make it {quote(secret_type.value)}"
        remedy = "delete the Secret so that the operator makes it anew, or choose another target name"
        yield secret_type.finding(message, remedy, advisory=True)


RULE = Rule(
    id="eso.secret-type",
    summary="Refuses a typed Secret that would lack its keys, and warns when an update changes the type.",
    description=__doc__,
    resources=EXTERNAL_SECRETS,
    check=_check,
)
