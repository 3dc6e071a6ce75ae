"""What the reconcilers have in common: when a pass is due, how it reports, and that no error of it shows a value."""

import asyncio
import math
import traceback
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

import structlog

from webhook.controller import conditions
from webhook.controller.adapter import Condition, Outcome, ProvisioningFailed
from webhook.controller.children import Children
from webhook.controller.context import Context
from webhook.engine.model import Object
from webhook.engine.world import World
from webhook.kube.client import ApiError
from webhook.kube.events import timestamp
from webhook.packs.external_secrets.sync import marks
from webhook.packs.external_secrets.sync.connections import Dialer
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.handover import Handover, holder_for
from webhook.packs.external_secrets.sync.local import Local
from webhook.syntax.durations import parse_duration

MAX_PASS_SECONDS = 120
# A clean-up that fails can hold up the deletion of a whole namespace.
_LONGEST_BACK_OFF_WHEN_DELETED = 10

log = structlog.get_logger()


class Passes(ABC):
    """The provisioner of one kind."""

    namespace = ""
    # The reason that `Ready` gives when it is False.
    failure_reason: str
    deadline: float | None = MAX_PASS_SECONDS

    def __init__(self, context: Context) -> None:
        self.context = context
        self.dialer = Dialer(context)
        self.holder = holder_for(context.controller_class)
        self._handover = Handover(context, self.abandon)

    @abstractmethod
    async def sync(self, obj: Object, local: Local) -> Outcome: ...

    @abstractmethod
    async def release(self, obj: Object, local: Local) -> Outcome:
        """Cleans up after an object that is being deleted."""

    async def abandon(self, obj: Object, world: World) -> None:  # noqa: B027
        """Called before an object passes to another class."""

    def retry_within(self, obj: Object) -> float:
        """The longest wait before a failed pass is tried again, which is never more than the refresh interval."""
        if marks.is_deleted(obj):
            return _LONGEST_BACK_OFF_WHEN_DELETED
        return max(parse_duration(obj.get("spec", {}).get("refreshInterval", "")) or math.inf, 1)

    async def provision(self, obj: Object, children: Children) -> Outcome:
        return await self._guarded(self.sync, obj, children)

    async def clean_up(self, obj: Object, children: Children) -> Outcome:
        return await self._guarded(self.release, obj, children)

    async def hand_over(self, obj: Object, world: World) -> Outcome:
        return await self._handover.let_go(obj, world)

    def status_for(self, obj: Object, failure: Condition) -> Object:
        return self.ready(obj, failure._replace(reason=self.failure_reason))

    def ready(self, obj: Object, condition: Condition) -> Object:
        return {"conditions": conditions.replaced(obj, {"Ready": condition}, now=timestamp(), with_generation=False)}

    async def _guarded(
        self, step: Callable[[Object, Local], Awaitable[Outcome]], obj: Object, children: Children
    ) -> Outcome:
        try:
            async with asyncio.timeout(self.deadline):
                return await step(obj, Local(self.context, children.world))
        except ProvisioningFailed:
            raise
        except (Failure, ApiError) as error:
            if isinstance(error, ApiError) and error.is_conflict:
                raise
            message = str(error)
        except TimeoutError:
            message = f"the pass took more than {MAX_PASS_SECONDS} s"
        except Exception as error:
            # Its text may quote a value, so only its type and its place are logged.
            message = f"the pass failed with {type(error).__name__}, which is a fault in Gatehouse"
            log.error(message, stack="".join(traceback.format_tb(error.__traceback__)))
        raise ProvisioningFailed(message, retry_within=self.retry_within(obj))


def synced_now(obj: Object) -> Object:
    """The fields of a status that record a refresh."""
    return {"refreshTime": timestamp(), "syncedResourceVersion": marks.version(obj)}


def until_due(obj: Object, *, interval: float, on_change: bool) -> float | None:
    """The seconds to the next refresh: 0 if it is due, and None if time alone brings none."""
    status = obj.get("status") or {}
    if not (status.get("refreshTime") and status.get("syncedResourceVersion")):
        return 0
    if on_change and status["syncedResourceVersion"] != marks.version(obj):
        return 0
    if not interval:
        return None
    age = (datetime.now(UTC) - datetime.fromisoformat(status["refreshTime"])).total_seconds()
    return interval - age if 0 <= age < interval else 0
