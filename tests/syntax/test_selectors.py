import pytest

from webhook.engine.fields import Field

LABELS = {"tier": "gold", "empty": ""}


def expression(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize(
    ("selector", "matches"),
    [
        ({}, True),
        ({"matchLabels": {"tier": "gold", "empty": ""}}, True),
        ({"matchLabels": {"tier": "gold", "absent": ""}}, False),
        (expression("tier", "In", "silver", "gold"), True),
        (expression("tier", "In", "silver"), False),
        (expression("tier", "NotIn", "gold"), False),
        (expression("absent", "NotIn", "gold"), True),
        (expression("empty", "Exists"), True),
        (expression("absent", "Exists"), False),
        (expression("empty", "DoesNotExist"), False),
        (expression("absent", "DoesNotExist"), True),
        ({"matchLabels": {"tier": "gold"}} | expression("absent", "Exists"), False),
        (expression("tier", "In"), None),
        (expression("tier", "Exists", "gold"), None),
        (expression("tier", "Equals", "gold"), None),
    ],
)
def test_matches(selector, matches):
    assert Field(selector).selector().matches(LABELS) is matches
