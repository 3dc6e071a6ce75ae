"""Bad input and bad callers, against a real server."""

import contextlib
import json
import socket
import struct
from http.client import HTTPResponse

import pytest

from tests.support.objects import PROJECT, resource
from tests.support.paths import ROOT
from tests.support.reviews import admit, review
from tools.processes import wait_for
from tools.replica import Replica
from webhook.server.limits import MAX_BODY_BYTES, MIB
from webhook.syntax.nesting import MAX_DEPTH


@pytest.fixture(scope="module")
def gatehouse(tmp_path_factory):
    with Replica(tmp_path_factory.mktemp("limits"), "--facts", ROOT / "examples/cluster") as replica:
        yield replica


@pytest.fixture
def client(gatehouse):
    with gatehouse.client() as client:
        yield client


def connect(gatehouse):
    plain = socket.create_connection(("127.0.0.1", gatehouse.port), timeout=60)
    return gatehouse.tls_context().wrap_socket(plain, server_hostname="localhost")


def head(length):
    return b"POST /mutate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


def was_closed(connection):
    with contextlib.suppress(ConnectionError):
        return connection.recv(1) == b""
    return True


def with_spec(text, **fields):
    return json.dumps(review(resource(spec={"x": "X"})) | fields).replace('"X"', text).encode()


def test_a_body_at_the_limit_is_served(client):
    body = with_spec('"' + "\\u003c" * 5_000_000 + '"').ljust(MAX_BODY_BYTES)
    assert client.post("/mutate", content=body).json()["response"]["allowed"]


def test_a_larger_one_is_refused_on_its_headers_alone(gatehouse):
    with connect(gatehouse) as connection:
        connection.sendall(head(MAX_BODY_BYTES + 1))
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")


def test_the_rest_of_a_refused_body_is_discarded_although_another_sender_stalls(gatehouse):
    body = with_spec("1")
    with connect(gatehouse) as stalled, connect(gatehouse) as going_on:
        for connection in (stalled, going_on):
            connection.sendall(head(MAX_BODY_BYTES + 1))
            refusal = HTTPResponse(connection)
            refusal.begin()
            assert refusal.status == 413 and refusal.read()
            connection.sendall(bytes(MIB))
        going_on.sendall(bytes(MAX_BODY_BYTES + 1 - MIB) + head(len(body)) + body)
        assert going_on.recv(1000).startswith(b"HTTP/1.1 200 ")


def test_a_first_request_whose_address_cannot_be_read_is_refused(gatehouse):
    with connect(gatehouse) as connection:
        connection.sendall(b"POST http://localhost:99999/mutate HTTP/1.1\r\nContent-Length: 5\r\n\r\n")
        assert connection.recv(1000).startswith(b"HTTP/1.1 400 ")
        while not was_closed(connection):
            pass
    assert "AttributeError" not in gatehouse.log.read_text()


def test_a_larger_one_is_refused_when_it_states_no_length(client):
    assert client.post("/mutate", content=(b" " * MIB for _ in range(33))).status_code == 413
    assert admit(client, resource()).allowed


@pytest.mark.parametrize(
    ("depth", "allowed"), [(MAX_DEPTH - 2, True), (MAX_DEPTH - 1, False), (1500, False), (10**6, False)]
)
@pytest.mark.parametrize("version", ["admission.k8s.io/v1", "admission.k8s.io/v1beta1"])
def test_nesting_past_the_limit_gets_a_denial_with_the_uid(client, depth, allowed, version):
    answer = client.post("/validate", content=with_spec("[" * depth + "1" + "]" * depth, apiVersion=version)).json()
    assert (answer["apiVersion"], answer["response"]["uid"], answer["response"]["allowed"]) == (
        version,
        "the-uid",
        allowed,
    )


def test_the_uid_is_found_behind_a_deep_object_with_decoys(client):
    obj = '{"metadata": {"uid": "decoy", "name": "\\"}]{\\\\"}, "spec": ' + '{"a":' * 5000 + "1" + "}" * 5001
    body = (
        '{"kind": "AdmissionReview", "request": {"object": '
        + obj
        + ', "uid": "real"}, "apiVersion": "admission.k8s.io/v1"}'
    )
    assert client.post("/validate", content=body).json()["response"]["uid"] == "real"


def test_millions_of_tiny_values_are_denied_before_they_are_decoded(client):
    response = client.post("/validate", content=with_spec("[" + "[]," * 5_000_000 + "1]")).json()["response"]
    assert "more than 4,000,000 values" in response["status"]["message"]


def large_review(namespace, user, size):
    request = {"uid": "the-uid", "namespace": namespace, "userInfo": {"username": user}, "object": resource()}
    return json.dumps(review(None) | {"request": request}).encode().ljust(size)


