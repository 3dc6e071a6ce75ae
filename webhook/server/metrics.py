"""Metrics of admission. Every label takes its values from a fixed set, never from a request."""

from bisect import bisect_left
from collections import Counter as Tally
from collections.abc import Iterator, Sequence
from itertools import accumulate

from prometheus_client import CollectorRegistry, Counter, Metric
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 5)
_ROUTES = ("mutate", "validate")


class AdmissionMetrics(Collector):
    def __init__(self, registry: CollectorRegistry) -> None:
        # Plain tallies, because the library's labelled metrics take locks, and cost as much as several rules do.
        self._requests: Tally[tuple[str, str, str, str]] = Tally()
        self._in_bucket = {route: [0] * (len(_BUCKETS) + 1) for route in _ROUTES}
        self._seconds = dict.fromkeys(_ROUTES, 0.0)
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
        registry.register(self)

    def count_request(self, route: str, kind: str, operation: str, outcome: str, seconds: float) -> None:
        self._requests[route, kind, operation, outcome] += 1
        self._in_bucket[route][bisect_left(_BUCKETS, seconds)] += 1
        self._seconds[route] += seconds

    def count_findings(self, findings: Sequence[tuple[str, bool]], *, crashed: Sequence[str]) -> None:
        for rule, denies in findings:
            self._findings.labels(rule, "deny" if denies else "warn").inc()
        for rule in crashed:
            self._crashes.labels(rule).inc()

    def collect(self) -> Iterator[Metric]:
        requests = CounterMetricFamily(
            "gatehouse_admission_requests_total",
            "Requests by outcome: allowed, defaulted, denied, error, invalid or shed.",
            labels=["route", "kind", "operation", "outcome"],
        )
        for labels, total in self._requests.items():
            requests.add_metric(labels, total)
        yield requests
        durations = HistogramMetricFamily(
            "gatehouse_admission_duration_seconds", "Time from a request's headers to its answer.", labels=["route"]
        )
        bounds = [*(str(float(bound)) for bound in _BUCKETS), "+Inf"]
        for route, counts in self._in_bucket.items():
            durations.add_metric([route], list(zip(bounds, accumulate(counts), strict=True)), self._seconds[route])
        yield durations
