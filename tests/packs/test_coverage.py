from pathlib import Path

import pytest

from webhook.engine.settings import Settings
from webhook.runtime.engines import build_engine

TESTS = "".join(path.read_text() for path in Path(__file__).parents[1].glob("*/**/test_*.py"))


@pytest.mark.parametrize("rule", build_engine(Settings()).rules, ids=lambda rule: rule.id)
def test_every_rule_is_described_and_has_a_case_that_expects_its_message(rule):
    assert rule.summary.endswith(".") and rule.description
    assert f"[{rule.id}]" in TESTS or f'"{rule.id}"' in TESTS
