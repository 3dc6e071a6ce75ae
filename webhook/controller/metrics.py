"""Metrics of the caches and the reconcilers."""

from collections import Counter as Tally
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from webhook.engine.model import Key, Resource
from webhook.kube.cache import Cache

_RECOMMENDED = ("name", "instance", "version", "component", "part-of", "managed-by")
# The extended labels come from objects. Series past this many are merged into those without them.
MAX_EXTENDED_SERIES = 2000


class ControllerMetrics(Collector):
    def __init__(self, registry: CollectorRegistry, caches: Sequence[Cache[Any]], *, extended: bool) -> None:
        self._caches = caches
        names = ["namespace", *(f"app_kubernetes_io_{name.replace('-', '_')}" for name in _RECOMMENDED)]
        self._extended_names = names if extended else []
        self._violations: dict[Resource, dict[Key, list[tuple[str, ...]]]] = {}
        self.reconciles = Counter(
            "gatehouse_reconciles_total",
            "Reconciles: success, conflict or error.",
            ["kind", "outcome"],
            registry=registry,
        )
        self.leader = Gauge("gatehouse_leader", "1 while this replica reconciles.", registry=registry)
        registry.register(self)

    def record(self, resource: Resource, key: Key, rules: Collection[str], labels: Mapping[str, str]) -> None:
        """`rules` are those that the object breaks, and `labels` those of its own that may be shown."""
        if not rules:
            return self.forget(resource, key)
        extended: tuple[str, ...] = ()
        if self._extended_names:
            extended = (key.namespace, *(labels.get(f"app.kubernetes.io/{name}", "") for name in _RECOMMENDED))
        self._violations.setdefault(resource, {})[key] = [(resource.kind, rule, *extended) for rule in rules]
        return None

    def forget(self, resource: Resource, key: Key) -> None:
        self._violations.get(resource, {}).pop(key, None)

    def forget_kind(self, resource: Resource, keep: Collection[Key] = ()) -> None:
        recorded = self._violations.pop(resource, {})
        if kept := {key: series for key, series in recorded.items() if key in keep}:
            self._violations[resource] = kept

    def collect(self) -> Iterator[GaugeMetricFamily]:
        age = GaugeMetricFamily(
            "gatehouse_cache_age_seconds", "Time since a cache was last known to be current.", labels=["kind"]
        )
        size = GaugeMetricFamily("gatehouse_cache_objects", "Objects in a cache.", labels=["kind"])
        for cache in self._caches:
            age.add_metric([cache.source.resource.kind], cache.age)
            size.add_metric([cache.source.resource.kind], len(cache.store.values))
        violations = GaugeMetricFamily(
            "gatehouse_stored_violations",
            "Stored objects that break a rule, as the leader sees them.",
            labels=["kind", "rule", *self._extended_names],
        )
        for labels, objects in self._tally().items():
            violations.add_metric(labels, objects)
        yield from (age, size, violations)

    def _tally(self) -> Tally[tuple[str, ...]]:
        tally: Tally[tuple[str, ...]] = Tally()
        for by_key in self._violations.values():
            for labels in (labels for series in by_key.values() for labels in series):
                fits = labels in tally or len(tally) < MAX_EXTENDED_SERIES
                tally[labels if fits else (*labels[:2], *("" for _ in self._extended_names))] += 1
        return tally
