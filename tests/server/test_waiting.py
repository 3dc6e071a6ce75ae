"""How long a request may wait. Every limit but the one under test is set to an hour, so only that one can end it."""

import asyncio
import json
import time

import pytest

from tests.support.apps import App
from tests.support.objects import resource
from tests.support.reviews import review
from webhook.isolation.limits import MAX_BYTES_IN_PLACE
from webhook.server.admission import NO_TURN, patience
from webhook.server.limits import TURN_SECONDS

HOUR = 3600
START = json.dumps(review(resource())).encode().ljust(MAX_BYTES_IN_PLACE + 1)


@pytest.fixture(autouse=True)
def long_limits(monkeypatch):
    monkeypatch.setattr("webhook.server.admission.TURN_SECONDS", HOUR)
    monkeypatch.setattr("webhook.server.live.LIVE_READ_SECONDS", HOUR)


@pytest.fixture
def one_turn_only(monkeypatch):
    """The first piece of a large body earns the event loop a rest of days."""
    monkeypatch.setattr("webhook.server.routes._SECONDS_PER_BYTE", 1)


async def in_two_pieces():
    yield START
    yield b" "


async def stalling():
    yield START
    await asyncio.Event().wait()


async def trickling():
    yield START
    while True:
        await asyncio.sleep(0)
        yield b""


def statuses(path, *bodies):
    async def send():
        async with App().client() as client, asyncio.timeout(20):
            return [(await client.post(path, content=body)).json()["response"]["status"] for body in bodies]

    return asyncio.run(send())


@pytest.mark.parametrize("body", [stalling, trickling])
def test_a_large_body_that_arrives_slowly_is_not_read_past_the_calls_timeout(body):
    [status] = statuses("/validate?timeout=200ms", body())
    assert status["code"] == 503


def test_a_large_body_does_not_wait_for_a_turn_past_the_calls_timeout(one_turn_only):
    [status] = statuses("/validate?timeout=200ms", in_two_pieces())
    assert status["code"] == 503


def test_a_large_body_that_finds_no_room_is_not_discarded_past_the_calls_timeout(monkeypatch):
    monkeypatch.setattr("webhook.server.held.MAX_HELD_BYTES", 0)
    [status] = statuses("/validate?timeout=200ms", stalling())
    assert status["code"] == 503 and "are under way" in status["message"]


def test_patience_varies_around_the_limit_and_ends_with_the_call(monkeypatch):
    monkeypatch.setattr("webhook.server.admission.TURN_SECONDS", TURN_SECONDS)
    drawn = [patience(time.monotonic() + HOUR) / TURN_SECONDS for _ in range(1000)]
    assert 0.75 <= min(drawn) < 0.9 and 1.1 < max(drawn) <= 1.25
    assert patience(time.monotonic()) <= 0


def test_patience_leaves_a_good_part_of_a_calls_time_for_the_work():
    assert max(patience(time.monotonic() + 1) for _ in range(1000)) <= 0.625


def test_large_and_small_requests_are_shed_when_the_patience_drawn_for_them_ends(monkeypatch, one_turn_only):
    monkeypatch.setattr("random.uniform", lambda *_: 0)
    shed = statuses("/validate", in_two_pieces(), START.rstrip())
    assert [each["message"] for each in shed] == [f"{NO_TURN}; try again"] * 2
