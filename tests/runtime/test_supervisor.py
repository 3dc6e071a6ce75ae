import asyncio

from prometheus_client import CollectorRegistry

from webhook.runtime.supervisor import Supervisor


def test_a_job_that_keeps_dying_is_restarted_and_stops_no_other(monkeypatch):
    monkeypatch.setattr("webhook.runtime.supervisor.backoff", lambda *_, **__: 0)
    registry, runs, bystander_runs = CollectorRegistry(), [], []

    async def scenario():
        settled = asyncio.Event()

        async def dies():
            runs.append(None)
            if len(runs) > 20:
                settled.set()
                await asyncio.Event().wait()
            if len(runs) % 2:
                raise RuntimeError

        async def bystander():
            bystander_runs.append(None)
            await asyncio.Event().wait()

        supervising = asyncio.create_task(Supervisor(registry).run({"dies": dies, "bystander": bystander}))
        await asyncio.wait([supervising, asyncio.create_task(settled.wait())], return_when=asyncio.FIRST_COMPLETED)
        assert not supervising.done()

    asyncio.run(scenario())
    assert len(bystander_runs) == 1
    assert registry.get_sample_value("gatehouse_task_restarts_total", {"task": "dies"}) == 20
