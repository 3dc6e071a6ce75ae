"""Reviews of deletes, where something is stale, slow or broken."""

import asyncio
import json
from collections import Counter

import pytest
from prometheus_client import CollectorRegistry

from tests.support.apps import App
from tests.support.objects import KINDS, namespace, resource, token
from tests.support.reviews import call, review
from webhook.engine.deletions import NamespaceContents
from webhook.engine.links import Link, Links
from webhook.engine.model import Key, Ref
from webhook.engine.registration import configurations
from webhook.engine.settings import Settings
from webhook.engine.world import StoredWorld
from webhook.kube import contents
from webhook.kube.client import ApiError
from webhook.kube.users import MAX_TARGETS, UserIndex
from webhook.runtime.engines import build_engine
from webhook.server.admission import Admission
from webhook.server.metrics import AdmissionMetrics

PROTECT = "gatehouse.internal/protect"
PROTECTED = {PROTECT: "true"}
BUCKET = resource("StorageBucket")
NOTHING = NamespaceContents(())
ENGINE = build_engine(Settings())


def shop(**metadata):
    obj = namespace("shop")
    obj["metadata"] |= metadata
    return obj


def live(now=None, *, found=NOTHING, **options):
    """A server whose cache holds a plain `shop`, and whose API server has the one of `now`."""

    async def read(*_):
        if isinstance(now, Exception):
            raise now
        return now or shop()

    async def search(*_):
        return found

    return App([shop()], read=read, search=search, **options)


def delete(app, obj):
    return call(app, "/validate", None, obj, operation="DELETE")


def test_a_delete_rests_on_the_namespace_as_it_is_now():
    assert 'of the Namespace "shop" forbids' in delete(live(shop(labels=PROTECTED)), BUCKET)["status"]["message"]
    going = shop(labels=PROTECTED, deletionTimestamp="2026-01-01T00:00:00Z")
    assert delete(live(going, modes=["cloud-deletion=enforce"]), BUCKET) == {"uid": "the-uid", "allowed": True}


@pytest.mark.parametrize("glob", ["*=enforce", "kcc.*=enforce"])
def test_a_glob_of_an_earlier_release_refuses_no_delete(glob):
    answer = delete(live(modes=[glob]), BUCKET)
    assert answer["allowed"] and answer["warnings"][0].startswith("[cloud-deletion]")


def test_a_delete_that_cannot_be_judged_is_left_to_the_hooks_failure_policy():
    deep = BUCKET | {"spec": {"a": "DEEP"}}
    body = json.dumps(review(None, deep, operation="DELETE")).encode()
    answers = [
        live(ApiError(500, "etcd is away")).post("/validate", json=review(None, BUCKET, operation="DELETE")),
        live().post("/validate", content=body.replace(b'"DEEP"', b"[" * 3000 + b"]" * 3000)),
    ]
    assert [(each.status_code, "retry-after" in each.headers) for each in answers] == [(503, False)] * 2


def test_a_namespace_goes_half_searched_only_if_it_is_meant_to_go_and_the_search_is_stalled():
    slow, meant = NamespaceContents((), pending=["SQLInstance"]), shop(labels={PROTECT: "false"})
    stalled = slow._replace(is_stalled=True)
    for found, obj in ((slow, shop()), (slow, meant), (stalled, shop())):
        status = delete(live(found=found), obj)["status"]
        assert (status["code"], "SQLInstance" in status["message"]) == (503, True)
        assert (f"{PROTECT}=false" in status["message"]) == found.is_stalled
    for app, obj in ((live(found=stalled), meant), (live(found=slow, modes=["protection=off"]), shop())):
        [warning] = delete(app, obj)["warnings"]
        assert "could be looked at: SQLInstance" in warning
    holding = stalled._replace(objects=[resource(labels=PROTECTED)])
    assert delete(live(found=holding), meant)["status"]["code"] == 403


def test_a_namespace_whose_review_is_shed_is_asked_to_retry():
    admission = Admission(
        ENGINE, StoredWorld.of(ENGINE.sources, [], complete=True), AdmissionMetrics(CollectorRegistry())
    )

    def shed(group, kind):
        request = {"uid": "the-uid", "kind": {"group": group, "kind": kind}, "operation": "DELETE"}
        return admission.shed(json.dumps({"request": request}).encode(), "busy")

    of_a_namespace, of_a_bucket = shed("", "Namespace"), shed("storage.cnrm.cloud.google.com", "StorageBucket")
    assert json.loads(of_a_namespace.body)["response"]["status"]["details"] == {"retryAfterSeconds": 1}
    assert (of_a_namespace.status, of_a_bucket.status) == (200, 503)


