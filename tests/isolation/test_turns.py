"""Who goes first when work has to wait. How long anyone waits is measured in benchmarks/floods.py."""

import asyncio
import time

import pytest

from webhook.isolation.turns import Tenant, Turns

FLOODS = {
    "one user in one namespace": lambda _: Tenant("noisy", "flux"),
    "many users in one namespace": lambda number: Tenant("noisy", f"user-{number}"),
    "one user in many namespaces": lambda number: Tenant(f"noisy-{number}", "mallory"),
}


@pytest.mark.parametrize("flood", FLOODS)
@pytest.mark.parametrize(("pieces", "seconds"), [(20, 0.005), (200, 0.0005)])
def test_a_tenant_that_comes_later_goes_before_a_flood(flood, pieces, seconds):
    async def scenario():
        turns, done, under_way = Turns(), [], asyncio.Event()

        def noisy():
            time.sleep(seconds)
            done.append("noisy")
            if len(done) == pieces // 5:
                under_way.set()

        flooding = asyncio.gather(*(turns.run(FLOODS[flood](number), noisy) for number in range(pieces)))
        await under_way.wait()
        arrived = len(done)
        await turns.run(Tenant("quiet", "flux"), lambda: done.append("quiet"))
        await flooding
        return arrived, done

    arrived, done = asyncio.run(scenario())
    assert arrived < pieces and done.index("quiet") == arrived and len(done) == pieces + 1


def test_work_that_is_given_up_on_never_runs_and_an_error_reaches_its_own_caller():
    async def scenario():
        turns, tenant, ran = Turns(), Tenant("shop", "flux"), []
        await turns.run(tenant, lambda: None, entails=0.05)
        given_up = asyncio.create_task(turns.run(tenant, lambda: ran.append("given up")))
        failing = asyncio.create_task(turns.run(tenant, lambda: 1 / 0))
        await asyncio.sleep(0)
        given_up.cancel()
        await turns.run(tenant, lambda: ran.append("last"))
        return ran, failing.exception()

    ran, error = asyncio.run(scenario())
    assert ran == ["last"] and isinstance(error, ZeroDivisionError)
