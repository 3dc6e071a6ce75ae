"""What the API server itself would say of a write: the verdict of the kind's CRD, and of the admission policies.

The schema and CEL libraries are loaded by the first object that needs them.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from webhook.engine.model import Change, Finding, Object
from webhook.engine.secret_fields import BUILT_IN, SecretFields
from webhook.offline.apiserver.contents import BINDING, Contents
from webhook.offline.apiserver.contents import POLICY as POLICY_KIND

if TYPE_CHECKING:
    from webhook.offline.apiserver.policies import Policies

SCHEMA = "schema"
POLICY = "policy"


class ApiServer:
    """Holds the objects of one cluster. Of two with one name the later counts.

    `complete` says that there are no others, so a policy's parameter that is not among them does not exist.
    """

    def __init__(
        self, objects: Iterable[Object], secret_fields: tuple[SecretFields, ...] = BUILT_IN, *, complete: bool = False
    ) -> None:
        self._contents = Contents(objects, secret_fields, complete=complete)

    def namespaced(self, group: str, kind: str) -> bool | None:
        """None when no CRD defines the kind."""
        definition = self._contents.definition(group, kind)
        return definition.namespaced if definition else None

    def schema(self, change: Change) -> tuple[Object, list[Finding]] | None:
        """The object with its CRD's defaults and pruning, and what is wrong with it. None when no CRD is known."""
        definition = self._contents.definition(change.group, change.kind)
        if definition is None:
            return None
        try:
            stored, findings = definition.judge(change)
        except Exception as error:
            stored, findings = change.new, [_crash(SCHEMA, error)]
        return stored, _of_rule(SCHEMA, findings)

    def policies(self, change: Change) -> list[Finding]:
        if not self._contents.holds(BINDING) and change.kind != POLICY_KIND.kind:
            return []
        try:
            return _of_rule(POLICY, self._policies.judge(change))
        except Exception as error:
            return _of_rule(POLICY, [_crash(POLICY, error)])

    @cached_property
    def _policies(self) -> "Policies":
        from webhook.offline.apiserver.policies import Policies

        return Policies(self._contents)


def _crash(rule: str, error: Exception) -> Finding:
    """One object that we stumble over must not end the run. The error's text may quote the object."""
    name = type(error).__name__
    remedy = f"this is a fault in Gatehouse: report it, and use --mode {rule}=off meanwhile"
    return Finding((), name, f"the check failed with {name}", remedy, error=error, crashed=True)


def _of_rule(rule: str, findings: Iterable[Finding]) -> list[Finding]:
    return [msgspec.structs.replace(each, rule=rule, denies=not each.advisory) for each in findings]
