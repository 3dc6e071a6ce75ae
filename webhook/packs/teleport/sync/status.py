"""The three conditions of Teleport's operator, under its reasons."""

from collections.abc import Mapping

from webhook.controller import conditions
from webhook.controller.adapter import Condition
from webhook.engine.model import Object
from webhook.kube.events import timestamp

FAILED_TO_DECODE = "FailedToDecode"
NOT_OURS = "OriginLabelNotMatching"
TELEPORT_ERROR = "TeleportError"

_VALID = "ValidStructure"
_OWNED = "TeleportResourceOwned"
_RECONCILED = "SuccessfullyReconciled"
_IS_VALID = Condition(True, "NoError", "the object breaks no rule")


def synced(obj: Object, *, is_new: bool) -> Object:
    owned = Condition(True, "NewResource" if is_new else "OriginLabelMatching", "the token comes from Kubernetes")
    return _status(obj, {_VALID: _IS_VALID, _OWNED: owned, _RECONCILED: Condition(True, "NoError", "Teleport has it")})


def failed(obj: Object, failure: Condition) -> Object:
    """The status after a failure.

    The operator leaves SuccessfullyReconciled True after some failures. Here it always turns False, so that `kubectl
    wait` can rely on it.
    """
    if failure.reason in (NOT_OURS, TELEPORT_ERROR):
        # The rules are not run on an object that is being deleted.
        others = {} if "deletionTimestamp" in obj["metadata"] else {_VALID: _IS_VALID}
        others |= {_OWNED: failure} if failure.reason == NOT_OURS else {}
    else:
        failure = failure._replace(reason=FAILED_TO_DECODE)
        others = {_VALID: failure}
    return _status(obj, others | {_RECONCILED: failure})


def says_synced(obj: Object) -> bool:
    """Whether this very spec has been sent."""
    return _has(obj, type=_RECONCILED, status="True", observedGeneration=obj["metadata"]["generation"])


def says_owned(obj: Object) -> bool:
    return _has(obj, type=_OWNED, status="True")


def says_invalid(obj: Object) -> bool:
    return _has(obj, type=_VALID, status="False")


def _has(obj: Object, **fields: object) -> bool:
    return any(fields.items() <= each.items() for each in (obj.get("status") or {}).get("conditions") or ())


def _status(obj: Object, ours: Mapping[str, Condition]) -> Object:
    return {"conditions": conditions.replaced(obj, ours, now=timestamp())}
