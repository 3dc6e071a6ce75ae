"""What the generic reconciler needs to know about one kind."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from webhook.controller.conditions import Condition, ConditionType
from webhook.controller.supervisor import Job
from webhook.core.model import DOMAIN, Key, Object, Resource
from webhook.core.verdict import Problem

FINALIZER = f"{DOMAIN}/provisioner"
CLASS_LABEL = f"{DOMAIN}/controller-class"
# Set to "true", the object is not reconciled at all.
IGNORE = f"{DOMAIN}/ignore"
# Set to "true", what was provisioned outlives the object.
KEEP = f"{DOMAIN}/keep"


class ProvisioningFailed(Exception):
    """Reported as a False condition, and tried again with back-off."""

    def __init__(self, message: str, *, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Provisioner(Protocol):
    """Creates what an object stands for. Each step must be safe to repeat: the process may die after any of them."""

    async def provision(self, obj: Object) -> tuple[Condition, Object]:
        """The outcome, and the other status fields. None among those removes a field."""

    async def clean_up(self, obj: Object) -> bool:
        """Whether all is gone. If not, it is called again soon."""

    def failure(self, error: Exception, *, deleting: bool) -> Condition: ...

    def watches(self, objects: Mapping[Key, Object], wake: Callable[[Key], None]) -> list[Job]:
        """Jobs that call `wake` for each of `objects` whose children or references change."""


@dataclass(frozen=True, kw_only=True)
class Adapter:
    resource: Resource
    # Without one no status is written, and problems become Events.
    condition_type: ConditionType | None = None
    # Given the problems that block readiness. None means that there is nothing against the object.
    judge: Callable[[Sequence[Problem]], Condition | None] = lambda _: None
    provisioner: Provisioner | None = None


def describe(problems: Sequence[Problem]) -> str:
    return "\n".join(map(str, problems))
