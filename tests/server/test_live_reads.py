"""When the watch cache is believed, and when the API server is asked. tests/cluster does the same for real."""

import asyncio

import pytest
from prometheus_client import CollectorRegistry

from tests.support.apps import App
from tests.support.objects import ALLOWED, POLICY, PROJECT, namespace, resource
from tests.support.reviews import admit, call, review
from webhook.engine.engine import Engine
from webhook.engine.model import Key, Resource
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.rule import Hook, Rule, RuleSet
from webhook.engine.world import Source, StoredWorld
from webhook.server.live import LiveReads, time_allowed
from webhook.server.metrics import AdmissionMetrics

ANNOTATED = namespace("shop", {PROJECT: "live-project"})


class Reads:
    def __init__(self, result):
        self.result, self.names = result, []

    async def __call__(self, _source, name):
        self.names.append(name)
        if isinstance(self.result, Exception):
            raise self.result
        return self.result


@pytest.mark.parametrize("kind", ["PubSubTopic", "RedisCluster"])
@pytest.mark.parametrize("cached", [[], [namespace("shop")], [namespace("shop", {PROJECT: ""})]])
def test_the_absence_of_an_annotation_is_confirmed(kind, cached):
    result = admit(App(cached, read=Reads(ANNOTATED), confirm_parents=False), resource(kind))
    assert result.allowed and "live-project" in str(result.object) and not result.warnings


@pytest.mark.parametrize("stale", [{POLICY: "bad"}, {ALLOWED: "none-yet"}])
def test_no_denial_rests_on_a_cached_namespace(stale):
    cached = namespace("shop", {PROJECT: "live-project", **stale})
    for confirm in (True, False):
        assert admit(App([cached], read=Reads(ANNOTATED), confirm_parents=confirm), resource()).allowed


@pytest.mark.parametrize(
    ("confirm", "project", "reads"), [(False, "cached-project", []), (True, "live-project", ["shop"])]
)
def test_a_cached_annotation_is_believed_unless_every_parent_is_to_be_confirmed(confirm, project, reads):
    read = Reads(ANNOTATED)
    app = App([namespace("shop", {PROJECT: "cached-project"})], read=read, confirm_parents=confirm)
    assert admit(app, resource()).object["metadata"]["annotations"][PROJECT] == project
    assert read.names == reads


@pytest.mark.parametrize("old", [None, resource(annotations={PROJECT: "live-project", POLICY: "none"})])
def test_a_fence_that_the_cache_has_not_seen_holds_and_costs_one_read(old):
    read = Reads(namespace("shop", {ALLOWED: "live-project"}))
    result = admit(App([ANNOTATED], read=read), resource(annotations={PROJECT: "elsewhere", POLICY: "none"}), old)
    assert not result.allowed and "[kcc.allowed-projects]" in result.denial and read.names == ["shop"]


def test_a_generated_name_is_held_to_a_fence_that_the_cache_has_not_seen():
    served = App([ANNOTATED], read=Reads(namespace("shop", {ALLOWED: "live-project"})))
    project = resource("Project", spec={"name": "A"}, name="elsewhere-x7k2p", generateName="elsewhere-")
    assert "[kcc.allowed-projects]" in call(served, "/validate", project)["status"]["message"]


def test_a_fence_that_only_warns_says_so_once():
    fenced = namespace("shop", {PROJECT: "live-project", ALLOWED: "another"})
    result = admit(App([fenced], read=Reads(fenced), modes=["*=warn"]), resource())
    assert result.allowed and len(result.warnings) == 1


@pytest.mark.parametrize("modes", [(), ("*=warn",)])
def test_a_failed_read_is_an_error_to_retry_and_never_a_default(modes):
    app = App([namespace("shop")], read=Reads(OSError("no route")), modes=modes)
    assert call(app, "/mutate", resource()) == {
        "uid": "the-uid",
        "allowed": False,
        "status": {
            "code": 503,
            "reason": "ServiceUnavailable",
            "message": 'namespace "shop" could not be read: no route; nothing was guessed, so try again',
            "details": {"retryAfterSeconds": 1},
        },
    }


@pytest.mark.parametrize("name", ["../secrets", "a?watch=true", "a/b", "..", "A", "a" * 64, "a\n", ""])
def test_a_name_that_no_namespace_can_have_is_never_looked_up(name):
    read = Reads(ANNOTATED)
    assert not admit(App(read=read), resource(namespace=name)).allowed
    assert read.names == []


@pytest.mark.parametrize(
    ("query", "seconds"),
    [(b"", 4), (b"timeout=30s", 4), (b"timeout=3s", 2), (b"timeout=1s", 0.5), (b"timeout=soon", 4)],
)
def test_reads_end_before_the_caller_gives_up(query, seconds):
    assert time_allowed(query) == seconds


def test_a_read_that_hangs_ends_in_an_error():
    async def hang(*_):
        await asyncio.Event().wait()

    status = call(App(read=hang), "/mutate?timeout=100ms", resource())["status"]
    assert status["code"] == 503 and "did not answer in time" in status["message"]


