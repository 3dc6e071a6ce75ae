import msgspec

from webhook.controller.reports import MAX_RESULTS, MAX_RESULTS_BYTES, MAX_RESULTS_PER_OBJECT, Faulty, Reports
from webhook.engine.model import Key, Resource
from webhook.engine.verdict import Judged, Severity

WIDGET = Resource("example.com", "v1", "Widget", "widgets")


def reports_of(findings_by_name):
    reports = Reports()
    for name, findings in findings_by_name.items():
        reports.record(WIDGET, Key("shop", name), Faulty.of(name, f"uid-{name}", findings))
    return reports


def finding(message="it is wrong", *, denies=False):
    return Judged(("spec",), None, message, "mend it", rule="test.rule", severity=Severity.WARNING, denies=denies)


def test_a_cap_leaves_out_warnings_first_and_the_summary_counts_everything():
    findings = {f"w{number}": [finding()] for number in range(2000)} | {"z": [finding(denies=True)] * 200}
    content = reports_of(findings).content("shop")
    assert content["summary"] == {"pass": 0, "fail": 200, "error": 0, "warn": 2000, "skip": 0}
    outcomes = [each["result"] for each in content["results"]]
    assert outcomes == ["fail"] * MAX_RESULTS_PER_OBJECT + ["warn"] * (MAX_RESULTS - MAX_RESULTS_PER_OBJECT)


def test_long_messages_are_capped_in_bytes():
    content = reports_of({f"w{number}": [finding("\N{OTTER}" * 5000)] for number in range(300)}).content("shop")
    assert MAX_RESULTS_BYTES * 0.9 < len(msgspec.json.encode(content)) < MAX_RESULTS_BYTES * 1.01


def test_neither_the_order_of_arrival_nor_a_repeat_is_a_change():
    reports = reports_of({"a": [finding()], "b": [finding()]})
    assert reports.content("shop") == reports_of({"b": [finding()], "a": [finding()]}).content("shop")
    reports.changed.clear()
    reports.record(WIDGET, Key("shop", "a"), Faulty.of("a", "uid-a", [finding()]))
    reports.record(WIDGET, Key("bank", "sound"), None)
    assert not reports.changed
    reports.expect(WIDGET)
    assert (reports.changed, reports.is_complete("shop"), reports.content("shop")) == ({"shop"}, False, None)
