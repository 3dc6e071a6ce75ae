"""The label `gatehouse.internal/protect: "true"` asks that an object is never deleted by accident.

Its delete is refused, and so is that of the Namespace that holds it. On a Namespace, the label also protects each
Config Connector resource in it that would be deleted in the cloud. A change that prunes any of these fails `check`.

Every value but `"false"` protects. An abandoned resource and a grant may always go.
[Deletes](deletes.md#which-kinds) says on which kinds the label works.
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Cover, Finding, Op
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.protection import PROTECT, PROTECTION, protects
from webhook.engine.rule import Rule, Stage
from webhook.engine.world import World
from webhook.syntax.text import quote


def _check(change: Change, world: World) -> Iterator[Finding]:
    if change.cover in (Cover.FREE, Cover.NO_LABEL):
        return
    labels, holder = change.labels, ""
    # Where the Namespace goes too, its own delete is the one to refuse.
    if not protects(labels) and change.cover is Cover.OWN_OR_NAMESPACE_LABEL and not change.goes_with_namespace:
        namespace = world.get(NAMESPACES, change.namespace)
        labels, holder = namespace.labels if namespace else {}, f" of the Namespace {quote(change.namespace)}"
    if not protects(labels):
        return
    message = f"the label {PROTECT}{holder} forbids {_delete(change)}"
    if labels[PROTECT] != "true":
        message += f', since its value {quote(labels[PROTECT])} is not "false"'
    remedy = f"if the object is meant to go, first label it {PROTECT}=false"
    if change.files:
        remedy = f'if it is meant to go, first merge the label {PROTECT}: "false" on it, and then this change'
    yield Finding((), None, message, remedy)


def _delete(change: Change) -> str:
    if not change.files:
        return "this delete"
    if change.goes_with_deployer:
        return "deleting this object with what deployed it"
    if change.is_replaced:
        return "the delete by which this update is forced"
    return "deleting this object with its Namespace" if change.goes_with_namespace else "pruning this object"


RULE = Rule(
    id=PROTECTION,
    summary="Refuses to delete what is labelled as protected.",
    description=__doc__,
    ops=frozenset({Op.DELETE}),
    stage=Stage.FILES,
    in_cluster=True,
    needs=(NAMESPACES,),
    check=_check,
)
