"""Metrics of admission. Every label takes its values from a fixed set, never from a request."""

from collections.abc import Sequence
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram

_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 5)


class AdmissionMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        requests = Counter(
            "gatehouse_admission_requests_total",
            "Requests by outcome: allowed, defaulted, denied, error, invalid or shed.",
            ["route", "kind", "operation", "outcome"],
            registry=registry,
        )
        self._requests = cache(requests.labels)
        durations = Histogram(
            "gatehouse_admission_duration_seconds",
            "Time from a request's headers to its answer.",
            ["route"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._durations = {route: durations.labels(route) for route in ("mutate", "validate")}
        self._findings = Counter(
            "gatehouse_findings_total", "Findings at admission: deny or warn.", ["rule", "action"], registry=registry
        )
        self._crashes = Counter("gatehouse_rule_crashes_total", "Rules that crashed.", ["rule"], registry=registry)
        self.live_reads = Counter(
            "gatehouse_live_reads_total", "Namespace reads: found, missing or failed.", ["outcome"], registry=registry
        )
        self.isolated = Counter(
            "gatehouse_isolated_requests_total", "Requests too costly to judge in place.", registry=registry
        )

    def count_request(self, route: str, kind: str, operation: str, outcome: str, seconds: float) -> None:
        self._requests(route, kind, operation, outcome).inc()
        self._durations[route].observe(seconds)

    def count_findings(self, findings: Sequence[tuple[str, bool]], *, crashed: Sequence[str]) -> None:
        for rule, denies in findings:
            self._findings.labels(rule, "deny" if denies else "warn").inc()
        for rule in crashed:
            self._crashes.labels(rule).inc()
