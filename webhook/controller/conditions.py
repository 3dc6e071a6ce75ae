"""Sets a status condition without ever fighting the kind's own operator over it.

An operator may rewrite its condition on any difference and react to status changes, so a second writer would
loop with it for ever. Where the condition is another's, ours goes under a type of our own.
"""

from collections.abc import Mapping

from webhook.controller.adapter import Condition
from webhook.engine.model import DOMAIN, Object
from webhook.kube.client import FIELD_MANAGER
from webhook.syntax.text import shorten

_MAX_MESSAGE = 8192


def updated(
    obj: Object, type_: str, condition: Condition | None, *, has_operator: bool, take_over: bool, now: str
) -> list[Object]:
    """The object's conditions with ours set, or with None removed. The others keep their content and their order."""
    conditions = _by_type(obj)
    own_type = f"{DOMAIN}/{type_}"
    foreign = type_ in conditions and _written_by_another(obj, type_, has_own_type=own_type in conditions)
    if take_over or not (foreign or has_operator):
        name = type_
        conditions.pop(own_type, None)
    else:
        name = own_type

    earlier = conditions.get(name, {})
    if condition is not None:
        conditions[name] = _entry(name, condition, earlier, obj["metadata"]["generation"], now)
    elif not (foreign and name == type_ and earlier.get("status") == "True"):
        # With nothing to report we remove the condition, unless it is a True that the operator wrote.
        conditions.pop(name, None)
    return list(conditions.values())


def replaced(obj: Object, ours: Mapping[str, Condition], *, now: str, with_generation: bool = True) -> list[Object]:
    """For where we are the operator: the object's conditions with those of these types set, whoever wrote them.

    `with_generation` must be False if the CRD has no `observedGeneration`, or the status would never compare equal.
    """
    conditions = _by_type(obj)
    generation = obj["metadata"]["generation"] if with_generation else None
    for type_, condition in ours.items():
        conditions[type_] = _entry(type_, condition, conditions.get(type_, {}), generation, now)
    return list(conditions.values())


def _by_type(obj: Object) -> dict[str, Object]:
    return {each.get("type"): each for each in (obj.get("status") or {}).get("conditions") or []}


def _entry(type_: str, condition: Condition, earlier: Object, generation: int | None, now: str) -> Object:
    status = str(condition.holds)
    return {
        "type": type_,
        "status": status,
        "reason": condition.reason,
        "message": shorten(condition.message, _MAX_MESSAGE),
        **({} if generation is None else {"observedGeneration": generation}),
        "lastTransitionTime": earlier.get("lastTransitionTime", now) if earlier.get("status") == status else now,
    }


def _written_by_another(obj: Object, type_: str, *, has_own_type: bool) -> bool:
    entry_key = f'k:{{"type":"{type_}"}}'
    writers = set()
    for entry in obj["metadata"].get("managedFields", ()):
        owned = entry.get("fieldsV1", {}).get("f:status", {}).get("f:conditions")
        # Where the CRD leaves the list atomic, its last writer owns an empty set. If that is us, it proves nothing:
        # we write back the other's conditions too.
        if owned is not None and (entry_key in owned or (not owned and entry.get("manager") != FIELD_MANAGER)):
            writers.add(entry.get("manager"))
    # Where managed fields do not tell, our own type beside it shows that we found it to be another's before.
    return writers != {FIELD_MANAGER} if writers else has_own_type
