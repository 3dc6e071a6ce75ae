"""Connectors on the real API server, with the chart's RBAC and a stand-in for Tailscale's API.

No pod runs. Where one would write its state into its Secret, the test does.
"""

import base64
import contextlib
import json

import pytest

from tests.support.installation import Installation
from tests.support.objects import CLASSES, CONNECTORS, condition, tailscale
from tests.support.paths import ROOT
from tests.support.proxy import Proxy
from tests.support.stories import events_about, set_condition, wait_for_condition, wait_for_rounds
from tests.support.tailscale_api import CLIENT_ID, CLIENT_SECRET, TailscaleApi, key, key_id
from tools.processes import wait_for

NAMESPACE = "gatehouse-proxies"
COLLECTIONS = {
    "Service": f"/api/v1/namespaces/{NAMESPACE}/services",
    "Secret": f"/api/v1/namespaces/{NAMESPACE}/secrets",
    "StatefulSet": f"/apis/apps/v1/namespaces/{NAMESPACE}/statefulsets",
}
ROUTER = {"subnetRouter": {"advertiseRoutes": ["10.40.0.0/14"]}}
EXIT = ["0.0.0.0/0", "::/0"]
VALUES = {
    "failurePolicy": "Ignore",
    "provisioner": {"enabled": True, "oauthSecret": "oauth"},
    # The stories say when a class is Ready, and replicas that are killed must not wait for their own Lease.
    "settings": {"enable-proxy-class-reconciler": False, "enable-audit-reconciler": False},
}


class World:
    def __init__(self, cluster, installed, stack):
        self.cluster, self.installed, self.stack = cluster, installed, stack
        self.api = stack.enter_context(TailscaleApi())
        self.network = stack.enter_context(Proxy.before(cluster))

    def start(self, *flags):
        flags = ("--no-enable-leader-election", "--tls-mode=files", f"--login-server={self.api.url}", *flags)
        self.gatehouse = self.installed.replica(*flags, via=self.network)
        self.stack.callback(self.gatehouse.kill)

    def create(self, name, spec, **metadata):
        self.name, self.path = name, f"{CONNECTORS}/{name}"
        return self.cluster.create(CONNECTORS, tailscale("Connector", name, spec, **metadata))

    def edit(self, **spec):
        self.cluster.patch(self.path, {"spec": spec})
        return self.reaches("ConnectorCreated")

    def reaches(self, reason):
        return wait_for_condition(self.cluster, self.path, "ConnectorReady", reason)

    def delete(self):
        self.cluster.delete(self.path)
        wait_for(lambda: self.cluster.get(self.path) is None, "the Connector to go")

    def children(self, kind):
        children = self.cluster.get(COLLECTIONS[kind])["items"]
        return [child for child in children if child["metadata"]["name"].startswith(f"ts-{self.name}-")]

    def census(self):
        return [len(self.children(kind)) for kind in COLLECTIONS]

    def config(self, ordinal=0):
        return json.loads(base64.b64decode(self.children("Secret")[ordinal]["data"]["cap-107.hujson"]))

    def path_of(self, kind, ordinal=0):
        return f"{COLLECTIONS[kind]}/{self.children(kind)[ordinal]['metadata']['name']}"

    def wait_for_devices(self, count):
        wait_for(lambda: len(self.cluster.get(self.path)["status"].get("devices", [])) == count, f"{count} devices")

    def wait_for_event(self, text):
        wait_for(lambda: any(text in each["message"] for each in events_about(self.cluster, self.name)), text)

    def join(self, ordinal=0, device=""):
        device = device or f"device-{self.name}-{ordinal}"
        self.api.devices.add(device)
        state = {"device_id": device, "device_fqdn": f"{device}.example.ts.net.", "device_ips": '["100.64.0.1"]'}
        self.cluster.patch(self.path_of("Secret", ordinal), {"stringData": state})

    def as_pod(self, ordinal=0, **state):
        """Writes to a Secret as its pod does. None removes an entry."""
        data = {name: value and base64.b64encode(value.encode()).decode() for name, value in state.items()}
        self.cluster.patch(self.path_of("Secret", ordinal), {"data": data})

    def take_new_key(self):
        self.as_pod(reissue_authkey=None, device_id=None, device_fqdn=None, device_ips=None)

    def wait_for_keys(self, *numbers):
        wait_for(lambda: self.api.keys == set(map(key_id, numbers)), f"only the keys {numbers} to be valid")

    def wait_for_key_in_secret(self, expected):
        wait_for(lambda: self.config().get("AuthKey") == expected, "the Secret's key")

    def make_class(self, name, spec, *, ready=True):
        self.cluster.create(CLASSES, tailscale("ProxyClass", name, spec))
        if ready:
            self.declare_ready(name)

    def declare_ready(self, name):
        set_condition(self.cluster, f"{CLASSES}/{name}", "test", type="ProxyClassReady", status="True", reason="Valid")


