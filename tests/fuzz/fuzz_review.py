"""Fuzzes the way from a request's body to its answer, with atheris. It takes libFuzzer's flags."""

import base64
import json
import sys

import atheris

with atheris.instrument_imports(include=["webhook"]):
    import jsonpatch

    from tests.support.objects import ALLOWED, KCC, PROJECT, external_secret, namespace, resource, tailscale, token
    from tests.support.reviews import review
    from webhook.engine.rule import CHECKS, Stage
    from webhook.engine.settings import Settings
    from webhook.engine.world import StoredWorld
    from webhook.runtime.engines import build_engine
    from webhook.server.decision import decide

SHOP = namespace("shop", {PROJECT: "shop-prod", ALLOWED: "shop-*, a-[0-9]"})
POD = {"labels": {"a/b": "c"}, "tailscaleContainer": {"image": "a.b/c:1", "env": [{"name": "TS_A"}]}}
OBJECTS = [
    SHOP,
    resource(annotations={KCC + "reconcile-interval-in-seconds": "5", KCC + "deletion-policy": "none"}),
    resource("RedisCluster", spec={"projectRef": {"external": "projects/shop-a"}, "location": "a"}),
    resource("IAMPolicy", spec={"resourceRef": {"kind": "Project", "external": "shop-a"}}),
    tailscale(
        "ProxyClass", "a", {"statefulSet": {"pod": POD}, "staticEndpoints": {"nodePort": {"ports": [{"port": 1}]}}}
    ),
    tailscale("Connector", "a", {"subnetRouter": {"advertiseRoutes": ["10.0.0.0/8", "fd7a:115c:a1e0:b1a::/96"]}}),
    external_secret("a", "shop", refreshInterval="1h1.5m", dataFrom=[{"find": {"name": {"regexp": "a+"}}}]),
    token("a", "shop", roles=["Bot"], bot_name="a", join_method="github", github={"allow": [{"sub": "a"}]}),
]
BODIES = [json.dumps(review(obj, old)).encode() for obj in OBJECTS for old in (None, obj)]
BODIES.append(BODIES[2].replace(b'"kind": "PubSubTopic"', b'"x": ' + b"[" * 2000 + b"]" * 2000))

ENGINE = build_engine(Settings())
FACTS = StoredWorld.of(ENGINE.sources, [SHOP], complete=True)


def body_from(data):
    """Splices the input into a good review, since random bytes seldom get past the decoder."""
    if len(data) < 4 or data[0] >= 240:
        return data[1:]
    body = BODIES[data[0] % len(BODIES)]
    start = int.from_bytes(data[1:3]) % len(body)
    return body[:start] + data[4:] + body[start + data[3] % 32 :]


def one_input(data):
    body = body_from(data)
    for stages in (frozenset({Stage.DEFAULT, Stage.EARLY_CHECK}), CHECKS):
        answer = decide(ENGINE, stages, body, FACTS)
        decoded = json.loads(answer.body)
        if answer.status == 400:
            assert decoded["detail"].isprintable()
            continue
        response = decoded["response"]
        message = response.get("status", {}).get("message", "")
        assert response["uid"] and "the rule failed" not in str(response)
        assert all(line.isprintable() for line in [*message.split("\n"), *response.get("warnings", [])])
        if "patch" in response:
            # The fields that the server does not read may hold anything.
            sent = json.loads(body.decode(errors="replace"))["request"]["object"]
            jsonpatch.apply_patch(sent, json.loads(base64.b64decode(response["patch"])))


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
