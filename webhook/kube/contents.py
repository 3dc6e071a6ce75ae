"""Reads what the delete of a Namespace would take with it.

Hundreds of kinds can hold a protected object. Watching them would cost a connection each, all the time, and could lag.
So they are listed when a Namespace is deleted, just as the namespace controller will list them a moment later.
Most kinds have no objects in any Namespace. When several are deleted together, their searches find that out once.
"""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import msgspec
from aiolimiter import AsyncLimiter

from webhook.engine.deletions import Deletions, NamespaceContents
from webhook.engine.fields import Field
from webhook.engine.model import LAST_APPLIED, Change, Object, Resource, metadata_map
from webhook.engine.protection import PROTECT, is_labelled
from webhook.kube.client import ApiError, Client
from webhook.kube.paging import FIRST_PAGE_SIZE

# A client that is told to retry is back after a second, but may reach another replica first.
_KEPT_SECONDS = 10.0
# For so long a search may believe that a kind has no objects in the Namespace.
_BELIEVED_SECONDS = 60.0
FRUITLESS_TRIES = 3
SEARCHES_AT_ONCE = 8
# A consistent list of a quiet kind waits about 100 ms for the API server's cache, so many must be under way at once.
LISTS_AT_ONCE = 48
# One search is never slowed down, while a flood of them leaves most of the replica and the API server to others.
_LISTS_IN_A_BURST, _LISTS_PER_SECOND = 1500, 250
# Of a try's time, the part that it may wait for its turn, and the part in which it begins lists. A list that is cut off
# is wasted, and so is its connection.
_SHARE_FOR_WAITING, _SHARE_FOR_BEGINNING = 0.4, 0.85
# A list in all namespaces can hang on another namespace's objects, and the search that makes it does not need it.
_SURVEY_SECONDS = 0.5
MAX_OBJECTS_PER_KIND = 1000
# For the labelled objects together, and again for the others. A small object counts for more, as it must be judged.
MAX_BYTES = 2 * 1024 * 1024
_MIN_BYTES_PER_OBJECT = 1024

_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_LABELLED = {"labelSelector": f"{PROTECT},{PROTECT}!=false"}


@dataclass(eq=False)
class _Progress:
    """What one try leaves to the next. It has no objects, since their labels may change in between."""

    # The kinds that are not known to be empty. None until the API server has said which it serves.
    kinds: dict[Resource, None] | None = None
    fruitless_tries: int = 0
    began_at: float = field(default_factory=time.monotonic)
    tried_at: float = field(default_factory=time.monotonic)

    @property
    def kinds_left(self) -> float:
        return math.inf if self.kinds is None else len(self.kinds)

    @property
    def is_stale(self) -> bool:
        return time.monotonic() > min(self.tried_at + _KEPT_SECONDS, self.began_at + _BELIEVED_SECONDS)


class ContentsReader:
    """It works only while a review waits, and for one review of each user at a time."""

    def __init__(self, client: Client, deletions: Deletions) -> None:
        self._client = client
        self._deletions = deletions
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        self._searches = asyncio.Semaphore(SEARCHES_AT_ONCE)
        self._seats = asyncio.Semaphore(LISTS_AT_ONCE)
        self._pace = AsyncLimiter(_LISTS_IN_A_BURST, time_period=_LISTS_IN_A_BURST / _LISTS_PER_SECOND)
        self._beginning = asyncio.Lock()
        self._under_way: list[_Progress] = []
        self._unfinished: dict[str, _Progress] = {}
        # When the last list of a kind in all namespaces began, and the last one that found nothing.
        self._surveyed_at: dict[Resource, float] = {}
        self._unused_at: dict[Resource, float] = {}

    async def read(self, namespace: str, user: str, seconds: float) -> NamespaceContents:
        self._unfinished = {name: each for name, each in self._unfinished.items() if not each.is_stale}
        progress = self._unfinished.get(namespace) or _Progress()
        attempt = _Attempt(self._client, self._deletions, namespace)
        turn = self._turns.setdefault(user, asyncio.Lock())
        had_to_wait = turn.locked() or self._searches.locked()
        before = progress.kinds_left
        began_at = asyncio.get_running_loop().time()
        with suppress(TimeoutError, ApiError), self._trying(progress):
            async with asyncio.timeout(seconds * _SHARE_FOR_WAITING) as limit, turn, self._searches:
                limit.reschedule(began_at + seconds)
                if progress.kinds is None:
                    progress.kinds = await self._kinds_to_list()
                until = began_at + seconds * _SHARE_FOR_BEGINNING
                await self._work_through(progress.kinds, attempt, asked_at=progress.began_at, until=until)

        pending = [each.kind for each in progress.kinds or () if each not in attempt.done]
        if progress.kinds is not None and not pending:
            self._unfinished.pop(namespace, None)
            return NamespaceContents(list(attempt.objects.values()), attempt.skipped)
        if progress.kinds_left < before:
            progress.fruitless_tries = 0
        elif not had_to_wait:
            progress.fruitless_tries += 1
        progress.tried_at = time.monotonic()
        self._unfinished[namespace] = progress
        is_stalled = progress.fruitless_tries >= FRUITLESS_TRIES
        return NamespaceContents(list(attempt.objects.values()), attempt.skipped, pending or ["every kind"], is_stalled)

    @contextmanager
    def _trying(self, progress: _Progress) -> Iterator[None]:
        self._under_way.append(progress)
        try:
            yield
        finally:
            self._under_way.remove(progress)

    async def _work_through(
        self, kinds: dict[Resource, None], attempt: "_Attempt", *, asked_at: float, until: float
    ) -> None:
        """Takes each kind that turns out to be empty out of `kinds`. No list from before `asked_at` is believed."""
        waiting = deque(kinds)

        async def work() -> None:
            while waiting:
                kind = waiting.popleft()
                async with self._seats:
                    if self._unused_at.get(kind, -math.inf) > asked_at:
                        kinds.pop(kind, None)
                    elif await self._may_begin(until) and await attempt.finds_none(kind):
                        kinds.pop(kind, None)
                        if self._surveyed_at.get(kind, -math.inf) < asked_at and self._is_worth_a_survey(kind):
                            await self._survey(kind, until)

        async with asyncio.TaskGroup() as workers:
            for _ in range(min(LISTS_AT_ONCE, len(waiting))):
                workers.create_task(work())

    async def _may_begin(self, until: float) -> bool:
        """Waits for the turn of one more list."""
        loop = asyncio.get_running_loop()
        if loop.time() <= until:
            # One list for each round of the event loop keeps the rounds short, and a create needs many.
            async with self._beginning, self._pace:
                await asyncio.sleep(0)
        return loop.time() <= until

    def _is_worth_a_survey(self, kind: Resource) -> bool:
        """It costs one list, so it has to spare more than one."""
        searches = {*self._under_way, *self._unfinished.values()}
        return sum(each.kinds is None or kind in each.kinds for each in searches) > 1

    async def _survey(self, kind: Resource, until: float) -> None:
        """Notes it for the other searches if no namespace has an object of this kind."""
        began_at = self._surveyed_at[kind] = time.monotonic()
        if not await self._may_begin(until):
            return
        pages = self._client.pages(kind, "", {}, metadata_only=True)
        with suppress(ApiError, TimeoutError):
            async with asyncio.timeout(_SURVEY_SECONDS), aclosing(pages):
                async for page, _ in pages:
                    if any(page):
                        return
            self._unused_at[kind] = began_at

    async def _kinds_to_list(self) -> dict[Resource, None]:
        """Those that hold data come first, since a protected object is most likely among them."""
        deletions = self._deletions
        answers = [await self._client.get_path(path, accept=_DISCOVERY) for path in ("/api", "/apis")]
        served = {(kind.group, kind.kind): kind for each in answers for kind in _namespaced_kinds(Field(each))}
        wanted = [*deletions.warned_of, *(sorted(served) if deletions.protects else ())]
        return dict.fromkeys(served[kind] for kind in wanted if kind in served and deletions.is_listed(*kind))