@pytest.fixture(scope="module")
def installed(cluster, tailscale_crds):
    cluster.install_crds(tailscale_crds)
    cluster.start_garbage_collector()
    (cluster.folder / "oauth").mkdir()
    (cluster.folder / "oauth/client_id").write_text(CLIENT_ID)
    (cluster.folder / "oauth/client_secret").write_text(CLIENT_SECRET + "\n")
    return Installation(cluster, VALUES)


@pytest.fixture
def world(cluster, installed):
    with contextlib.ExitStack() as stack:
        world = World(cluster, installed, stack)
        yield world
        said = "".join(log.read_text() for log in cluster.folder.glob("gatehouse-*.log"))
        said += str(cluster.get("/api/v1/events")) + str(cluster.get(CONNECTORS))
        assert "tskey-" not in said and '"level": "error"' not in said and " 403 " not in said


def test_the_story_of_a_connectors_routes(world):
    world.start()
    uid = world.create("test", ROUTER | {"exitNode": True}, labels={"team": "net"})["metadata"]["uid"]
    assert world.reaches("ConnectorCreated")["status"] == "True"
    [service], [secret], [stateful_set] = map(world.children, COLLECTIONS)
    name, pod = service["metadata"]["name"], stateful_set["spec"]["template"]["spec"]
    assert (stateful_set["metadata"]["name"], secret["metadata"]["name"]) == (name, f"{name}-0")
    assert (service["spec"]["clusterIP"], service["spec"]["selector"]) == ("None", {"app": uid})
    assert (
        pod["volumes"][0]["secret"]["secretName"] == f"{name}-0"
        and pod["containers"][0]["securityContext"]["privileged"]
    )
    for child in (service, secret, stateful_set):
        assert {"team": "net", "tailscale.com/parent-resource": "test"}.items() <= child["metadata"]["labels"].items()
    assert world.config() == {
        "Version": "alpha0",
        "Locked": False,
        "ServerURL": world.api.url,
        "AuthKey": key(1),
        "Hostname": "test-connector",
        "acceptDNS": False,
        "acceptRoutes": False,
        "AdvertiseRoutes": [*EXIT, "10.40.0.0/14"],
        "AppConnector": {"Advertise": False},
        "NoStatefulFiltering": True,
    }

    for routes in (["10.40.0.0/14", "10.44.0.0/20"], ["10.44.0.0/20"], [], ["10.44.0.0/20"]):
        world.edit(subnetRouter={"advertiseRoutes": routes} if routes else None)
        assert (world.config()["AdvertiseRoutes"], world.config()["AuthKey"]) == (EXIT + routes, key(1))
        assert world.cluster.get(world.path)["status"]["subnetRoutes"] == ",".join(routes)
    assert world.children("StatefulSet") == [stateful_set]
    assert world.api.minted == [{"reusable": False, "ephemeral": False, "preauthorized": True, "tags": ["tag:k8s"]}]

    world.join()
    wait_for(
        lambda: world.cluster.get(world.path)["status"].get("hostname") == "device-test-0.example.ts.net", "the device"
    )
    assert "AuthKey" not in world.config()
    world.delete()
    assert (world.census(), world.api.devices) == ([0, 0, 0], set())

    world.create("test", ROUTER)
    world.reaches("ConnectorCreated")
    assert world.config()["AdvertiseRoutes"] == ["10.40.0.0/14"]
    world.edit(exitNode=True)
    assert world.config()["AdvertiseRoutes"] == [*EXIT, "10.40.0.0/14"]
    world.delete()
    assert world.census() == [0, 0, 0]


