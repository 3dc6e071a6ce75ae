"""Kubernetes' label selectors."""

from collections.abc import Mapping
from typing import NamedTuple

_TAKES_VALUES = {"In": True, "NotIn": True, "Exists": False, "DoesNotExist": False}


class Requirement(NamedTuple):
    key: str
    operator: str
    values: frozenset[str]

    def holds_for(self, labels: Mapping[str, str]) -> bool:
        found = labels.get(self.key) in self.values if self.values else self.key in labels
        return found == (self.operator in ("In", "Exists"))


class Selector(NamedTuple):
    """With no requirements, it selects everything."""

    requirements: tuple[Requirement, ...]

    def matches(self, labels: Mapping[str, str]) -> bool | None:
        """None for a selector that Kubernetes would refuse to evaluate."""
        if any(_TAKES_VALUES.get(each.operator) != bool(each.values) for each in self.requirements):
            return None
        return all(each.holds_for(labels) for each in self.requirements)
