import asyncio
from unittest import mock

import pytest

from webhook.controller import loop as loop_module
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


def keys(namespace, count, prefix=""):
    return [Key(namespace, f"{prefix}{number}") for number in range(count)]


def test_tenants_take_turns_and_a_lone_one_has_every_worker():
    async def scenario():
        order, running, most = [], set(), 0

        async def work(key):
            nonlocal most
            order.append(key)
            running.add(key)
            await asyncio.sleep(0)
            most = max(most, len(running)) if len(order) > 100 else 0
            running.remove(key)
            return Result()

        loop = Loop(work)
        for key in (*keys("flood", 3000), *keys("quiet", 2)):
            loop.wake(key)
        task = asyncio.create_task(loop.run(workers=4))
        while len(order) < 3002 or running:
            await asyncio.sleep(0)
        task.cancel()
        return order, most

    order, most = asyncio.run(scenario())
    assert [key.namespace for key in order[:5]] == ["flood", "quiet", "flood", "quiet", "flood"]
    assert (len(order), most) == (3002, 4)


def stuck_beside(stuck, wanted, upstream_of=lambda key: None):
    """The keys of `stuck` that had begun their endless turn when all that is `wanted` was done."""

    async def scenario():
        begun, done, all_busy = [], asyncio.Queue(), asyncio.Event()

        async def work(key):
            if not loop.waits_for(key, upstream_of(key)):
                return Result()
            if key in wanted:
                done.put_nowait(key)
                return Result()
            begun.append(key)
            if len(begun) == 4:
                all_busy.set()
            return await asyncio.Future()

        loop = Loop(work)
        for key in stuck:
            loop.wake(key)
        task = asyncio.create_task(loop.run(workers=4))
        async with asyncio.timeout(30):
            await all_busy.wait()
            for key in wanted:
                loop.wake(key)
            assert {await done.get() for _ in wanted} == set(wanted)
        task.cancel()
        return begun

    with mock.patch.object(loop_module, "SLOW_SECONDS", 0.005):
        return asyncio.run(scenario())


def test_a_tenant_whose_keys_never_end_holds_up_no_other_and_gets_no_spare_worker():
    assert stuck_beside(keys("slow", 1000), keys("quiet", 20)) == keys("slow", 4)


def test_many_such_tenants_get_one_worker_each():
    begun = stuck_beside([key for number in range(40) for key in keys(f"slow-{number}", 5)], keys("quiet", 20))
    assert len(begun) == len({key.namespace for key in begun}) == 40


def test_dead_upstreams_hold_up_no_other_of_the_same_tenant():
    stuck = [key for number in range(40) for key in keys("shop", 5, f"dead-{number}/")]
    begun = stuck_beside(stuck, keys("shop", 20, "sound/"), lambda key: key.name.partition("/")[0])
    assert len(begun) <= 40 + 4


def test_a_dead_upstream_that_many_tenants_share_takes_few_workers():
    stuck = [Key(f"team-{number}", "dead") for number in range(400)]
    assert len(stuck_beside(stuck, [Key("team-0", "sound")], lambda key: key.name)) == 8


def test_spare_workers_are_bounded():
    async def scenario():
        begun = asyncio.Queue()

        async def work(key):
            begun.put_nowait(key)
            return await asyncio.Future()

        loop = Loop(work)
        for number in range(1000):
            loop.wake(Key(f"team-{number}", "a"))
        task = asyncio.create_task(loop.run(workers=4))
        for _ in range(4 + loop_module.MAX_SPARE_WORKERS):
            await begun.get()
        loop.wake(Key("late", "a"))
        for _ in range(10):
            await asyncio.sleep(0)
        task.cancel()
        return begun.qsize()

    with mock.patch.object(loop_module, "SLOW_SECONDS", 0):
        assert asyncio.run(scenario()) == 0