def test_a_request_never_takes_a_read_that_began_before_it_and_a_burst_shares_the_next(monkeypatch):
    monkeypatch.setattr("webhook.server.live._WAIT_FOR_THE_LAST_READ_SECONDS", 60)

    async def scenario():
        projects, began, release = iter(["old-project", "new-project"]), asyncio.Event(), asyncio.Event()

        async def read(_source, name):
            found = namespace(name, {PROJECT: next(projects)})
            began.set()
            await release.wait()
            return found

        live, cached = LiveReads(read, AdmissionMetrics(CollectorRegistry())), StoredWorld([])
        calls = [asyncio.create_task(live.confirm(cached, NAMESPACES, "shop", seconds=60))]
        await began.wait()
        calls += [asyncio.create_task(live.confirm(cached, NAMESPACES, "shop", seconds=60)) for _ in range(20)]
        await asyncio.sleep(0)
        # One that gives up takes the read from nobody else.
        calls.pop().cancel()
        release.set()
        return [facts.require(NAMESPACES, "shop").annotations[PROJECT] for facts in await asyncio.gather(*calls)]

    assert asyncio.run(scenario()) == ["old-project"] + ["new-project"] * 19


def test_a_read_that_hangs_fails_no_later_request():
    async def scenario():
        hanging = asyncio.Event()

        async def read(*_):
            if not hanging.is_set():
                hanging.set()
                await asyncio.Event().wait()
            return ANNOTATED

        async with App(read=read).client() as client:
            first = asyncio.create_task(client.post("/mutate", json=review(resource())))
            await hanging.wait()
            return (await client.post("/mutate", json=review(resource()))).json()["response"], first.done()

    second, first_has_ended = asyncio.run(scenario())
    assert second["allowed"] and not first_has_ended


def test_a_user_who_writes_in_many_namespaces_leaves_reads_for_others(monkeypatch):
    monkeypatch.setattr("webhook.server.live.MAX_LIVE_READS", 3)
    monkeypatch.setattr("webhook.server.live.MAX_LIVE_READS_PER_USER", 2)

    async def scenario():
        waiting, release = asyncio.Semaphore(0), asyncio.Event()

        async def read(_, name):
            if name in ("noisy-0", "noisy-1"):
                waiting.release()
                await release.wait()
            return ANNOTATED

        async with App(read=read).client() as client:

            async def create(namespace, user):
                body = review(resource(namespace=namespace))
                body["request"]["userInfo"] = {"username": user}
                return (await client.post("/mutate", json=body)).json()["response"]

            calls = [asyncio.create_task(create(f"noisy-{number}", "noisy")) for number in range(2)]
            for _ in calls:
                await waiting.acquire()
            shed, other = await create("noisy-2", "noisy"), await create("shop", "quiet")
            release.set()
            return shed, [other, *await asyncio.gather(*calls), await create("noisy-2", "noisy")]

    shed, served = asyncio.run(scenario())
    assert shed["status"]["code"] == 503 and "more than its share" in shed["status"]["message"]
    assert all(answer["allowed"] for answer in served)


def test_a_users_backlog_of_reads_is_paced_and_holds_up_nobody_else(monkeypatch):
    monkeypatch.setattr("webhook.server.live.LIVE_READS_AT_ONCE_PER_USER", 1)
    monkeypatch.setattr("webhook.server.live.BACKLOG_PAUSE_SECONDS", 3600)
    names = []

    async def read(_, name):
        names.append(name)
        await asyncio.sleep(0)
        return ANNOTATED

    async def scenario():
        live = LiveReads(read, AdmissionMetrics(CollectorRegistry()))

        def confirm(name, user):
            return asyncio.create_task(live.confirm(StoredWorld([]), NAMESPACES, name, seconds=60, user=user))

        first, second = confirm("noisy-1", "noisy"), confirm("noisy-2", "noisy")
        await first
        await confirm("shop", "quiet")
        return second.done()

    assert not asyncio.run(scenario())
    assert names == ["noisy-1", "shop"]


def test_too_many_reads_under_way_are_shed_while_calls_that_need_none_are_served(monkeypatch):
    monkeypatch.setattr("webhook.server.live.MAX_LIVE_READS", 3)

    async def scenario():
        waiting, release = asyncio.Semaphore(0), asyncio.Event()

        async def slow(*_):
            waiting.release()
            await release.wait()
            return ANNOTATED

        async with App([ANNOTATED], read=slow).client() as client:
            creates = [review(resource(namespace=f"team-{number}")) for number in range(3)]
            calls = [asyncio.create_task(client.post("/mutate", json=each)) for each in creates]
            for _ in calls:
                await waiting.acquire()
            shed = await client.post("/mutate", json=review(resource()))
            served = await client.post("/validate", json=review(resource()))
            release.set()
            return shed, [served, *await asyncio.gather(*calls)]

    shed, served = asyncio.run(scenario())
    assert (shed.status_code, shed.headers["retry-after"]) == (429, "1")
    assert all(answer.json()["response"]["allowed"] for answer in served)


@pytest.mark.parametrize("name", ["widgets.example.com", "system:viewer"])
def test_an_object_of_another_kind_is_found_by_any_name_that_it_can_have(name):
    source = Source(resource=Resource("example.com", "v1", "Owner", "owners", False), keep=Key.of)
    widget = Resource("example.com", "v1", "Widget", "widgets")

    def check(_change, facts):
        facts.require(source, name)
        return ()

    rule = Rule(id="a.b", summary="", description="", resources=[widget], needs=(source,), check=check)
    engine = Engine([RuleSet(name="a", title="", hooks=(Hook(name="a", resources=[widget]),), rules=(rule,))])
    read = Reads({"metadata": {"name": name}})
    assert admit(App(read=read, engine=engine), {"apiVersion": "example.com/v1", "kind": "Widget"}).allowed
    assert read.names == [name]
