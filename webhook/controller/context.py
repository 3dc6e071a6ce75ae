"""What all reconcilers share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from webhook.controller.adapter import CLASS_LABEL, IGNORE
from webhook.controller.metrics import ControllerMetrics
from webhook.core.engine import Engine
from webhook.core.facts import Facts
from webhook.core.model import Object, metadata_map
from webhook.core.verdict import Problem
from webhook.kube.cache import Cache
from webhook.kube.client import Client

DEFAULT_CLASS = "default"


@dataclass(frozen=True, kw_only=True)
class Context:
    engine: Engine
    # Answered from `caches` alone.
    facts: Facts
    caches: Sequence[Cache[Any]]
    # Rate-limited, and refuses to call once the Lease is lost.
    client: Client
    watch_client: Client
    metrics: ControllerMetrics
    namespace: str
    controller_class: str
    workers: int
    requeue_interval: float
    watch_timeout: float
    take_over: bool

    def is_ours(self, obj: Object) -> bool:
        return (metadata_map(obj, "labels").get(CLASS_LABEL) or DEFAULT_CLASS) == self.controller_class

    def assess(self, obj: Object, facts: Facts) -> Sequence[Problem]:
        """Leaves out what a rule could not decide because a namespace is not cached: that is no fault of the object."""
        return [problem for problem in self.engine.assess(obj, facts) if problem.error is None or problem.crashed]


def is_set(obj: Object, annotation: str) -> bool:
    return metadata_map(obj, "annotations").get(annotation, "").lower() in ("true", "t", "1")


def is_ignored(obj: Object) -> bool:
    return is_set(obj, IGNORE)