@pytest.mark.parametrize(
    ("stalled", "shed", "served", "limit"),
    [
        ([("a", "x")], ("a", "y"), ("shop", "x"), "32 MiB of this namespace's requests"),
        ([("a", "x"), ("b", "x")], ("c", "x"), ("shop", "y"), "64 MiB of this user's requests"),
        ([("a", "x"), ("b", "y"), ("c", "z")], ("d", "w"), None, "96 MiB of requests"),
    ],
)
def test_held_bodies_are_capped_for_each_tenant_and_let_go(gatehouse, client, stalled, shed, served, limit):
    def status_of(namespace, user):
        # Inside a review, since after an HTTP error a hook that fails open would admit the object.
        return client.post("/validate", content=large_review(namespace, user, MIB)).json()["response"].get("status")

    with contextlib.ExitStack() as stack:
        for namespace, user in stalled:
            # The sockets hold less than this, so it has been accepted when the call returns.
            start = head(MAX_BODY_BYTES) + large_review(namespace, user, MAX_BODY_BYTES - MIB)
            stack.enter_context(connect(gatehouse)).sendall(start)
        status = status_of(*shed)
        assert (status["code"], status["message"]) == (503, f"more than {limit} are under way; try again")
        assert not served or status_of(*served) is None
        assert admit(client, resource()).object["metadata"]["annotations"][PROJECT] == "acme-shop-prod"

    for tenant in stalled:
        wait_for(lambda tenant=tenant: (status_of(*tenant) or {}).get("code") != 503, "the bodies to be let go")


def test_stalled_requests_are_dropped_and_an_idle_connection_is_not(gatehouse):
    body = with_spec("1")
    with contextlib.ExitStack() as stack:
        idle, *stalled = (stack.enter_context(connect(gatehouse)) for _ in range(4))
        idle.sendall(head(len(body)) + body)
        answer = b""
        while not answer.endswith(b"}}"):
            answer += idle.recv(65536)
        for connection, start in zip(stalled, [b"\r\n", b"POST /mutate HTTP/1.1\r\nHo", head(100) + b"{"], strict=True):
            connection.sendall(start)
        assert all(map(was_closed, stalled))
        idle.sendall(head(len(body)) + body)
        assert idle.recv(1000).startswith(b"HTTP/1.1 200")


def test_pipelined_requests_are_all_answered(gatehouse):
    body = with_spec("1")
    with connect(gatehouse) as connection:
        connection.sendall((head(len(body)) + body) * 3)
        answers = b""
        while answers.count(b"HTTP/1.1 200") < 3:
            answers += connection.recv(65536) or pytest.fail("the connection was closed")


@pytest.mark.parametrize("moment", ["when idle", "within a body", "with requests queued"])
def test_a_connection_that_was_reset_leaves_no_memory_behind(gatehouse, moment):
    large, small = (head(len(body)) + body for body in (with_spec(f'"{"x" * 200_000}"'), with_spec("1")))
    last = {"when idle": b"", "within a body": large[:-1], "with requests queued": small * 5}[moment]

    def after_resets(count):
        for _ in range(count):
            with connect(gatehouse) as connection:
                connection.sendall(large)
                assert connection.recv(12) == b"HTTP/1.1 200"
                connection.sendall(last)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return gatehouse.resident_mib

    before = after_resets(20)
    assert after_resets(200) < before + 10


def test_durations_are_a_cumulative_histogram(gatehouse, client):
    client.post("/validate", json=review(resource()))
    name = "gatehouse_admission_duration_seconds"
    buckets = [gatehouse.metric(f"{name}_bucket", route="validate", le=le) for le in ("0.0001", "0.1", "5.0", "+Inf")]
    assert buckets == sorted(buckets) and buckets[2] > 0 and gatehouse.metric(f"{name}_sum", route="validate") > 0
    calls = gatehouse.metric("gatehouse_admission_requests_total", route="validate")
    assert buckets[3] == gatehouse.metric(f"{name}_count", route="validate") == calls


def test_endless_headers_are_cut_off(gatehouse):
    with connect(gatehouse) as connection, pytest.raises(OSError):
        connection.sendall(b"POST /mutate HTTP/1.1\r\nX-Endless: ")
        for _ in range(64):
            connection.sendall(b"a" * MIB)


def test_a_denial_is_logged_as_json_with_its_uid_and_without_the_objects_values(gatehouse, client):
    obj = resource(annotations={"cnrm.cloud.google.com/deletion-policy": "private-value"}, name='a\n{"forged": 1}')
    client.post("/validate", json=review(obj, uid="logged-uid"))
    records = [json.loads(line) for line in gatehouse.log.read_text().splitlines()]
    [record] = [record for record in records if record.get("uid") == "logged-uid"]
    assert (record["msg"], record["rules"]) == ("denied", ["kcc.annotation-value"])
    assert "private-value" not in gatehouse.log.read_text()
    assert not [record for record in records if record["level"] == "error"]
