"""What a pack tells the controller about one kind. Every command loads this, so it imports no client."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from webhook.controller import marks
from webhook.engine.model import Key, Object, Resource
from webhook.engine.settings import Setting, Settings
from webhook.engine.verdict import Judged
from webhook.engine.world import World

if TYPE_CHECKING:
    from webhook.controller.children import Children
    from webhook.controller.context import Context


class Condition(NamedTuple):
    """How an object stands. It goes into the status if the kind has a condition type, and into an Event if False."""

    holds: bool
    reason: str
    message: str


class Outcome(NamedTuple):
    """What one step of provisioning came to."""

    condition: Condition | None = None
    # Fields to set in the status. None among them removes a field.
    status: Object | None = None
    # The seconds after which to come again, even if nothing changes.
    again_after: float | None = None


class ProvisioningFailed(Exception):
    """Reported as a False condition, and tried again with back-off, but not before `retry_after` seconds.

    The back-off never grows past `retry_within` seconds.
    `reason` replaces the one that `Provisioning` declares, and `status` holds fields to set, as in an `Outcome`.
    """

    def __init__(
        self,
        message: str,
        *,
        retry_after: float = 0,
        retry_within: float = math.inf,
        reason: str = "",
        status: Object | None = None,
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.retry_within = retry_within
        self.reason = reason
        self.status_fields = status


class Provisioner(Protocol):
    """Creates what an object stands for. Each step must be safe to repeat: the process may die after any of them."""

    # Where the children go. Empty means the namespace of each parent.
    namespace: str

    async def provision(self, obj: Object, children: "Children") -> Outcome: ...

    async def clean_up(self, obj: Object, children: "Children") -> Outcome:
        """The object is let go once the outcome does not ask to come again."""


@runtime_checkable
class StatusAuthor(Protocol):
    """A provisioner that writes conditions of its own form through `Outcome.status`. It has no `condition_type`."""

    def status_for(self, obj: Object, failure: Condition) -> Object:
        """The fields that report a failure which came without any: our rules block the object, or a step raised."""


@runtime_checkable
class HandsOver(Protocol):
    """A provisioner whose objects can pass to another controller while they carry its finalizer."""

    # The field manager that sets the finalizer, which tells this instance's from another's of the same name.
    holder: str

    async def hand_over(self, obj: Object, world: World) -> Outcome:
        """Called for an object that carries our finalizer or the inherited one, and is not taken."""


@dataclass(frozen=True, kw_only=True)
class Provisioning:
    """Declares a provisioner, so that its watches and its access can be derived without loading it."""

    # Called once, at the start. Raises `InputError` for a setting that cannot be used.
    start: Callable[["Context"], Provisioner]
    # Reads the setting `--enable-<the adapter's name>-provisioner`. Without one it is always on.
    is_asked_for: Callable[[Settings], bool] | None = None
    # The kinds of its children, which are watched for drift. Empty if it provisions nothing in the cluster.
    children: tuple[Resource, ...] = ()
    # For each other kind that it reads, the objects that a parent refers to. A change to one wakes that parent.
    references: Mapping[Resource, Callable[[Object], Iterable[Key]]] = field(default_factory=dict)
    # The value of the label that marks a parent's children, if it is not to be a digest of the parent's name.
    origin: Callable[[Object], str] | None = None
    # Holds a parent until it has been cleaned up after. Without one, `clean_up` is never called.
    finalizer: str = marks.FINALIZER
    # The finalizer of an operator that we replace. It comes off with ours when the parent is deleted.
    inherited_finalizer: str = ""
    # What the work on a parent waits for, such as a server. One that is slow holds up no parent that has another.
    upstream: Callable[[Object, World], Hashable] = lambda _obj, _world: None
    # Whether this parent leaves anything to clean up. One that does not is not held.
    needs_clean_up: Callable[[Object, World], bool] = lambda _obj, _world: True
    failure_reason: str = "ProvisioningFailed"
    cleanup_failure_reason: str = "CleanupFailed"


def describe(findings: Sequence[Judged]) -> str:
    return "\n".join(map(str, findings))


def _breaks_no_rule(findings: Sequence[Judged]) -> Condition:
    return Condition(not findings, "RuleViolated" if findings else "NoRuleViolated", describe(findings))


def _has_class_label(obj: Object, _: World, controller_class: str) -> bool:
    return marks.controller_class(obj) == controller_class


@dataclass(frozen=True, kw_only=True)
class Adapter:
    # As in the switch `--enable-<name>-reconciler`.
    name: str
    resource: Resource
    # Whether an object is ours, given the facts and `--controller-class`. Nothing is written on the others, unless
    # the provisioner `HandsOver`. It is asked again when a fact that it read changes.
    takes: Callable[[Object, World, str], bool] = _has_class_label
    # Without one, no condition is written and findings are reported only in Events.
    condition_type: str = ""
    # An object that carries this finalizer is looked after by the real operator, so it is not provisioned.
    operator_finalizer: str = ""
    # None means that we have nothing to say for or against the object.
    judge: Callable[[Sequence[Judged]], Condition | None] = _breaks_no_rule
    provisioning: Provisioning | None = None
    on_by_default: bool = True

    @property
    def switch(self) -> Setting:
        return Setting(f"enable_{self.name.replace('-', '_')}_reconciler", bool, self.on_by_default, heading="")

    def is_on(self, settings: Settings) -> bool:
        return bool(settings.value_of(self.switch))

    def has_operator(self, obj: Object) -> bool:
        return self.operator_finalizer in obj["metadata"].get("finalizers", ())