def test_the_story_of_a_connectors_class(world):
    def overlaid():
        [stateful_set] = world.children("StatefulSet")
        pod_annotations = stateful_set["spec"]["template"]["metadata"].get("annotations", {})
        metadata = stateful_set["metadata"]
        return (
            metadata["labels"].get("foo"),
            metadata["annotations"].get("bar.io/foo"),
            pod_annotations.get("foo.io/bar"),
        )

    settings = {
        "labels": {"foo": "bar"},
        "annotations": {"bar.io/foo": "a"},
        "pod": {"annotations": {"foo.io/bar": "b"}},
    }
    world.start()
    world.make_class("custom", {"statefulSet": settings, "metrics": {"enable": True}}, ready=False)
    world.create("classy", ROUTER)
    world.reaches("ConnectorCreated")
    plain = world.children("StatefulSet")

    world.cluster.patch(world.path, {"spec": {"proxyClass": "custom"}})
    assert world.reaches("ProxyClassNotReady")["status"] == "False"
    assert world.children("StatefulSet") == plain

    world.declare_ready("custom")
    world.reaches("ConnectorCreated")
    assert (overlaid(), world.census()) == (("bar", "a", "b"), [2, 1, 1])

    world.edit(proxyClass=None)
    assert (overlaid(), world.census()) == ((None, None, None), [1, 1, 1])
    assert world.children("StatefulSet")[0]["spec"] == plain[0]["spec"]
    world.delete()


def test_scaling_drift_and_rest(world):
    world.start("--requeue-interval=1s")
    world.create("scaled", ROUTER | {"replicas": 3, "hostnamePrefix": "edge", "tags": ["tag:edge"]})
    world.reaches("ConnectorCreated")
    assert [world.config(ordinal)["Hostname"] for ordinal in range(3)] == ["edge-0", "edge-1", "edge-2"]
    assert [each["tags"] for each in world.api.minted] == [["tag:edge"]] * 3
    world.join(0)
    world.join(2)
    world.edit(replicas=1)
    assert (world.census(), world.api.devices) == ([1, 1, 1], {"device-scaled-0"})

    [wanted] = world.children("StatefulSet")
    name = wanted["metadata"]["name"]
    drift = {
        "metadata": {"annotations": {"example.com/theirs": "stays"}},
        "spec": {"template": {"spec": {"nodeSelector": {"a": "b"}}}},
    }
    world.cluster.patch(f"{COLLECTIONS['StatefulSet']}/{name}", drift)
    world.cluster.delete(f"{COLLECTIONS['Service']}/{name}")
    wait_for(
        lambda: world.children("StatefulSet")[0]["spec"] == wanted["spec"] and world.census() == [1, 1, 1], "repair"
    )
    assert world.children("StatefulSet")[0]["metadata"]["annotations"]["example.com/theirs"] == "stays"

    wait_for_rounds(world.gatehouse, "Connector", 3)
    world.gatehouse.kill()
    writes = world.network.writes
    world.start("--requeue-interval=1s")
    world.gatehouse.wait_until(lambda: world.gatehouse.ready, "it was ready")
    wait_for_rounds(world.gatehouse, "Connector", 5)
    assert world.network.writes == writes

    world.edit(replicas=0)
    assert (world.children("StatefulSet")[0]["spec"]["replicas"], world.census(), world.api.devices) == (
        0,
        [1, 0, 1],
        set(),
    )
    world.delete()


def test_corrected_tags_get_a_new_key_until_the_pod_has_joined(world):
    world.start()
    world.create("retagged", ROUTER | {"replicas": 2, "hostnamePrefix": "retagged", "tags": ["tag:wrong"]})
    world.reaches("ConnectorCreated")
    world.join(0)
    world.edit(tags=["tag:a", "tag:b"])
    world.edit(tags=["tag:b", "tag:a"])
    assert [each["tags"] for each in world.api.minted] == [["tag:wrong"], ["tag:wrong"], ["tag:a", "tag:b"]]
    assert ("AuthKey" in world.config(0), world.config(1)["AuthKey"]) == (False, key(3))
    world.wait_for_keys(3)
    world.edit(tags=None)
    assert (world.api.minted[3]["tags"], world.config(1)["AuthKey"]) == (["tag:k8s"], key(4))
    world.wait_for_keys(4)
    world.delete()


