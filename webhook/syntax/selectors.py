"""Kubernetes' label selectors."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from webhook.syntax.labels import label_key_fault, name_fault
from webhook.syntax.text import either, quote

_TAKES_VALUES = {"In": True, "NotIn": True, "Exists": False, "DoesNotExist": False}
_REQUIREMENT = re.compile(
    r"\s*(?:!\s*(?P<absent>[\w./-]+)|(?P<key>[\w./-]+)"
    r"(?:\s*(?P<sign>!=|==?)\s*(?P<value>[\w.-]*)|\s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?)\s*"
)
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn"}


class Requirement(NamedTuple):
    key: str
    operator: str
    values: frozenset[str]

    def fault(self) -> tuple[str, str] | None:
        """Why Kubernetes would refuse it, and the remedy."""
        operator = f"the operator {quote(self.operator)}"
        if self.operator not in _TAKES_VALUES:
            return f"{operator} does not exist", f"write {either(list(_TAKES_VALUES))}"
        if _TAKES_VALUES[self.operator] and not self.values:
            return f"{operator} needs values", "add one"
        if self.values and not _TAKES_VALUES[self.operator]:
            return f"{operator} takes no values", "remove them"
        if fault := label_key_fault(self.key):
            return f"the label key {quote(self.key)} {fault[0]}", fault[1]
        for value in sorted(self.values):
            if value and (fault := name_fault(value)):
                return f"the label value {quote(value)} {fault[0]}", fault[1]
        return None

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


def parse_selector(text: str) -> Selector | None:
    """The form that `kubectl get -l` takes, as in `tier=legacy,team notin (a, b)`. None for anything else."""
    requirements = []
    for part in re.split(r",(?![^()]*\))", text):
        if not (match := _REQUIREMENT.fullmatch(part)):
            return None
        if operator := _OPERATORS.get(match["sign"] or match["word"]):
            values = (match["value"] or match["values"] or "").split(",")
            requirements.append(Requirement(match["key"], operator, frozenset(map(str.strip, values))))
        else:
            operator = "Exists" if match["key"] else "DoesNotExist"
            requirements.append(Requirement(match["key"] or match["absent"], operator, frozenset()))
    return Selector(tuple(requirements))
