"""A field that `gatehouse sync secrets` does not support stops the sync, and one that a CRD drops would go unnoticed.

Gatehouse's own CRDs keep every field, and give each object `strictFields: true`. The rule looks only at such objects,
so it says nothing beside the operator's CRDs. It refuses each field, provider and value that
[the sync](sync-secrets.md#what-is-supported) cannot act on, and so each misspelt one.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import CLUSTER_EXTERNAL_SECRET, EXTERNAL_SECRET, PUSH_SECRET, STORES
from webhook.packs.external_secrets.specs import secret_spec
from webhook.packs.external_secrets.supported.kinds import ClusterExternalSecretSpec, ExternalSecretSpec, PushSecretSpec
from webhook.packs.external_secrets.supported.providers import StoreSpec
from webhook.packs.external_secrets.supported.spec import Spec, unsupported

_SPECS: dict[str, type[Spec]] = {
    EXTERNAL_SECRET.kind: ExternalSecretSpec,
    CLUSTER_EXTERNAL_SECRET.kind: ClusterExternalSecretSpec,
    PUSH_SECRET.kind: PushSecretSpec,
    **{each.kind: StoreSpec for each in STORES},
}
_OBJECT_FIELDS = {"apiVersion", "kind", "metadata", "spec", "status", "strictFields"}


def _check(change: Change, _: World) -> Iterator[Finding]:
    if change.new.get("strictFields") is not True:
        return
    for name in sorted(change.new.keys() - _OBJECT_FIELDS):
        yield Finding((name,), None, "there is no such field", "move it into spec, or remove it")
    yield from unsupported(Field(change.new)["spec"], _SPECS[change.kind])
    if change.kind == CLUSTER_EXTERNAL_SECRET.kind:
        yield from unsupported(secret_spec(change), ExternalSecretSpec)


RULE = Rule(
    id="eso.unsupported",
    summary="Under Gatehouse's own CRDs, refuses what gatehouse sync secrets cannot act on.",
    description=__doc__,
    resources=(EXTERNAL_SECRET, CLUSTER_EXTERNAL_SECRET, PUSH_SECRET, *STORES),
    check=_check,
)
