"""Which work stays on the event loop."""

import asyncio
import gc
import time

import pytest

from webhook.isolation.budget import OverBudget
from webhook.isolation.lanes import Lanes
from webhook.isolation.turns import Tenant


def run_in_place(*tries):
    left = list(tries)
    return asyncio.run(Lanes([]).in_place(lambda: left.pop(0)(), Tenant("shop", "flux")))


def burn():
    until = time.process_time() + 5
    while time.process_time() < until:
        pass


def collect_and_burn():
    gc.collect()
    burn()


def test_work_that_met_a_full_collection_is_tried_again():
    assert run_in_place(collect_and_burn, lambda: "done") == "done"


def test_a_stored_object_gets_two_tries_and_no_more():
    left = [collect_and_burn, collect_and_burn, lambda: "done"]
    with pytest.raises(OverBudget):
        asyncio.run(Lanes([]).on_a_stored_object(lambda: left.pop(0)(), "shop"))
    assert len(left) == 1


@pytest.mark.parametrize("tries", [[burn], [collect_and_burn, collect_and_burn]])
def test_costly_work_is_given_up(tries):
    gc.collect()
    with pytest.raises(OverBudget):
        run_in_place(*tries)