def test_a_refusal_is_short_and_holds_no_secret_name_and_no_phrase_of_fluxs():
    join = token("s3cr3t-0123456789abcdef", "shop", roles=["Node"], join_method="token")
    join["metadata"]["labels"] = {PROTECT: "field is immutable"}
    topics = [resource(name=f"topic-{number}", labels=PROTECTED) for number in range(400)]
    message = delete(live(found=NamespaceContents([join, *topics])), shop())["status"]["message"]
    assert "more: the label" in message and "TeleportProvisionToken" in message and len(message) < 1500
    assert "s3cr3t" not in message and "is immutable" not in message


@pytest.mark.parametrize(
    ("modes", "names"),
    [
        (["protection=off"], ["kcc-deletes", "tailscale-deletes", "eso-deletes", "kubernetes-deletes"]),
        (["cloud-deletion=off", "missing-reference=off"], ["kcc-protected", "protected", "kubernetes-deletes"]),
        (["*=off"], ["protected", "kubernetes-deletes"]),
        (["protection=off", "cloud-deletion=off", "missing-reference=off"], []),
    ],
)
def test_only_what_is_on_is_registered_for_deletes(modes, names):
    _, validating = configurations(build_engine(Settings(mode=tuple(modes))), url="https://gatehouse", ca_bundle="")
    hooks = [each["name"] for each in validating["webhooks"] if each["rules"][0]["operations"] == ["DELETE"]]
    assert hooks == [f"{name}.gatehouse.internal" for name in names]


class Lists:
    """Stands for an API server that serves these kinds, each with its objects, an error, or no answer at all."""

    def __init__(self, **answers):
        self.answers, self.asked = answers, []

    async def get_path(self, path, *, accept):
        def group(kind):
            served = {"resource": kind.plural, "scope": "Namespaced", "responseKind": {"kind": kind.kind}}
            return {"metadata": {"name": kind.group}, "versions": [{"version": "v1beta1", "resources": [served]}]}

        return {"items": [group(KINDS[kind]) for kind in self.answers if path == "/apis"]}

    async def pages(self, kind, namespace, query, *, metadata_only):
        self.asked.append((namespace, kind.kind, bool(query)))
        if (answer := self.answers[kind.kind]) is None:
            await asyncio.Event().wait()
        if isinstance(answer, Exception):
            raise answer
        yield (each for each in answer if not query or "labels" in each["metadata"]), ""


def names(found):
    return [each["metadata"]["name"] for each in found.objects]


def test_a_crowded_kind_hides_no_protected_object_and_only_it_is_listed_twice():
    def crowd(kind):
        others = (resource(kind, name=f"n{number}") for number in range(contents.MAX_OBJECTS_PER_KIND + 1))
        return [*others, resource(kind, name=kind, labels=PROTECTED)]

    api = Lists(
        StorageBucket=crowd("StorageBucket"),
        ComputeRoute=crowd("ComputeRoute"),
        Project=[],
        SQLInstance=ApiError(403, "no"),
    )
    found = asyncio.run(contents.ContentsReader(api, ENGINE.deletions).read("shop", "ada", 30))
    assert (sorted(found.skipped), found.pending) == (["SQLInstance", "StorageBucket"], ())
    assert {"StorageBucket", "ComputeRoute"} < set(names(found))
    assert (len(found.objects), len(api.asked)) == (contents.MAX_OBJECTS_PER_KIND + 2, 6)


@pytest.mark.parametrize("fault", [None, ApiError(500, "conversion failed")], ids=["silent", "broken"])
def test_the_next_try_skips_the_empty_kinds_and_sees_labels_as_they_are_now(fault):
    async def tries():
        api = Lists(Project=[], SQLInstance=fault, ComputeRoute=[resource("ComputeRoute", labels=PROTECTED)])
        reader = contents.ContentsReader(api, ENGINE.deletions)
        failed = [await reader.read("shop", "ada", 0.1) for _ in range(contents.FRUITLESS_TRIES + 1)]
        assert {(*names(each), *each.pending) for each in failed} == {("sample", "SQLInstance")}
        assert [each.is_stalled for each in failed] == [False] * contents.FRUITLESS_TRIES + [True]
        api.answers |= {"SQLInstance": [], "ComputeRoute": [resource("ComputeRoute")]}
        assert await reader.read("shop", "ada", 30) == NamespaceContents([], [])
        assert api.asked.count(("shop", "Project", False)) == 1
        await reader.read("shop", "ada", 30)
        assert api.asked.count(("shop", "Project", False)) == 2

    asyncio.run(tries())


