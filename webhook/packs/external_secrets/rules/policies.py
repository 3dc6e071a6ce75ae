"""A deletion policy can only act on a Secret that the creation policy lets the operator own or write.

In `spec.target`, or in a ClusterExternalSecret's `spec.externalSecretSpec.target`:

| `deletionPolicy` | refused with `creationPolicy` |
| --- | --- |
| `Retain` (the default) | |
| `Delete` | `Merge`, `CreateOrMerge`, `None` |
| `Merge` | `None` |

`Delete` with `Orphan` gets a warning: the operator admits it, and fails once the provider returns nothing.
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRETS
from webhook.packs.external_secrets.specs import creation_policy, deletion_policy, secret_spec
from webhook.syntax.text import quote

_REMEDY = 'use deletionPolicy "Retain", or creationPolicy "Owner"'


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = secret_spec(change)
    path = spec["target"]["deletionPolicy"].path
    policies = deletion, creation = deletion_policy(spec), creation_policy(spec)
    if deletion == "Delete" and creation in ("Merge", "CreateOrMerge", "None", "Orphan"):
        message = f'"Delete" cannot delete a Secret that creationPolicy {quote(creation)} does not own'
        yield Finding(path, policies, message, _REMEDY, advisory=creation == "Orphan")
    elif policies == ("Merge", "None"):
        yield Finding(path, policies, '"Merge" has no Secret to act on under creationPolicy "None"', _REMEDY)


RULE = Rule(
    id="eso.policies",
    summary="Refuses a deletion policy that the creation policy rules out.",
    description=__doc__,
    resources=EXTERNAL_SECRETS,
    check=_check,
)
