"""Runs rules. The server, the reconciler and the offline commands all decide through this one class."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import msgspec

from webhook.core import patch
from webhook.core.facts import FactMissing, Facts, ReadNeeded, Source
from webhook.core.fields import Field, Malformed, malformed_metadata, without_the_name
from webhook.core.model import Change, Edit, Finding, Object, Resource, metadata_text, type_of
from webhook.core.modes import resolve_modes
from webhook.core.rule import Hook, Mode, Pack, Rule
from webhook.core.text import quote
from webhook.core.verdict import MALFORMED, Problem, Verdict

MAX_FINDINGS_PER_RULE = 200
HIDDEN_NAME = "(secret name)"

Step = Callable[[Change, Any], Iterable[Edit | Finding]]

_UNTOUCHED = Verdict()


@dataclass(slots=True)
class Plan:
    """The rules that are on for one kind."""

    resource: Resource
    hook: Hook
    defaults: list[tuple[Rule, Step]] = field(default_factory=list)
    reviews: list[tuple[Rule, Step]] = field(default_factory=list)
    checks: list[tuple[Rule, Step]] = field(default_factory=list)


class Engine:
    def __init__(self, packs: Iterable[Pack], mode_settings: Iterable[str] = ()) -> None:
        self.packs = tuple(packs)
        self.rules = tuple(rule for pack in self.packs for rule in pack.rules)
        self.modes = resolve_modes(self.rules, mode_settings)
        self.active_rules = tuple(rule for rule in self.rules if self.modes[rule.id] is not Mode.OFF)
        self.sources: tuple[Source[Any], ...] = tuple(
            dict.fromkeys(source for rule in self.active_rules for source in rule.needs)
        )
        # Every known kind by group and name, also when all its rules are off.
        self.plans = {
            (resource.group, resource.kind): Plan(resource, hook)
            for pack in self.packs
            for hook in pack.hooks
            for resource in hook.resources
        }
        for rule in self.active_rules:
            for resource in rule.resources:
                plan = self.plans[resource.group, resource.kind]
                plan.defaults += [(rule, rule.default)] if rule.default else []
                plan.reviews += [(rule, rule.review)] if rule.review else []
                plan.checks += [(rule, rule.check)] if rule.check else []

    def mutate(self, change: Change, facts: Facts) -> Verdict:
        """The defaults. When they end in a denial the checks run too, since no /validate call will follow."""
        plan = self._plan_for(change)
        if plan is None:
            return _UNTOUCHED
        if malformed := self._malformed(change):
            return Verdict((), malformed)
        edits: list[Edit] = []
        problems: list[Problem] = []
        for rule, default in plan.defaults:
            if change.old is not None or not rule.updates_only:
                problems += self._run(rule, default, change, facts, edits)
        if edits:
            for rule, review in plan.reviews:
                problems += self._run(rule, review, change, edits, [])
        if problems and any(problem.denies for problem in problems):
            problems += self._check(plan, change.with_object(patch.apply(change.new, edits)), facts)
        return Verdict(edits, _distinct(problems))

    def validate(self, change: Change, facts: Facts) -> Verdict:
        plan = self._plan_for(change)
        if plan is None:
            return _UNTOUCHED
        return Verdict((), self._malformed(change) or _distinct(self._check(plan, change, facts)))

    def admit(self, change: Change, facts: Facts) -> Verdict:
        """Both steps, as an API server would take them."""
        mutation = self.mutate(change, facts)
        if not mutation.allowed:
            return mutation
        if mutation.edits:
            change = change.with_object(patch.apply(change.new, mutation.edits))
        return Verdict(mutation.edits, _distinct([*mutation.problems, *self.validate(change, facts).problems]))

    def assess(self, stored: Object, facts: Facts) -> Sequence[Problem]:
        """Everything that is wrong with a stored object, however long it has been so."""
        change = Change.of(stored, stored)
        plan = self._plan_for(change)
        return _distinct(self._check(plan, change, facts)) if plan else ()

    def has_secret_name(self, obj: Object) -> bool:
        group, _, kind = type_of(obj)
        plan = self.plans.get((group, kind))
        return bool(plan and plan.hook.has_secret_name and plan.hook.has_secret_name(obj))

    def display_name(self, obj: Object, old: Object | None = None) -> str:
        """An object's name as it may be shown. A name that was a secret before this update still is one."""
        if self.has_secret_name(obj) or (old is not None and self.has_secret_name(old)):
            return HIDDEN_NAME
        return metadata_text(obj, "name") or metadata_text(obj, "generateName")

    def _plan_for(self, change: Change) -> Plan | None:
        plan = self.plans.get((change.group, change.kind))
        if plan is None or not (plan.defaults or plan.checks):
            return None
        return plan if plan.hook.concerns is None or plan.hook.concerns(change) else None

    def _malformed(self, change: Change) -> list[Problem]:
        problems = malformed_problems(change.new)
        if not isinstance(spec := change.new.get("spec"), dict) and spec is not None:
            problems.append(Problem(MALFORMED, Field(spec, ("spec",)).wrong_type("a map"), True))
        if problems and self.display_name(change.new, change.old) == HIDDEN_NAME:
            return [
                msgspec.structs.replace(each, finding=without_the_name(each.finding, change.name)) for each in problems
            ]
        return problems

    def _check(self, plan: Plan, change: Change, facts: Facts) -> list[Problem]:
        problems: list[Problem] = []
        for rule, check in plan.checks:
            if change.old is None and rule.updates_only:
                continue
            found = self._run(rule, check, change, facts, [])
            if found and change.old is not None and change.old is not change.new:
                # What the old object already had is dropped, so that no rule traps an object that came before it.
                earlier = self._run(rule, check, change.with_object(change.old), facts, [], limit=None)
                inherited = {_identity(problem.finding) for problem in earlier}
                found = self._run(rule, check, change, facts, [], ignored=inherited) if inherited else found
            problems += found
        return problems

    def _run(
        self,
        rule: Rule,
        step: Step,
        change: Change,
        context: Facts | Sequence[Edit],
        edits: list[Edit],
        *,
        limit: int | None = MAX_FINDINGS_PER_RULE,
        ignored: Container[object] = (),
    ) -> list[Problem]:
        """Runs one step of a rule, adding its edits to `edits`. Whatever goes wrong in it becomes a problem."""
        problems: list[Problem] = []
        try:
            for result in step(change, context):
                if isinstance(result, Edit):
                    edits.append(result)
                elif not ignored or _identity(result) not in ignored:
                    problems.append(self._problem(rule, result))
                    if len(problems) == limit:
                        break
        except ReadNeeded:
            raise
        except Exception as error:
            failure = self._failure(rule, error)
            if not ignored or _identity(failure.finding) not in ignored:
                problems.append(failure)
        return problems

    def _failure(self, rule: Rule, error: Exception) -> Problem:
        if isinstance(error, Malformed):
            return self._problem(rule, error.finding)
        if isinstance(error, FactMissing):
            return self._problem(rule, _missing_finding(error), error)
        name = type(error).__name__
        remedy = f"this is a fault in Gatehouse: report it, and use --mode {rule.id}=off meanwhile"
        return self._problem(rule, Finding((), name, f"the rule failed with {name}", remedy), error)

    def _problem(self, rule: Rule, finding: Finding, error: Exception | None = None) -> Problem:
        binding = not finding.advisory
        denies = binding and self.modes[rule.id] is Mode.ENFORCE
        blocks_readiness = binding and (rule.blocks_readiness or rule.mode is Mode.ENFORCE)
        return Problem(rule.id, finding, denies, blocks_readiness, error)


def malformed_problems(obj: Object) -> list[Problem]:
    return [Problem(MALFORMED, finding, True) for finding in islice(malformed_metadata(obj), MAX_FINDINGS_PER_RULE)]


def _missing_finding(missing: FactMissing) -> Finding:
    path, kind = ("metadata", "namespace"), missing.source.resource.kind.lower()
    if not missing.name:
        return Finding(path, "", f"no {kind} is named", "name one")
    return Finding(path, missing.name, f"{kind} {quote(missing.name)} was not found", "create it first")


def _identity(finding: Finding) -> tuple[tuple[str, ...], bytes]:
    """Leaves out list indices: an old fault is still the old fault after an item is inserted before it."""
    keys = tuple(step for step in finding.path if isinstance(step, str))
    return keys, msgspec.json.encode(finding.value, order="deterministic")


def _distinct(problems: list[Problem]) -> list[Problem]:
    """Denials first. What several rules or steps stumble over, such as a missing namespace, is said once."""
    if len(problems) < 2:
        return problems
    distinct: dict[object, Problem] = {}
    for problem in sorted(problems, key=lambda problem: not problem.denies):
        distinct.setdefault((problem.finding.path, problem.finding.message), problem)
    return list(distinct.values())
