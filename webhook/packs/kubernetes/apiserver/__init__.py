"""What the API server itself would say of a write: the verdict of the kind's CRD, and of the admission policies.

The schema and CEL libraries are loaded by the first object that needs them.
"""

from functools import cached_property
from typing import TYPE_CHECKING

from webhook.engine.model import Change, Finding
from webhook.engine.world import Holdings
from webhook.packs.kubernetes.apiserver.contents import BINDING, POLICY, Contents
from webhook.packs.kubernetes.apiserver.definitions import Definitions

if TYPE_CHECKING:
    from webhook.packs.kubernetes.apiserver.policies import Policies


class ApiServer:
    def __init__(self, holdings: Holdings, definitions: Definitions | None = None) -> None:
        self._contents = Contents(holdings, definitions or Definitions())
        self.definition = self._contents.definition

    def policies(self, change: Change) -> list[Finding]:
        return self._policies.judge(change) if self._contents.holds(BINDING) or change.kind == POLICY.kind else []

    @cached_property
    def _policies(self) -> "Policies":
        from webhook.packs.kubernetes.apiserver.policies import Policies

        return Policies(self._contents)