def test_a_key_is_revoked_however_it_leaves_its_secret(world):
    world.start()
    world.create("revoking", ROUTER | {"replicas": 3, "hostnamePrefix": "revoking"})
    world.reaches("ConnectorCreated")
    world.edit(replicas=2)
    world.wait_for_keys(1, 2)
    world.cluster.delete(world.path_of("Secret", 1))
    world.wait_for_keys(1, 4)

    # The second replica's failure does not keep the first one's old key valid.
    world.api.quota = 5
    world.cluster.patch(world.path, {"spec": {"tags": ["tag:other"]}})
    world.wait_for_keys(4, 5)
    world.api.quota = None
    world.wait_for_keys(5, 6)

    world.reaches("ConnectorCreated")
    world.api.failing = 500
    world.join(0)
    assert "could not revoke an auth key" in world.reaches("ConnectorCreationFailed")["message"]
    world.gatehouse.kill()
    world.api.failing = None
    world.start()
    world.wait_for_keys(6)

    # A key that was minted and could not be stored is used again, or revoked once it no longer fits.
    world.reaches("ConnectorCreated")
    world.cluster.patch(world.path_of("Secret", 1), {"immutable": True})
    for tag, valid in ("tag:a", 7), ("tag:b", 8):
        world.cluster.patch(world.path, {"spec": {"tags": [tag]}})
        wait_for_rounds(world.gatehouse, "Connector", 2)
        world.wait_for_keys(6, valid)
    world.delete()
    assert (world.api.keys, len(world.api.minted)) == (set(), 8)


def test_a_proxy_that_asks_for_a_new_key_gets_one(world):
    def rests():
        wait_for_rounds(world.gatehouse, "Connector", 2)
        return world.config().get("AuthKey")

    world.start("--requeue-interval=1s")
    world.create("asking", ROUTER)
    world.reaches("ConnectorCreated")
    world.as_pod(reissue_authkey=key(1))
    world.wait_for_keys(2)
    assert rests() == key(2)
    world.take_new_key()
    world.join(0, "first")
    world.wait_for_keys()

    # A pod that has joined has no key, so it names none. It may also have recovered since, so its device stays.
    world.as_pod(reissue_authkey="")
    world.wait_for_keys(3)
    assert (rests(), world.api.devices) == (key(3), {"first"})
    # When it restarts, it takes back the request before it tries the new key.
    world.as_pod(reissue_authkey=None)
    assert (rests(), world.api.devices) == (key(3), {"first"})
    world.as_pod(reissue_authkey=key(3))
    world.wait_for_keys(4)
    world.take_new_key()
    wait_for(lambda: not world.api.devices, "the old device to go")
    assert rests() == key(4)
    world.join(0, "second")
    world.wait_for_keys()
    assert (rests(), world.api.devices, events_about(world.cluster, "asking")) == (None, {"second"}, [])
    world.delete()


def test_a_shared_key_that_is_refused_is_reported_and_replaced_but_never_revoked(world):
    secret = {"metadata": {"name": "shared"}, "stringData": {"authkey": key(8)}}
    world.cluster.create(COLLECTIONS["Secret"], secret)
    world.api.keys |= {key_id(8), key_id(9)}
    world.start("--auth-key-secret=shared", "--oauth-client-id-file=", "--oauth-client-secret-file=")
    world.create("sharing", ROUTER)
    world.reaches("ConnectorCreated")
    world.join()
    world.wait_for_devices(1)
    world.as_pod(reissue_authkey="")
    world.wait_for_key_in_secret(key(8))
    world.as_pod(reissue_authkey=key(8))
    assert f"Secret {NAMESPACE}/shared" in world.reaches("AuthKeyRefused")["message"]
    world.cluster.patch(f"{COLLECTIONS['Secret']}/shared", {"stringData": {"authkey": key(9)}})
    world.wait_for_key_in_secret(key(9))
    world.take_new_key()
    world.wait_for_event('has given up device "device-sharing-0"')

    world.gatehouse.kill()
    world.start()
    world.wait_for_key_in_secret(key(1))
    world.delete()
    world.wait_for_keys(8, 9)


