"""What the API server itself would say of a write: the verdict of the kind's CRD, and of the admission policies.

Most of this package, and its libraries, are loaded by the first object that needs them, so that commands start sooner.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from webhook.engine.model import Change, Finding, Object
from webhook.engine.resources import NAMESPACE
from webhook.engine.world import Holdings
from webhook.packs.kubernetes.apiserver.contents import BINDING, MUTATING_BINDING, POLICY, Contents
from webhook.packs.kubernetes.apiserver.definitions import Definitions
from webhook.packs.kubernetes.apiserver.wording import ASK_THE_CLUSTER, NotEvaluated

if TYPE_CHECKING:
    from webhook.packs.kubernetes.apiserver.matching import WriteRequest
    from webhook.packs.kubernetes.apiserver.mutations import Mutators
    from webhook.packs.kubernetes.apiserver.policies import Policies


class ApiServer:
    def __init__(self, holdings: Holdings, definitions: Definitions | None = None) -> None:
        self._contents = Contents(holdings, definitions or Definitions())
        self.definition = self._contents.definition

    def policies(self, change: Change) -> list[Finding]:
        if not self._contents.holds(BINDING) and change.kind != POLICY.kind:
            return []
        return self._policies.judge(self._request(change))

    def after_mutation(self, change: Change, findings: list[Finding]) -> list[Finding]:
        """A fault in a field that a MutatingAdmissionPolicy may write may be gone when the schema is asked."""
        if not findings or not self._contents.holds(MUTATING_BINDING):
            return findings
        request = self._request(change)
        return [_unsure(each, request.writer_of(*(each.grounds or [each.path]))) for each in findings]

    def _request(self, change: Change) -> "WriteRequest":
        from webhook.packs.kubernetes.apiserver.matching import WriteRequest

        request = WriteRequest(change, self.definition(change.group, change.kind), self._namespaces)
        return request.after(self._mutators.writers(request))

    @cached_property
    def _namespaces(self) -> dict[str, Object]:
        return self._contents.by_name(NAMESPACE)

    @cached_property
    def _mutators(self) -> "Mutators":
        from webhook.packs.kubernetes.apiserver.mutations import Mutators

        return Mutators(self._contents)

    @cached_property
    def _policies(self) -> "Policies":
        from webhook.packs.kubernetes.apiserver.policies import Policies

        return Policies(self._contents)


def _unsure(finding: Finding, writer: str | None) -> Finding:
    if not writer or finding.advisory or finding.error:
        return finding
    message = f"{finding.message}, but {writer} may change that"
    return msgspec.structs.replace(finding, message=message, remedy=ASK_THE_CLUSTER, error=NotEvaluated(message))
