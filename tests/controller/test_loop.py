import asyncio
from unittest import mock

import pytest

from webhook.controller.loop import Loop, Result
from webhook.engine.model import Key
from webhook.kube.pacing import backoff

A, B, C = (Key("", name) for name in "abc")


def test_a_key_waits_once_is_never_worked_on_twice_at_a_time_and_misses_no_change():
    async def scenario():
        started, release = asyncio.Queue(), asyncio.Semaphore(0)

        async def work(key):
            started.put_nowait(key)
            await release.acquire()
            return Result()

        loop = Loop(work)
        for key in (A, A, B, C):
            loop.wake(key)
        running = asyncio.create_task(loop.run(workers=2))
        order = [await started.get(), await started.get()]
        loop.wake(A)
        loop.wake(A)
        await asyncio.sleep(0)
        assert started.empty()
        for _ in range(4):
            release.release()
        order += [await started.get(), await started.get()]
        loop.wake(B)
        order.append(await started.get())
        running.cancel()
        return order

    assert asyncio.run(scenario()) == [A, B, C, A, B]


def delays_after(*turns):
    """The timer that the loop sets after each turn, which is a key and the result of reconciling it."""

    async def scenario():
        results, done, delays = iter(result for _, result in turns), asyncio.Queue(), []

        async def reconcile(key):
            done.put_nowait(key)
            return next(results)

        events, loop = asyncio.get_running_loop(), Loop(reconcile)
        running = asyncio.create_task(loop.run(workers=1))
        with mock.patch.object(events, "call_later") as call_later:
            for key, _ in turns:
                call_later.reset_mock()
                loop.wake(key)
                await done.get()
                delays.append(call_later.call_args and call_later.call_args.args[0])
        running.cancel()
        return delays

    return asyncio.run(scenario())


def test_each_key_backs_off_by_itself_until_it_succeeds():
    failed = Result(failed=True)
    delays = delays_after((A, failed), (A, failed), (A, failed), (B, failed), (A, Result()), (A, failed))
    assert delays.pop(4) is None
    assert delays == pytest.approx([0.2, 0.4, 0.8, 0.2, 0.2], rel=0.25)
    assert backoff(10**6, first=0.2, longest=300) <= 300


def test_a_failure_waits_as_long_as_it_is_told_up_to_a_limit_and_a_success_without_one():
    assert delays_after((A, Result(30, True)), (B, Result(10**6, True)), (C, Result(3600))) == [30, 300, 3600]


def test_a_key_comes_again_after_the_time_that_it_asked_for():
    async def scenario():
        turns = asyncio.Queue()

        async def reconcile(key):
            turns.put_nowait(key)
            return Result(again_after=0.001)

        loop = Loop(reconcile)
        loop.wake(A)
        running = asyncio.create_task(loop.run(workers=1))
        seen = [await turns.get() for _ in range(3)]
        running.cancel()
        return seen, loop.is_failing(A)

    assert asyncio.run(scenario()) == ([A, A, A], False)
