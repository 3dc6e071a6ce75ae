"""Sets a status condition without ever fighting the kind's own operator over it.

Tailscale's operator rewrites its condition on any difference and reacts to status changes, so a second writer would
loop with it for ever. Where the condition is another's, ours goes under a type of our own.
"""

from typing import NamedTuple

from webhook.core.model import DOMAIN, Object
from webhook.core.text import shorten
from webhook.kube.client import FIELD_MANAGER

_MAX_MESSAGE = 8192


class Condition(NamedTuple):
    holds: bool
    reason: str
    message: str


class ConditionType(NamedTuple):
    name: str
    # An object that carries this is looked after by the real operator.
    operator_finalizer: str

    @property
    def own_name(self) -> str:
        return f"{DOMAIN}/{self.name}"


def updated(
    obj: Object, type_: ConditionType, condition: Condition | None, *, take_over: bool, now: str
) -> list[Object]:
    """The object's conditions with ours set, or with None removed. The others keep their content and their order."""
    conditions = {each.get("type"): each for each in (obj.get("status") or {}).get("conditions") or []}
    foreign = type_.name in conditions and _written_by_another(obj, type_, reported_aside=type_.own_name in conditions)
    if take_over or not (foreign or type_.operator_finalizer in obj["metadata"].get("finalizers", ())):
        name = type_.name
        conditions.pop(type_.own_name, None)
    else:
        name = type_.own_name

    earlier = conditions.get(name, {})
    if condition is not None:
        status = str(condition.holds)
        conditions[name] = {
            "type": name,
            "status": status,
            "reason": condition.reason,
            "message": shorten(condition.message, _MAX_MESSAGE),
            "observedGeneration": obj["metadata"]["generation"],
            "lastTransitionTime": earlier.get("lastTransitionTime", now) if earlier.get("status") == status else now,
        }
    elif not (foreign and name == type_.name and earlier.get("status") == "True"):
        # Having nothing against an object is no reason to retract what its operator said for it.
        conditions.pop(name, None)
    return list(conditions.values())


def _written_by_another(obj: Object, type_: ConditionType, *, reported_aside: bool) -> bool:
    entry_key = f'k:{{"type":"{type_.name}"}}'
    writers = set()
    for entry in obj["metadata"].get("managedFields", ()):
        owned = entry.get("fieldsV1", {}).get("f:status", {}).get("f:conditions")
        # An empty set is a list that the CRD leaves atomic. Owning that says nothing of who wrote one item.
        if owned is not None and (entry_key in owned or (not owned and entry.get("manager") != FIELD_MANAGER)):
            writers.add(entry.get("manager"))
    return writers != {FIELD_MANAGER} if writers else reported_aside
