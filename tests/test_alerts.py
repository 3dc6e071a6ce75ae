"""Each alert, run by promtool on series with one sample a minute: it fires, and its near misses stay quiet."""

import json
import re
import subprocess

from tests.support.paths import ROOT
from tests.support.tools import require_binary

ALERTS = ROOT / "manifests/chart/files/alerts.yaml"
MINUTES = 90
DAY = 86400
RISING, FLAT = "0+5x90", "5x90"
BLIP = "0x85 1x4"
OURS = 'name="validate.gatehouse.internal"'
REJECTED = "apiserver_admission_webhook_rejection_count{%s}"
FAILED_OPEN = "apiserver_admission_webhook_fail_open_count{%s}"
REQUESTS = 'gatehouse_admission_requests_total{outcome="%s"}'
RECONCILES = 'gatehouse_reconciles_total{kind="Connector", outcome="%s"}'
EXPIRY = "gatehouse_certificate_expiry_timestamp_seconds"
CRASHES = ['gatehouse_rule_crashes_total{rule="a"}', 'gatehouse_task_restarts_total{task="a"}']


def replicas(metric, *values):
    return {f'{metric}{{pod="{number}"}}': each for number, each in enumerate(values)}


def slow_calls(in_a_thousand):
    counts = {"1.0": 1000 - in_a_thousand, "2.5": 1000, "+Inf": 1000}
    return {f'gatehouse_admission_duration_seconds_bucket{{le="{le}"}}': f"0+{n}x90" for le, n in counts.items()}


# For each alert, the situations in which it fires after MINUTES, and those in which no alert does.
CASES = {
    "GatehouseDown": (
        [
            replicas("gatehouse_ready", "1x80 0x9", "0x90"),
            replicas("gatehouse_ready", "1x80 stale"),
            replicas("gatehouse_ready", "0x90") | {'gatehouse_ready{sync="tokens"}': "1x90"},
        ],
        [replicas("gatehouse_ready", "1x90", "0x90"), replicas("gatehouse_ready", "1x88 0 0")],
    ),
    "GatehouseUnreachable": (
        [
            {REJECTED % f'{OURS}, error_type="calling_webhook_error"': RISING},
            {FAILED_OPEN % OURS: RISING},
            {FAILED_OPEN % OURS: RISING, REJECTED % f'{OURS}, error_type="calling_webhook_error"': FLAT},
        ],
        [
            {REJECTED % f'{OURS}, error_type="no_error"': RISING},
            {REJECTED % 'name="other.example.com", error_type="calling_webhook_error"': RISING},
            {FAILED_OPEN % 'name="other.example.com"': RISING},
            {FAILED_OPEN % OURS: FLAT},
            {FAILED_OPEN % OURS: BLIP},
        ],
    ),
    "GatehouseFailingRequests": (
        [{REQUESTS % "error": RISING}, {REQUESTS % "shed": RISING}],
        [{REQUESTS % "denied": RISING}, {REQUESTS % "error": BLIP}],
    ),
    "GatehouseSlow": ([slow_calls(15)], [slow_calls(5)]),
    "GatehouseCacheStale": (
        [{'gatehouse_cache_age_seconds{kind="Namespace"}': "0x82 60+60x7"}],
        [{'gatehouse_cache_age_seconds{kind="Namespace"}': "180x90"}],
    ),
    "GatehouseCertificateExpiring": (
        [{EXPIRY: f"{6 * DAY}x90"}],
        [{EXPIRY: f"{8 * DAY}x90"}, {EXPIRY: "0x90"}],
    ),
    "GatehouseNoLeader": (
        [
            replicas("gatehouse_leader", "1x80 0x9", "0x90"),
            replicas("gatehouse_leader", "0x90") | {'gatehouse_leader{sync="tokens"}': "1x90"},
            replicas("gatehouse_leader", "1x90") | {'gatehouse_leader{sync="tokens"}': "0x90"},
        ],
        [replicas("gatehouse_leader", "1x80 0x9", "0x82 1x7"), replicas("gatehouse_leader", "1x87 0x2", "0x90")],
    ),
    "GatehouseReconcileErrors": (
        [{RECONCILES % "error": RISING}],
        [{RECONCILES % "conflict": RISING}, {RECONCILES % "error": "0x70 1+1x19"}],
    ),
    "GatehouseCrashes": (
        # A counter with labels first appears with its first crash.
        [{series: values} for series in CRASHES for values in ("1x80 2x9", "_x80 1x10")],
        [{series: "_x10 1x80"} for series in CRASHES],
    ),
    "GatehouseExceptionLapsed": (
        [{'gatehouse_exception_lapsed{exception="1", reason="moving"}': "0x80 1x9"}],
        [{'gatehouse_exception_lapsed{exception="1", reason="moving"}': "0x90"}],
    ),
}


def scenario(series, firing):
    if not any(name.startswith("gatehouse_ready") for name in series):
        series = series | {"gatehouse_ready": "1x90"}
    samples = [{"labels": f'{{alertname="{alert}"}}', "value": 1} for alert in firing]
    query = 'group by (alertname) (ALERTS{alertstate="firing"})'
    return {
        "name": str(series),
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [{"expr": query, "eval_time": f"{MINUTES}m", "exp_samples": samples}],
    }


def test_every_alert_has_cases():
    assert set(re.findall(r"alert: (\w+)", ALERTS.read_text())) == set(CASES)


def test_each_alert_fires_alone_and_not_on_its_near_misses(tmp_path):
    tests = [scenario(series, [alert]) for alert, (fires, _) in CASES.items() for series in fires]
    tests += [scenario(series, []) for _, quiet in CASES.values() for series in quiet]
    (tmp_path / "tests.yaml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": tests}))
    for arguments in (["check", "rules", ALERTS], ["test", "rules", tmp_path / "tests.yaml"]):
        result = subprocess.run([require_binary("promtool"), *arguments], capture_output=True, text=True, timeout=200)
        assert result.returncode == 0, result.stdout + result.stderr