def test_one_users_searches_wait_for_each_other_and_nobody_elses_does():
    async def searches():
        api = Lists(Project=None)
        reader = contents.ContentsReader(api, ENGINE.deletions)
        flood = [asyncio.create_task(reader.read(f"n{number}", "eve", 30)) for number in range(100)]
        while not api.asked:
            await asyncio.sleep(0)
        api.answers["Project"] = []
        assert not (await reader.read("shop", "ada", 30)).pending
        assert [each[0] for each in api.asked] == ["n0", "shop", ""]
        for each in flood:
            each.cancel()

    asyncio.run(searches())


class Cluster(Lists):
    """Its lists take a moment, and give only the objects of the namespace that is asked for."""

    async def pages(self, kind, namespace, query, *, metadata_only):
        await asyncio.sleep(0)
        if not namespace and kind.kind == "SQLInstance":
            raise ApiError(500, "conversion failed")
        async for page, version in super().pages(kind, namespace, query, metadata_only=metadata_only):
            yield (each for each in page if namespace in ("", each["metadata"]["namespace"])), version


def test_namespaces_that_go_together_share_which_kinds_are_unused_and_a_later_one_does_not():
    async def searches():
        api = Cluster(
            Project=[], SQLInstance=[], ComputeRoute=[resource("ComputeRoute", namespace="n7", labels=PROTECTED)]
        )
        reader = contents.ContentsReader(api, ENGINE.deletions)
        found = await asyncio.gather(*(reader.read(f"n{number}", "ada", 30) for number in range(30)))
        assert [number for number, each in enumerate(found) if each.objects or each.pending] == [7]
        lists = Counter(kind for _, kind, _ in api.asked)
        assert lists == {"Project": 2, "SQLInstance": 30, "ComputeRoute": 31}
        api.answers["Project"] = [resource("Project", namespace="shop", labels=PROTECTED)]
        assert names(await reader.read("shop", "ada", 30)) == ["sample"]

    asyncio.run(searches())


def test_no_search_waits_long_for_a_list_in_all_namespaces(monkeypatch):
    monkeypatch.setattr(contents, "_SURVEY_SECONDS", 0.01)

    class Hanging(Cluster):
        async def pages(self, kind, namespace, query, *, metadata_only):
            if not namespace:
                await asyncio.Event().wait()
            async for page in super().pages(kind, namespace, query, metadata_only=metadata_only):
                yield page

    async def searches():
        reader = contents.ContentsReader(Hanging(Project=[]), ENGINE.deletions)
        async with asyncio.timeout(20):
            return await asyncio.gather(*(reader.read(f"n{number}", "ada", 3600) for number in range(3)))

    assert asyncio.run(searches()) == [NamespaceContents([], [])] * 3


def test_searches_that_cannot_use_a_list_in_all_namespaces_cause_none():
    async def searches():
        api = Cluster(Project=[], ComputeRoute=ApiError(500, "conversion failed"))
        reader = contents.ContentsReader(api, ENGINE.deletions)
        for name in ("n0", "n1", "n2"):
            assert (await reader.read(name, "ada", 30)).pending == ["ComputeRoute"]
        assert all(name for name, _, _ in api.asked)

    asyncio.run(searches())


def test_a_delete_takes_nothing_from_a_first_try_that_is_under_way():
    async def searches():
        api = Lists(Project=[], SQLInstance=None)
        reader = contents.ContentsReader(api, ENGINE.deletions)
        first = asyncio.create_task(reader.read("shop", "eve", 30))
        while len(api.asked) < 2:
            await asyncio.sleep(0)
        api.answers |= {"Project": [resource("Project", labels=PROTECTED)], "SQLInstance": []}
        assert names(await reader.read("shop", "ada", 30)) == ["sample"]
        first.cancel()

    asyncio.run(searches())


def test_the_index_of_users_follows_changes_and_is_bounded():
    topic, schema = KINDS["PubSubTopic"].resource, KINDS["PubSubSchema"].resource
    is_current = [True]
    index = UserIndex(
        topic, Links([Link(topic, "spec.schemas[]", schema)]), {(schema.group, schema.kind)}, lambda: is_current[0]
    )

    def users(name):
        return [each.name for each in index.users_of(Ref(schema.group, schema.kind, "shop", name))]

    def put(name, schemas, **metadata):
        index.file(Key("shop", name), index.terms_of(resource(name=name, spec={"schemas": schemas}, **metadata)))

    put("b", ["one", "one", "two words"])
    put("a", ["one", "two"])
    assert (users("one"), users("two")) == (["a", "b"], ["a"])
    put("a", [str(number) for number in range(100)])
    assert (users("one"), users("two"), users(str(MAX_TARGETS - 1)), users(str(MAX_TARGETS))) == (["b"], [], ["a"], [])
    put("b", ["one"], deletionTimestamp="2026-01-01T00:00:00Z")
    is_current[0] = False
    assert users("0") == []
    is_current[0] = True
    assert users("one") == []
