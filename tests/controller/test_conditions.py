import pytest

from webhook.controller.adapter import Condition
from webhook.controller.conditions import updated

GOOD, BAD = Condition(True, "Good", ""), Condition(False, "Bad", "why")
KEYED = {'k:{"type":"Ready"}': {}}


def stored(*conditions, writers=None):
    managed = [
        {"manager": name, "fieldsV1": {"f:status": {"f:conditions": owned}}} for name, owned in (writers or {}).items()
    ]
    return {"metadata": {"generation": 2, "managedFields": managed}, "status": {"conditions": list(conditions)}}


def entry(status, type_="Ready"):
    return {"type": type_, "status": status, "lastTransitionTime": "earlier"}


def after(obj, condition, take_over=False):
    return [
        (each["type"], each["status"], each["lastTransitionTime"])
        for each in updated(obj, "Ready", condition, has_operator=False, take_over=take_over, now="now")
    ]


def test_the_time_moves_only_when_the_status_flips_and_other_types_stay():
    obj = stored(entry("True"), entry("False", "Other"), writers={"gatehouse": KEYED})
    assert after(obj, GOOD) == [("Ready", "True", "earlier"), ("Other", "False", "earlier")]
    assert after(obj, BAD) == [("Ready", "False", "now"), ("Other", "False", "earlier")]
    assert after(obj, None) == [("Other", "False", "earlier")]


@pytest.mark.parametrize("writers", [{"operator": KEYED}, {"operator": KEYED, "gatehouse": KEYED}, {"operator": {}}])
def test_anothers_condition_is_left_as_it_is(writers):
    obj = stored(entry("True"), writers=writers)
    assert after(obj, BAD) == [("Ready", "True", "earlier"), ("gatehouse.internal/Ready", "False", "now")]
    assert after(obj, None) == after(obj, None, take_over=True) == [("Ready", "True", "earlier")]


def test_owning_an_atomic_list_does_not_make_its_items_ours():
    obj = stored(entry("True"), entry("False", "gatehouse.internal/Ready"), writers={"gatehouse": {}})
    assert after(obj, BAD)[0] == ("Ready", "True", "earlier")
    assert after(obj, BAD, take_over=True) == [("Ready", "False", "now")]
