from tests.support.commands import gatehouse
from webhook.engine.settings import Settings
from webhook.runtime.engines import build_engine


def test_the_table_has_every_rule_with_its_mode_and_summary():
    code, out, _ = gatehouse("rules")
    assert code == 0
    assert [line.split(maxsplit=2) for line in out.splitlines()] == [
        ["RULE", "MODE", "SUMMARY"],
        *([rule.id, rule.mode, rule.summary] for rule in build_engine(Settings()).rules),
    ]


def test_json_shows_the_mode_in_force_beside_the_default():
    report = gatehouse("rules", "-o", "json", "--mode", "kcc.par*=off").json
    modes = {rule["id"]: (rule["mode"], rule["defaultMode"]) for rule in report["rules"]}
    assert report["version"] == 1
    assert (modes["kcc.parent"], modes["kcc.fixed-field"]) == (("off", "enforce"), ("warn", "warn"))