def test_what_the_last_release_wrote_is_adopted_and_its_key_can_be_revoked(world):
    released = json.loads((ROOT / "tests/released/6640295/connector.json").read_text())
    for child in released["children"]:
        world.cluster.create(COLLECTIONS[child["kind"]], child)
    world.create("released", released["connector"]["spec"], finalizers=released["connector"]["metadata"]["finalizers"])
    world.api.keys.add("old2CNTRL")
    world.api.devices.add("device-released-0")
    before = [world.config(ordinal) | {"ServerURL": world.api.url} for ordinal in range(2)]
    world.start()
    world.reaches("ConnectorCreated")
    assert [world.config(ordinal) for ordinal in range(2)] == before and "AuthKey" in before[1]
    assert (world.api.minted, world.api.keys, world.api.devices) == ([], {"old2CNTRL"}, {"device-released-0"})
    world.edit(tags=["tag:other"])
    world.wait_for_keys(1)
    world.delete()
    assert (world.census(), world.api.keys, world.api.devices) == ([0, 0, 0], set(), set())


def test_the_device_of_a_deleted_secret_is_reported_and_removed(world):
    world.start()
    world.create("bereft", ROUTER | {"replicas": 3, "hostnamePrefix": "bereft"})
    world.reaches("ConnectorCreated")
    for ordinal in range(3):
        world.join(ordinal)
    world.wait_for_devices(3)
    for path in [world.path_of("Secret", ordinal) for ordinal in range(3)]:
        world.cluster.delete(path)
    world.wait_for_devices(0)
    world.wait_for_event('lost the state of device "device-bereft-0"')
    # The pods that are still running would lose their routes.
    assert len(world.api.devices) == 3

    world.join(0, "successor")
    world.wait_for_devices(1)
    assert world.api.devices == {"successor", "device-bereft-1", "device-bereft-2"}
    world.edit(replicas=2)
    assert world.api.devices == {"successor", "device-bereft-1"}
    world.delete()
    assert (world.census(), world.api.devices) == ([0, 0, 0], set())


def test_children_without_records_are_taken_over_and_a_device_lost_with_its_record_is_named(world):
    world.start()
    world.create("older", ROUTER | {"replicas": 2, "hostnamePrefix": "older"})
    world.reaches("ConnectorCreated")
    world.join(0)
    world.wait_for_devices(1)
    world.gatehouse.kill()
    for path, record in (world.path_of("Service"), "devices"), (world.path_of("Secret", 1), "key-tags"):
        world.cluster.patch(path, {"metadata": {"annotations": {f"gatehouse.internal/{record}": None}}})
    before = world.children("StatefulSet"), [secret["data"] for secret in world.children("Secret")]
    world.start()
    wait_for(lambda: "device-older-0" in str(world.children("Service")), "the device to be recorded")
    assert (world.children("StatefulSet"), [secret["data"] for secret in world.children("Secret")]) == before
    assert (len(world.api.minted), events_about(world.cluster, "older")) == (2, [])
    world.edit(tags=["tag:other"])
    assert world.config(1)["AuthKey"] == key(3)

    world.gatehouse.kill()
    for kind in ("Service", "Secret"):
        world.cluster.delete(world.path_of(kind))
    world.start()
    world.wait_for_event('the id of device "device-older-0.example.ts.net" was lost')
    world.delete()


def test_tailscales_failures_are_reported_and_retried(world):
    def fails_with(status, reason):
        world.api.failing = status
        wait_for(lambda: f"answered {status}" in world.reaches(reason)["message"], f"the {status} to be reported")

    world.api.failing = 401
    world.start()
    world.create("unlucky", ROUTER)
    for status in (401, 404, 429, 500):
        fails_with(status, "ConnectorCreationFailed")
    assert world.census() == [1, 0, 0] and events_about(world.cluster, "unlucky")
    world.api.failing, world.api.token = None, "second-token"
    world.reaches("ConnectorCreated")

    world.join()
    world.api.failing = 500
    world.cluster.delete(world.path)
    fails_with(500, "ConnectorCleanupFailed")
    assert world.census() == [1, 1, 0]
    # Someone else has removed the device meanwhile, so deleting it is a 404.
    world.api.devices.clear()
    world.api.failing = None
    wait_for(lambda: world.cluster.get(world.path) is None, "the Connector to go")
    assert world.census() == [0, 0, 0]


