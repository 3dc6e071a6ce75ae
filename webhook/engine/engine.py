"""Runs rules. The server, the reconciler and the offline commands all decide through this one class."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import msgspec

from webhook.engine import patch, provenance
from webhook.engine.consistency import check_rule_sets
from webhook.engine.exceptions import Clock, ExceptionEntry, Exceptions, ObjectModes
from webhook.engine.facts import FactMissing, Facts, ReadNeeded, Source
from webhook.engine.fields import Field, Malformed
from webhook.engine.metadata import malformed_metadata
from webhook.engine.model import Change, Edit, Finding, Object, Resource, metadata_text, type_of
from webhook.engine.modes import resolve_modes
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.rule import Hook, Mode, Rule, RuleSet
from webhook.engine.secret_fields import BUILT_IN, Redactor
from webhook.engine.secret_names import PUBLIC, Secrecy
from webhook.engine.verdict import MALFORMED, Verdict
from webhook.syntax.text import quote

MAX_FINDINGS_PER_RULE = 200

Step = Callable[[Change, Any], Iterable[Edit | Finding]]

_UNTOUCHED = Verdict()


@dataclass(slots=True)
class Plan:
    """The rules that are on for one kind."""

    resource: Resource
    hook: Hook
    defaults: list[tuple[Rule, Step]] = field(default_factory=list)
    edit_checks: list[tuple[Rule, Step]] = field(default_factory=list)
    checks: list[tuple[Rule, Step]] = field(default_factory=list)
    early_checks: list[tuple[Rule, Step]] = field(default_factory=list)


class Engine:
    def __init__(
        self,
        rule_sets: Iterable[RuleSet],
        mode_settings: Iterable[str] = (),
        *,
        exceptions: Sequence[ExceptionEntry] = (),
        clock: Clock = lambda: 0,
        record_provenance: bool = False,
    ) -> None:
        """`clock` tells when an exception has lapsed."""
        self.rule_sets = tuple(rule_sets)
        check_rule_sets(self.rule_sets)
        self.rules = tuple(rule for rule_set in self.rule_sets for rule in rule_set.rules)
        self.secret_fields = (*(each for rule_set in self.rule_sets for each in rule_set.secret_fields), *BUILT_IN)
        switched_off = (f"{rule_id}=off" for rule_set in self.rule_sets for rule_id in rule_set.switched_off)
        self.modes = resolve_modes(self.rules, [*mode_settings, *switched_off])
        self.active_rules = tuple(rule for rule in self.rules if self.modes[rule.id] is not Mode.OFF)
        self.exceptions = Exceptions(exceptions, self.rules, self.modes, clock)
        self._has_exceptions = bool(exceptions)
        self._record_provenance = record_provenance
        self.sources = tuple(self._sources_of(self.active_rules))
        # Every known kind by group and name, also when all its rules are off.
        self.plans = {
            (resource.group, resource.kind): Plan(resource, hook)
            for rule_set in self.rule_sets
            for hook in rule_set.hooks
            for resource in hook.resources
        }
        for rule in self.active_rules:
            for resource in rule.resources:
                plan = self.plans[resource.group, resource.kind]
                plan.defaults += [(rule, rule.default)] if rule.default else []
                plan.edit_checks += [(rule, rule.check_edits)] if rule.check_edits else []
                plan.checks += [(rule, rule.check)] if rule.check else []
                plan.early_checks += [(rule, rule.check)] if rule.check and rule.checks_early else []

    def mutate(self, change: Change, facts: Facts, *, early_checks: bool = False) -> Verdict:
        """The defaults. When they or an early check end in a denial, all checks run, since no /validate will follow."""
        plan = self._plan_for(change)
        if plan is None:
            return _UNTOUCHED
        if malformed := _malformed(change.new):
            return Verdict((), self._presentable(malformed, change))
        edits, findings = self._default(plan, facts, change)
        denied = findings and any(finding.denies for finding in findings)
        if denied or (early_checks and plan.early_checks):
            defaulted = change.with_object(patch.apply(change.new, edits))
            if denied or any(finding.denies for finding in self._check(plan, defaulted, facts, early=True)):
                findings += self._check(plan, defaulted, facts)
        if self._record_provenance and plan.defaults:
            edits += provenance.record(change, edits, lambda bare: self._default(plan, facts, bare)[0])
        return Verdict(edits, self._presentable(findings, change))

    def validate(self, change: Change, facts: Facts) -> Verdict:
        plan = self._plan_for(change)
        if plan is None:
            return _UNTOUCHED
        return Verdict((), self._presentable(_malformed(change.new) or self._check(plan, change, facts), change))

    def admit(self, change: Change, facts: Facts) -> Verdict:
        """Both steps, as an API server would take them."""
        mutation = self.mutate(change, facts)
        if not mutation.allowed:
            return mutation
        if mutation.edits:
            change = change.with_object(patch.apply(change.new, mutation.edits))
        return Verdict(mutation.edits, _distinct([*mutation.findings, *self.validate(change, facts).findings]))

    def assess(self, stored: Object, facts: Facts) -> Sequence[Finding]:
        """Everything that is wrong with a stored object, however long it has been so."""
        change = Change.of(stored).as_stored(stored)
        plan = self._plan_for(change)
        return self._presentable(self._check(plan, change, facts), change) if plan else ()

    def undecodable(self, obj: Object) -> Sequence[Finding]:
        """Why the API server could not decode the metadata of an object, which may be of any kind."""
        findings = _as_malformed(malformed_metadata(obj))
        return findings and self._presentable(findings, Change.of(obj))

    def sources_for(self, resources: Container[Resource]) -> list[Source[Any]]:
        """The facts that it takes to judge these kinds alone."""
        rules = (rule for rule in self.active_rules if any(resource in resources for resource in rule.resources))
        return self._sources_of(rules)

    def secrecy(self, obj: Object, old: Object | None = None) -> Secrecy:
        """A name that was a secret before an update still is one."""
        group, _, kind = type_of(obj)
        plan = self.plans.get((group, kind))
        if plan is None or plan.hook.has_secret_name is None:
            return PUBLIC
        versions = [obj] if old is None else [obj, old]
        return Secrecy.of(versions) if any(map(plan.hook.has_secret_name, versions)) else PUBLIC

    def redactor(self, obj: Object) -> Redactor:
        group, _, kind = type_of(obj)
        return Redactor.of(self.secret_fields, group, kind)

    def display_name(self, obj: Object, old: Object | None = None) -> str:
        return self.secrecy(obj, old).name(metadata_text(obj, "name") or metadata_text(obj, "generateName"))

    def _sources_of(self, rules: Iterable[Rule]) -> list[Source[Any]]:
        for_selectors = [NAMESPACES for entry in self.exceptions.entries if entry.selector]
        return list(dict.fromkeys([*(source for rule in rules for source in rule.needs), *for_selectors]))

    def _plan_for(self, change: Change) -> Plan | None:
        plan = self.plans.get((change.group, change.kind))
        if plan is None or not (plan.defaults or plan.checks):
            return None
        return plan if plan.hook.concerns is None or plan.hook.concerns(change) else None

    def _presentable(self, findings: list[Finding], change: Change) -> list[Finding]:
        """Every finding leaves the engine through here."""
        if not findings:
            return findings
        # The request states the kind, which a malformed object may not.
        typed = {**change.new, "apiVersion": f"{change.group}/{change.version}", "kind": change.kind}
        secrecy, redactor = self.secrecy(typed, change.old), self.redactor(typed)
        redacted = (redactor.finding(finding, change.new, change.old) for finding in _distinct(findings))
        return [secrecy.finding(finding, change.new) for finding in redacted]

    def _default(self, plan: Plan, facts: Facts, change: Change) -> tuple[list[Edit], list[Finding]]:
        edits: list[Edit] = []
        findings: list[Finding] = []
        modes = self._has_exceptions and self.exceptions.for_object(change, facts, namespaced=plan.resource.namespaced)
        for rule, default in plan.defaults:
            if (change.old is None and rule.updates_only) or (modes and modes.ruling(rule.id).mode is Mode.OFF):
                continue
            findings += self._run(rule, default, change, facts, edits)
        if edits:
            for rule, check_edits in plan.edit_checks:
                findings += self._run(rule, check_edits, change, edits, [])
        return edits, _under_exceptions(findings, modes) if modes else findings

    def _check(self, plan: Plan, change: Change, facts: Facts, *, early: bool = False) -> list[Finding]:
        findings: list[Finding] = []
        modes = self._has_exceptions and self.exceptions.for_object(change, facts, namespaced=plan.resource.namespaced)
        for rule, check in plan.early_checks if early else plan.checks:
            if (change.old is None and rule.updates_only) or (modes and modes.is_surely_off(rule.id)):
                continue
            found = self._run(rule, check, change, facts, [])
            if found and change.old is not None:
                # What the old object already had is dropped, so that no rule traps an object that came before it.
                earlier = self._run(rule, check, change.as_stored(change.old), facts, [], limit=None)
                inherited = set(map(_identity, earlier))
                found = self._run(rule, check, change, facts, [], ignored=inherited) if inherited else found
            findings += found
        return _under_exceptions(findings, modes) if modes else findings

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
    ) -> list[Finding]:
        """Runs one step of a rule, adding its edits to `edits`. Whatever goes wrong in it becomes a finding."""
        findings: list[Finding] = []
        try:
            for result in step(change, context):
                if isinstance(result, Edit):
                    edits.append(result)
                elif not ignored or _identity(result) not in ignored:
                    findings.append(self._judged(rule, result))
                    if len(findings) == limit:
                        break
        except (ReadNeeded, MemoryError):
            raise
        except Exception as error:
            if _identity(failure := _failure(rule, error)) not in ignored:
                findings.append(self._judged(rule, failure))
        return findings

    def _judged(self, rule: Rule, finding: Finding) -> Finding:
        binding = not finding.advisory
        return msgspec.structs.replace(
            finding,
            rule=rule.id,
            denies=binding and self.modes[rule.id] is Mode.ENFORCE,
            softened=binding and self.modes[rule.id] is Mode.WARN and rule.mode is Mode.ENFORCE,
            blocks_readiness=binding and (rule.blocks_readiness or rule.mode is Mode.ENFORCE),
        )


def _under_exceptions(findings: list[Finding], modes: ObjectModes) -> list[Finding]:
    rulings = {rule: modes.ruling(rule) for rule in dict.fromkeys(finding.rule for finding in findings)}
    ruled = [rulings[each.rule].applied_to(each) for each in findings if rulings[each.rule].mode is not Mode.OFF]
    return ruled + [
        msgspec.structs.replace(_missing_finding(ruling.unknown), rule=rule)
        for rule, ruling in rulings.items()
        if ruling.unknown
    ]


def _malformed(obj: Object) -> list[Finding]:
    findings = list(islice(malformed_metadata(obj), MAX_FINDINGS_PER_RULE))
    if not isinstance(spec := obj.get("spec"), dict) and spec is not None:
        findings.append(Field(spec, ("spec",)).wrong_type("a map"))
    return findings and _as_malformed(findings)


def _as_malformed(findings: Iterable[Finding]) -> list[Finding]:
    listed = islice(findings, MAX_FINDINGS_PER_RULE)
    return [msgspec.structs.replace(finding, rule=MALFORMED, denies=True) for finding in listed]


def _failure(rule: Rule, error: Exception) -> Finding:
    if isinstance(error, Malformed):
        return error.finding
    if isinstance(error, FactMissing):
        return _missing_finding(error)
    name = type(error).__name__
    remedy = f"this is a fault in Gatehouse: report it, and use --mode {rule.id}=off meanwhile"
    return Finding((), name, f"the rule failed with {name}", remedy, error=error, crashed=True)


def _missing_finding(missing: FactMissing) -> Finding:
    path, kind = ("metadata", "namespace"), missing.source.resource.kind.lower()
    if not missing.name:
        return Finding(path, "", f"no {kind} is named", "name one", error=missing)
    return Finding(path, missing.name, f"{kind} {quote(missing.name)} was not found", "create it first", error=missing)


def _identity(finding: Finding) -> tuple[tuple[str, ...], bytes]:
    """Leaves out list indices: an old fault is still the old fault after an item is inserted before it."""
    keys = tuple(step for step in finding.path if isinstance(step, str))
    return keys, msgspec.json.encode(finding.value, order="deterministic")


def _distinct(findings: list[Finding]) -> list[Finding]:
    """Denials first. What several rules or steps stumble over, such as a missing namespace, is said once."""
    if len(findings) < 2:
        return findings
    distinct: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda finding: not finding.denies):
        distinct.setdefault((finding.path, finding.message), finding)
    return list(distinct.values())