class _Attempt:
    def __init__(self, client: Client, deletions: Deletions, namespace: str) -> None:
        self._client, self._deletions, self._namespace = client, deletions, namespace
        self.objects: dict[tuple[Resource, str], Object] = {}
        self.done: set[Resource] = set()
        self.skipped: list[str] = []
        self._sizes = Counter[bool]()

    async def finds_none(self, kind: Resource) -> bool:
        """Adds the kind's objects that matter, and says whether it surely has no objects at all.

        The first list has no selector. While its cache of a kind is cold, or broken by another namespace's objects,
        the API server still answers such a list from etcd, and no other.
        """
        is_warned_of = (kind.group, kind.kind) in self._deletions.warned_of
        limit = MAX_OBJECTS_PER_KIND if is_warned_of else FIRST_PAGE_SIZE - 1
        try:
            seen, is_whole = await self._list(kind, {}, limit, keep_all=is_warned_of)
            if not is_whole:
                await self._list(kind, _LABELLED, MAX_OBJECTS_PER_KIND, keep_all=is_warned_of)
        except ApiError as error:
            # Another try would not bring the permission, nor a kind that is gone.
            if error.status == 403:
                self.skipped.append(kind.kind)
            if error.status in (403, 404):
                self.done.add(kind)
            return False
        if is_warned_of and not is_whole:
            self.skipped.append(kind.kind)
        self.done.add(kind)
        return seen == 0

    async def _list(self, kind: Resource, query: dict[str, str], limit: int, *, keep_all: bool) -> tuple[int, bool]:
        """How many objects it saw, and whether those were all."""
        seen = 0
        async with aclosing(self._client.pages(kind, self._namespace, query, metadata_only=not keep_all)) as pages:
            async for page, _ in pages:
                for change in map(Change.of, page):
                    seen += 1
                    labelled = is_labelled(change.new) and self._deletions.takes_label(change)
                    if seen > limit or self._sizes[labelled] > MAX_BYTES:
                        return seen, False
                    if (labelled or keep_all) and not (change.deleting or self._deletions.may_always_go(change)):
                        kept = self.objects[kind, change.name] = _trimmed(change.new)
                        self._sizes[labelled] += max(len(msgspec.json.encode(kept)), _MIN_BYTES_PER_OBJECT)
        return seen, True


def _namespaced_kinds(discovery: Field) -> Iterator[Resource]:
    """Each kind once, in the version that its group prefers."""
    for group in discovery["items"].items():
        name, found = group["metadata"]["name"].text(), dict[str, Resource]()
        for version in group["versions"].items():
            for each in version["resources"].items():
                if each["scope"].text() == "Namespaced" and (kind := each["responseKind"]["kind"].text()):
                    found.setdefault(kind, Resource(name, version["version"].text(), kind, each["resource"].text()))
        yield from found.values()


def _trimmed(obj: Object) -> Object:
    metadata = {key: obj["metadata"][key] for key in ("name", "namespace", "labels") if key in obj["metadata"]}
    annotations = {key: text for key, text in metadata_map(obj, "annotations").items() if key != LAST_APPLIED}
    metadata["annotations"] = annotations
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata, "spec": obj.get("spec")}
