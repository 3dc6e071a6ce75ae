import asyncio

import pytest
from prometheus_client import CollectorRegistry

from webhook.runtime.supervisor import MAX_QUICK_DEATHS, JobKeepsDying, Supervisor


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
