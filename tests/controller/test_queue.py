import asyncio

import pytest
from prometheus_client import CollectorRegistry

from webhook.controller.queue import WorkQueue
from webhook.controller.supervisor import MAX_QUICK_DEATHS, JobKeepsDying, Supervisor
from webhook.core.model import Key
from webhook.kube.pacing import backoff

A, B, C = (Key("", name) for name in "abc")


def test_a_key_waits_once_is_never_worked_on_twice_at_a_time_and_misses_no_change():
    async def scenario():
        queue, started, release = WorkQueue(), asyncio.Queue(), asyncio.Semaphore(0)

        async def work(key):
            started.put_nowait(key)
            await release.acquire()

        for key in (A, A, B, C):
            queue.add(key)
        running = asyncio.create_task(queue.run(work, workers=2))
        order = [await started.get(), await started.get()]
        queue.add(A)
        queue.add(A)
        await asyncio.sleep(0)
        assert started.empty()
        for _ in range(4):
            release.release()
        order += [await started.get(), await started.get()]
        queue.add(B)
        order.append(await started.get())
        running.cancel()
        return order

    assert asyncio.run(scenario()) == [A, B, C, A, B]


def test_each_key_backs_off_by_itself_until_it_succeeds(monkeypatch):
    queue, delays = WorkQueue(), []
    monkeypatch.setattr(queue, "add_after", lambda _, seconds: delays.append(seconds))
    for key in (A, A, A, B):
        queue.retry(key)
    queue.succeeded(A)
    queue.retry(A)
    queue.retry(C, at_least=30)
    assert delays == pytest.approx([0.2, 0.4, 0.8, 0.2, 0.2, 30], rel=0.25)
    assert backoff(10**6, first=0.2, longest=300) <= 300


def test_a_job_that_dies_is_restarted_and_one_that_keeps_dying_ends_everything():
    registry, runs, bystander_stopped = CollectorRegistry(), [], []

    async def dies():
        runs.append(None)
        if len(runs) % 2:
            raise RuntimeError

    async def bystander():
        try:
            await asyncio.Event().wait()
        finally:
            bystander_stopped.append(len(runs))

    with pytest.raises(ExceptionGroup) as raised:
        asyncio.run(Supervisor(registry).run({"dies": dies, "bystander": bystander}))
    assert raised.group_contains(JobKeepsDying) and bystander_stopped == [MAX_QUICK_DEATHS]
    assert registry.get_sample_value("gatehouse_task_restarts_total", {"task": "dies"}) == MAX_QUICK_DEATHS - 1
