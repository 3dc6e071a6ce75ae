"""Any rule, however costly, is contained. These rules are the test's own, and do what the object tells them to."""

import asyncio
import os
import sys
import time

import pytest

from tests.support.apps import App
from tests.support.objects import namespace
from tests.support.reviews import call, review
from tools.processes import wait_for
from webhook.engine.engine import Engine
from webhook.engine.model import Edit, Finding, Resource
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.rule import Hook, Rule, RuleSet
from webhook.isolation.limits import CPU_SECONDS_IN_PLACE, HEAVY_SECONDS, MAX_BYTES_IN_PLACE

WIDGET = Resource("example.com", "v1", "Widget", "widgets")
LARGE = "x" * MAX_BYTES_IN_PLACE


def obey(change, facts):
    spec = change.new["spec"]
    until = time.process_time() + spec.get("burn", 0)
    while time.process_time() < until:
        pass
    bytes(spec.get("allocate", 0))
    if "gate" in spec:
        wait_for(lambda: os.path.exists(spec["gate"]), "the test to open the gate")  # noqa: PTH110
    if spec.get("crash"):
        raise KeyError
    if spec.get("inherit"):
        yield Edit(("spec", "home"), facts.require(NAMESPACES, change.namespace).name, "a test")
    yield Finding((), None, f"judged in {os.getpid()}", "nothing", advisory=True)


def app(*modes, read=None):
    rule = Rule(id="a.obey", summary="", description="", resources=[WIDGET], needs=(NAMESPACES,), default=obey)
    hook = Hook(name="a", resources=[WIDGET], fail_open=True)
    return App(engine=Engine([RuleSet(name="a", title="", hooks=(hook,), rules=(rule,))], modes), read=read)


def widget(**spec):
    return {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": spec}


def judged_here(response):
    [warning] = response["warnings"]
    return f"judged in {os.getpid()};" in warning


@pytest.mark.parametrize(
    ("spec", "here"), [({}, True), ({"burn": 3 * CPU_SECONDS_IN_PLACE}, False), ({"padding": LARGE}, False)]
)
def test_what_is_slow_or_large_is_judged_in_a_child_and_counted_like_the_rest(spec, here):
    served = app()
    response = call(served, "/mutate", widget(**spec))
    assert (response["allowed"], judged_here(response)) == (True, here)
    assert served.registry.get_sample_value("gatehouse_findings_total", {"rule": "a.obey", "action": "warn"}) == 1
    assert served.registry.get_sample_value("gatehouse_isolated_requests_total") == (not here)


def test_a_child_can_ask_for_a_live_read_and_report_a_crash():
    async def read(_source, name):
        return namespace(name)

    served = app(read=read)
    assert "patch" in call(served, "/mutate", widget(padding=LARGE, inherit=True), namespace="shop")
    assert (
        "the rule failed with KeyError"
        in call(served, "/mutate", widget(padding=LARGE, crash=True))["status"]["message"]
    )
    assert served.registry.get_sample_value("gatehouse_rule_crashes_total", {"rule": "a.obey"}) == 1


@pytest.mark.parametrize(
    ("spec", "limit"),
    [
        ({"burn": 1000}, "more than 0.2 s of CPU time"),
        pytest.param(
            {"padding": LARGE, "allocate": 1 << 30},
            "more than 192 MiB of memory",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a child's memory"),
        ),
    ],
)
def test_past_a_limit_the_object_is_denied_in_every_mode_and_the_limit_is_named(monkeypatch, spec, limit):
    # Far below the call's timeout, which would otherwise come first on a busy machine.
    monkeypatch.setattr("webhook.isolation.child.CHILD_CPU_SECONDS", 0.2)
    assert call(app("*=warn"), "/mutate", widget(**spec))["status"] == {
        "code": 403,
        "reason": "Forbidden",
        "message": f"[too-costly] judging this object takes {limit}; make it smaller, or split it into several",
    }


def test_a_child_that_outlasts_the_callers_timeout_is_ended_and_a_retry_is_asked_for(tmp_path):
    status = call(app(), "/mutate?timeout=200ms", widget(padding=LARGE, gate=str(tmp_path / "never")))["status"]
    assert status["code"] == 503 and "within the call's timeout" in status["message"]


async def post(client, tenant, user="flux", **spec):
    # In the API server's order, with the namespace and the user before the object.
    request = {"uid": "the-uid", "namespace": tenant, "userInfo": {"username": user}, "object": widget(**spec)}
    return (await client.post("/mutate", json=review(None) | {"request": request})).json()["response"]


def test_a_tenant_that_floods_holds_up_only_itself_and_is_shed(tmp_path):
    async def scenario():
        async with app().client() as client:
            stuck = {"padding": LARGE, "gate": str(tmp_path / "open")}
            flood = [asyncio.create_task(post(client, "noisy", f"user-{number}", **stuck)) for number in range(6)]
            others = [await post(client, "noisy"), await post(client, "quiet")]
            others.append(await post(client, "quiet", padding=LARGE))
            shed = await asyncio.gather(*flood[1:])
            (tmp_path / "open").touch()
            await flood[0]
            return shed, others

    shed, served = asyncio.run(scenario())
    assert all(each["status"]["code"] == 503 and "more than its share" in each["status"]["message"] for each in shed)
    assert all(response["allowed"] for response in served)


def test_tenants_that_have_been_heavy_leave_a_child_free_for_the_others(tmp_path):
    async def scenario():
        async with app().client() as client:
            tenants = ("noisy-1", "noisy-2")
            await asyncio.gather(*(post(client, each, each, burn=3 * HEAVY_SECONDS) for each in tenants))
            stuck = {"padding": LARGE, "gate": str(tmp_path / "open")}
            flood = asyncio.gather(*(post(client, each, each, **stuck) for each in tenants))
            await asyncio.sleep(0)
            answer = await post(client, "quiet", padding=LARGE)
            (tmp_path / "open").touch()
            await flood
            return answer

    assert asyncio.run(scenario())["allowed"]


def test_a_later_call_of_another_team_is_answered_before_most_of_a_flood_of_small_objects():
    async def scenario():
        async with app().client() as client:
            flood = [asyncio.create_task(post(client, "noisy", burn=CPU_SECONDS_IN_PLACE / 3)) for _ in range(100)]
            await asyncio.wait(flood, return_when=asyncio.FIRST_COMPLETED)
            answer = await post(client, "quiet")
            answered = sum(task.done() for task in flood)
            await asyncio.gather(*flood)
            return answer, answered

    answer, answered = asyncio.run(scenario())
    assert answer["allowed"] and answered < 50