def test_no_key_is_minted_for_what_is_invalid_or_not_ours(world):
    world.start()
    world.create("invalid", {"subnetRouter": {"advertiseRoutes": ["10.0.0.1/24"]}})
    world.reaches("ConnectorInvalid")
    assert world.census() == [0, 0, 0]
    world.delete()

    world.make_class("greedy", {"statefulSet": {"pod": {"tolerations": [{"operator": "Sometimes"}]}}})
    world.create("refused", ROUTER | {"proxyClass": "greedy"})
    assert "Sometimes" in world.reaches("ConnectorCreationFailed")["message"]
    world.delete()

    world.create("elsewhere", ROUTER | {"tailnet": "other"})
    assert "spec.tailnet" in world.reaches("ConnectorCreationFailed")["message"]
    world.delete()

    theirs = world.create("theirs", ROUTER, finalizers=["tailscale.com/finalizer"])
    world.create("after", {"subnetRouter": {"advertiseRoutes": ["10.0.0.1/24"]}})
    world.reaches("ConnectorInvalid")
    world.delete()
    assert world.cluster.get(f"{CONNECTORS}/theirs") == theirs and world.api.minted == []
    world.cluster.delete(f"{CONNECTORS}/theirs")
    world.cluster.patch(f"{CONNECTORS}/theirs", {"metadata": {"finalizers": None}})


def test_kept_children_are_adopted_and_foreign_ones_are_left_alone(world):
    secret = {"metadata": {"name": "headscale"}, "stringData": {"authkey": "tskey-shared\n"}}
    world.cluster.create(COLLECTIONS["Secret"], secret)
    world.start("--auth-key-secret=headscale", "--oauth-client-id-file=", "--oauth-client-secret-file=", "--mode=*=off")
    world.create("kept", ROUTER, annotations={"gatehouse.internal/keep": "true"})
    world.reaches("ConnectorCreated")
    assert (world.config()["AuthKey"], world.api.minted) == ("tskey-shared", [])
    world.cluster.patch(f"{COLLECTIONS['Secret']}/headscale", {"stringData": {"authkey": "tskey-corrected"}})
    world.edit(exitNode=True)
    assert world.config()["AuthKey"] == "tskey-corrected"
    world.join()
    world.delete()
    assert world.census() == [1, 1, 1]

    uid = world.create("kept", ROUTER)["metadata"]["uid"]
    world.reaches("ConnectorCreated")
    assert world.children("StatefulSet")[0]["spec"]["selector"]["matchLabels"] == {"app": uid}
    assert "AuthKey" not in world.config()

    service = f"{COLLECTIONS['Service']}/{world.children('Service')[0]['metadata']['name']}"
    disowned = world.cluster.patch(service, {"metadata": {"labels": {"gatehouse.internal/origin": None}}})
    assert "left alone" in world.reaches("ConnectorCreationFailed")["message"]
    world.delete()
    assert (world.census(), world.cluster.get(service)) == ([1, 0, 0], disowned)


def test_dying_after_every_single_write_leaks_nothing_and_ends_the_same(world):
    def despite_deaths(reached):
        def restarted_if_dead():
            if world.gatehouse.popen.poll() is not None:
                world.start()
            return reached()

        wait_for(restarted_if_dead, "the next state", timeout=200)

    def is_created():
        return condition(world.cluster.get(world.path), "ConnectorReady").get("reason") == "ConnectorCreated"

    world.network.answered = lambda request: request.writes and world.gatehouse.popen.kill()
    world.start()
    world.create("fragile", ROUTER | {"replicas": 2, "hostnamePrefix": "fragile"})
    despite_deaths(is_created)
    assert (world.census(), len(world.api.minted)) == ([1, 2, 1], 2)
    assert [world.config(ordinal)["AuthKey"] for ordinal in range(2)] == [key(1), key(2)]

    world.join(1)
    world.make_class("fragile", {"metrics": {"enable": True}})
    world.cluster.patch(world.path, {"spec": {"replicas": 1, "proxyClass": "fragile"}})
    despite_deaths(is_created)
    assert (world.census(), world.api.devices) == ([2, 1, 1], set())

    world.join(0)
    world.cluster.delete(world.path)
    despite_deaths(lambda: world.cluster.get(world.path) is None)
    assert (world.census(), world.api.devices, world.api.keys, len(world.api.minted)) == ([0, 0, 0], set(), set(), 2)
    assert len(world.network.writes) >= 15
