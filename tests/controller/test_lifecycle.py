"""The lifecycle and the children, on objects in memory. tests/cluster does the same on the real API server."""

import asyncio
import copy

import pytest

from webhook.controller.adapter import Condition, Outcome, Provisioning, ProvisioningFailed
from webhook.controller.children import ORIGIN_LABEL
from webhook.controller.lifecycle import Lifecycle, StepFailed
from webhook.controller.marks import FINALIZER, IGNORE, KEEP
from webhook.engine.model import Key, Resource
from webhook.engine.secret_names import PUBLIC, Secrecy
from webhook.engine.world import StoredWorld
from webhook.kube.client import ApiError

WIDGET = Resource("example.com", "v1", "Widget", "widgets")
CONFIG_MAP = Resource("", "v1", "ConfigMap", "configmaps")


class Memory:
    """Stands in for the client. A patch changes the very object that it is given."""

    def __init__(self):
        self.children, self.writes = {}, []

    async def get(self, _, key):
        return copy.deepcopy(self.children.get(key))

    async def create(self, _, obj, *, dry_run=False):
        if not dry_run:
            self.writes.append("child")
            self.children[Key.of(obj)] = obj
        return obj

    update = create

    async def delete(self, _, stored, *, foreground=False):
        self.writes.append("delete")
        del self.children[Key.of(stored)]

    async def patch(self, _, stored, patch, *, manager):
        self.writes.append("finalizers")
        stored["metadata"] |= patch["metadata"]


class MakesAConfigMap:
    def __init__(self, namespace=""):
        self.namespace = namespace

    async def provision(self, obj, children):
        await children.ensure(CONFIG_MAP, "made", {"metadata": {"name": "made"}, "data": obj["spec"]})
        return Outcome()

    async def clean_up(self, obj, children):
        await children.ensure(CONFIG_MAP, "made", None)
        return Outcome()


class Scripted:
    """Provisions nothing in the cluster, and gives or raises each of its results in turn."""

    namespace = ""

    def __init__(self, *results):
        self.results = list(results)

    async def provision(self, obj, children):
        if isinstance(result := self.results.pop(0), Exception):
            raise result
        return result

    clean_up = provision


class Story:
    def __init__(self, provisioner, name="cog", secret=False, declared=None, **metadata):
        self.cluster = Memory()
        self.obj = {"metadata": {"name": name, "namespace": "shop", "uid": "the-uid", **metadata}, "spec": {"a": "1"}}
        self.secrecy = Secrecy.of([self.obj]) if secret else PUBLIC
        provisioning = Provisioning(start=lambda _: provisioner, **declared or {})
        self.lifecycle = Lifecycle(WIDGET, provisioning, provisioner, self.cluster)

    def provision(self):
        return asyncio.run(self.lifecycle.provision(self.obj, self.secrecy, StoredWorld([])))

    def finalize(self):
        return asyncio.run(self.lifecycle.finalize(self.obj, self.secrecy, StoredWorld([])))

    @property
    def finalizers(self):
        return self.obj["metadata"]["finalizers"]


@pytest.mark.parametrize(("namespace", "expected"), [("", "shop"), ("elsewhere", "elsewhere")])
def test_the_finalizer_comes_first_and_goes_last_and_nothing_is_written_at_rest(namespace, expected):
    story = Story(MakesAConfigMap(namespace), finalizers=["theirs"])
    assert story.provision() is None
    assert (story.finalizers, story.cluster.children) == (["theirs", FINALIZER], {})
    story.provision()
    story.provision()
    story.obj["spec"] = {"a": "2"}
    story.provision()
    assert story.cluster.children[Key(expected, "made")]["data"] == {"a": "2"}
    story.finalize()
    assert story.cluster.writes == ["finalizers", "child", "child", "delete", "finalizers"]
    assert story.finalizers == ["theirs"]


def test_an_object_is_held_only_while_it_leaves_something_to_clean_up():
    declared = {"finalizer": "example.com/own", "needs_clean_up": lambda obj, _: "a" in obj["spec"]}
    story = Story(MakesAConfigMap(), declared=declared, finalizers=["theirs"])
    assert (story.provision(), story.finalizers) == (None, ["theirs", "example.com/own"])
    story.obj["spec"] = {}
    assert (story.provision(), story.finalizers) == (None, ["theirs"])
    assert story.provision() == Outcome()


def test_what_is_not_ours_is_neither_changed_nor_deleted():
    story = Story(MakesAConfigMap(), finalizers=[FINALIZER])
    story.cluster.children[Key("shop", "made")] = {"metadata": {"name": "made", "labels": {ORIGIN_LABEL: "another"}}}
    with pytest.raises(StepFailed, match="left alone"):
        story.provision()
    story.finalize()
    assert story.cluster.writes == ["finalizers"]


def test_a_secret_name_is_not_copied_into_a_child():
    labels = {"app": "s3cret-web", "s3cret": "x", "team": "net"}
    story = Story(MakesAConfigMap(), "s3cret", secret=True, finalizers=[FINALIZER], labels=labels)
    story.provision()
    [child] = story.cluster.children.values()
    assert "s3cret" not in str(child) and child["metadata"]["labels"] == {"team": "net", ORIGIN_LABEL: "the-uid"}


def test_with_nothing_in_the_cluster_it_comes_again_and_holds_the_object_until_the_clean_up_is_done():
    story = Story(Scripted(Outcome(again_after=60), Outcome(again_after=5), Outcome()), finalizers=[FINALIZER])
    assert story.provision().again_after == 60
    assert (story.finalize().again_after, story.finalizers) == (5, [FINALIZER])
    assert (story.finalize().again_after, story.finalizers, story.cluster.writes) == (None, [], ["finalizers"])


def test_a_failure_becomes_a_condition_but_a_conflict_does_not():
    failures = ProvisioningFailed("slow down", retry_after=7), ApiError(409, "changed"), ApiError(500, "broken")
    story = Story(Scripted(*failures), finalizers=[FINALIZER])
    with pytest.raises(StepFailed) as failed:
        story.provision()
    assert (failed.value.condition, failed.value.retry_after) == (
        Condition(False, "ProvisioningFailed", "slow down"),
        7,
    )
    with pytest.raises(ApiError):
        story.provision()
    with pytest.raises(StepFailed) as failed:
        story.finalize()
    assert (failed.value.condition.reason, story.finalizers) == ("CleanupFailed", [FINALIZER])


@pytest.mark.parametrize("annotation", [KEEP, IGNORE])
@pytest.mark.parametrize("provisioner", [Scripted(), None])
def test_an_object_that_is_kept_or_ignored_goes_without_a_clean_up(annotation, provisioner):
    story = Story(provisioner, finalizers=[FINALIZER], annotations={annotation: "true"})
    story.finalize()
    assert story.finalizers == []


def test_with_the_provisioner_off_no_finalizer_is_added_and_one_that_is_there_is_explained():
    story = Story(None, finalizers=[])
    assert (story.provision(), story.finalizers) == (Outcome(), [])
    story.finalizers.append(FINALIZER)
    assert (story.finalize().condition.reason, story.finalizers) == ("ProvisionerOff", [FINALIZER])
