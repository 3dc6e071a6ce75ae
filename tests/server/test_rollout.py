"""What admission does for a rollout: exceptions, the log of what `warn` let through, and the record of defaults."""

import copy
import json
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from tests.support.apps import App
from tests.support.objects import KCC, POLICY, PROJECT, namespace, resource
from tests.support.reviews import admit, call
from webhook.engine.provenance import ANNOTATION
from webhook.runtime.mode_exceptions import read_exceptions
from webhook.server import admission
from webhook.server.throttle import MAX_PER_CAUSE, MAX_PER_WINDOW, WINDOW_SECONDS, Throttle

SHOP = namespace("shop", {PROJECT: "shop-prod-1"})
BROKEN = resource(annotations={f"{KCC}deletion-policy": "keep"})


def excusing(**scope):
    entry = {"rules": ["kcc.annotation-value"], "mode": "warn", "reason": "old chart", **scope}
    return read_exceptions([entry], Path("gatehouse.yaml"))


@pytest.fixture
def logs(monkeypatch):
    # An earlier test may have cached the module's logger, with another level.
    monkeypatch.setattr(admission, "log", admission.structlog.get_logger())
    with capture_logs() as records:
        yield lambda: [each for each in records if each["log_level"] == "info"]


def test_a_selector_reads_a_namespace_that_is_not_cached_only_for_a_finding():
    reads = []

    async def read(_, name):
        reads.append(name)
        return {"metadata": {"name": name, "labels": {"tier": "old"}}}

    app = App(read=read, exceptions=excusing(**{"namespace-selector": "tier=old"}))
    assert call(app, "/validate", resource(spec={"a": 1}), resource())["allowed"] and reads == []
    assert "old chart" in call(app, "/validate", BROKEN)["warnings"][0] and reads == ["shop"]


def test_an_exception_for_files_or_a_namespace_that_is_gone_excuses_nothing():
    for scope in ({"paths": ["*"]}, {"namespace-selector": "!tier"}):
        response = call(App(exceptions=excusing(**scope)), "/validate", BROKEN)
        assert not response["allowed"] and "warnings" not in response


@pytest.mark.parametrize("settings", [{"modes": ["*=warn"]}, {"exceptions": excusing()}])
def test_what_warn_lets_through_is_logged_with_its_user(logs, settings):
    app = App([SHOP], **settings)
    hinted = resource(annotations={f"{KCC}deletion-polcy": "abandon"})
    assert call(app, "/validate", hinted)["warnings"] and not logs()
    for user in [*["flux"] * 20, "alice"]:
        assert call(app, "/validate", BROKEN, userInfo={"username": user})["allowed"]
    assert [(each["user"], each["skipped"]) for each in logs()] == [("flux", 0)] * MAX_PER_CAUSE + [("alice", 15)]
    assert logs()[0].items() >= {"event": "would have denied", "namespace": "shop", "name": "sample"}.items()
    assert logs()[0]["rules"] == ["kcc.annotation-value"]


def test_many_writers_together_are_bounded_too():
    now = 0
    throttle = Throttle(lambda: now)
    assert sum(throttle.admit(writer) is not None for writer in range(1000)) == MAX_PER_WINDOW
    now += WINDOW_SECONDS
    assert throttle.admit(0) == 1000 - MAX_PER_WINDOW


def sources(obj):
    record = json.loads(obj["metadata"]["annotations"][ANNOTATION])
    return {each["path"][-1]: each["from"] for each in record["defaults"]}


@pytest.fixture(scope="module")
def recording():
    return App([SHOP], record_provenance=True)


def test_defaults_are_recorded_only_on_request_and_a_second_call_changes_nothing(recording):
    assert ANNOTATION not in admit(App([SHOP]), resource()).object["metadata"]["annotations"]
    created = admit(recording, resource())
    assert sources(created.object)[PROJECT] == "namespace annotation project-id" and POLICY in sources(created.object)
    assert not created.warnings and "patch" not in call(recording, "/mutate", created.object)
    assert "patch" not in call(recording, "/mutate", resource(annotations={PROJECT: "own-project", POLICY: "none"}))


def test_the_record_survives_a_replace_after_the_namespace_has_changed(recording):
    stored = admit(recording, resource()).object
    moved = App([namespace("shop", {PROJECT: "elsewhere-1"})], record_provenance=True)
    assert admit(moved, resource(), stored).object == stored
    assert "patch" not in call(moved, "/mutate", stored, stored)


def test_an_object_from_before_the_setting_gets_no_record(recording):
    stored = admit(App([SHOP]), resource()).object
    assert admit(recording, resource(), stored).object == stored


def test_an_entry_goes_when_its_field_is_changed(recording):
    stored = admit(recording, resource()).object
    changed = copy.deepcopy(stored)
    changed["metadata"]["annotations"][POLICY] = "resource"
    assert list(sources(admit(recording, changed, stored).object)) == [PROJECT]


def test_an_author_can_neither_make_up_nor_change_a_record(recording):
    stored = admit(recording, resource()).object
    forged = json.loads(json.dumps(stored).replace("shop-prod-1", "bank-prod-1"))
    assert list(sources(admit(recording, forged).object)) == [POLICY]
    nested = [{"path": ["metadata"], "value": {}, "from": ""}, {"path": [], "value": 1, "from": ""}]
    for junk in ("", "{", "[" * 5000, json.dumps({"version": 1, "defaults": nested})):
        edited = copy.deepcopy(stored)
        edited["metadata"]["annotations"][ANNOTATION] = junk
        assert admit(recording, edited, stored).object == stored
        assert admit(recording, resource(annotations={ANNOTATION: junk})).object == stored
