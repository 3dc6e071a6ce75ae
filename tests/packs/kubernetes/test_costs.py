"""An expression ends, whatever it computes."""

import pytest

from tests.support.commands import manifest
from tests.support.policies import binding, policy
from webhook.engine.model import Change
from webhook.engine.world import Holdings
from webhook.packs.kubernetes.apiserver import ApiServer

SETTINGS = manifest("v1", "ConfigMap", "settings", "shop", data={"short": "a" * 10, "long": "a" * 40_000})
DOUBLED = [{"name": f"v{n}", "expression": f"variables.v{n - 1} + variables.v{n - 1}"} for n in range(1, 15)]


def judge(expression):
    variables = [{"name": "v0", "expression": "object.data.long"}, *DOUBLED]
    api_server = ApiServer(Holdings([policy("p", expression, variables=variables), binding("p")]))
    return lambda: [each.message for each in api_server.policies(Change.of(SETTINGS)) if each.error]


@pytest.mark.parametrize(
    "expression",
    [
        "object.data.short" + ".replace('a', object.data.short)" * 9 + " != ''",
        "object.data.long.split('').join(object.data.long) != ''",
        "[object.data.long]" + ".map(x, x + x + x + x)" * 8 + "[0].matches('b')",
        "[[1]]" + ".map(x, [x, x, x, x, x, x, x, x])" * 12 + ".flatten(13).size() > 0",
        "variables.v14.matches('b')",
    ],
)
def test_a_costly_expression_is_not_evaluated_and_is_tried_only_once(expression, monkeypatch):
    unevaluated = judge(expression)
    [message] = unevaluated()
    assert "it can take more than" in message
    monkeypatch.delattr("os.fork")
    assert unevaluated() == [message]


def test_one_that_only_looks_costly_gets_its_verdict():
    assert judge("object.data.long.replace('b', object.data.long) == object.data.long")() == []


def test_an_ordinary_expression_needs_no_process_of_its_own(monkeypatch):
    monkeypatch.delattr("os.fork")
    assert judge("object.data.all(k, object.data[k].replace('b', 'c').matches('^a+$'))")() == []
