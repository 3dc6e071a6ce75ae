"""The server, the reconcilers and the commands all decide through one call, `Engine.judge`."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any, Protocol, TypeVar

from msgspec.structs import replace

from webhook.engine import modes, patch, provenance, unknowns
from webhook.engine.consistency import check_rule_sets
from webhook.engine.deletions import Deletions
from webhook.engine.fields import Field
from webhook.engine.judging import MAX_FINDINGS_PER_RULE, Judging, as_malformed
from webhook.engine.links import Links
from webhook.engine.metadata import malformed_metadata
from webhook.engine.mode_exceptions import Clock, ExceptionEntry, Exceptions
from webhook.engine.model import Change, Edit, Object, Op, Resource, Unknown, metadata_text, type_of
from webhook.engine.modes import Ruling
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.plans import Plans
from webhook.engine.protection import protects
from webhook.engine.rule import ADMISSION, Mode, Rule, RuleSet, Stage
from webhook.engine.secret_fields import BUILT_IN, Redactor
from webhook.engine.secret_names import PUBLIC, Secrecy
from webhook.engine.verdict import Judged, Verdict
from webhook.engine.world import FactMissing, Source, World

T = TypeVar("T")

_WRITES = (Op.CREATE, Op.UPDATE)


class Guard(Protocol):
    """Runs the part of a judgement that the webhook would, and may raise if that costs too much."""

    def __call__(self, step: Callable[..., T], /, *arguments: object) -> T: ...


def _unguarded(step: Callable[..., T], /, *arguments: object) -> T:
    return step(*arguments)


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
        switched_off = (f"{rule_id}=off" for rule_set in self.rule_sets for rule_id in rule_set.switched_off)
        stated = modes.stated_modes(self.rules, [*mode_settings, *switched_off])
        self.exceptions = Exceptions(exceptions, self.rules, stated, clock)
        self.modes = self.exceptions.modes
        self.active_rules = tuple(rule for rule in self.rules if self.modes[rule.id] is not Mode.OFF)
        self.deletions = Deletions(self.rule_sets, self.active_rules)
        self.plans = Plans(self.rule_sets, self.active_rules, self.deletions.rules)
        self.secret_fields = (*(each for rule_set in self.rule_sets for each in rule_set.secret_fields), *BUILT_IN)
        self._known_redactor = cache(partial(Redactor.of, self.secret_fields))
        # The kinds that the webhook's rules read, and the kinds that the rules for files read.
        of_writes = (rule for rule in self.active_rules if rule.stage is Stage.CHECK)
        self.sources = self._sources_of([*of_writes, *self.deletions.rules])
        self.sources_in_files = self._sources_of(rule for rule in self.active_rules if rule.stage is not Stage.CHECK)
        self._usual = {
            rule.id: Ruling.usual(rule, self.modes[rule.id], is_stated=rule.id in stated) for rule in self.rules
        }
        self._record_provenance = record_provenance

    def judge(
        self, change: Change, world: World, stages: frozenset[Stage] = ADMISSION, guard: Guard = _unguarded
    ) -> Verdict:
        """Goes on after a denial, so that every problem is reported at once. Raises `ReadNeeded`."""
        plan = self.plans.of(change, stages)
        if not (plan.by_rule or plan.defaults or plan.others or Stage.API_SERVER in stages):
            return Verdict(change)
        findings: list[Judged] = []
        if change.op in _WRITES and Stage.DEFINITIONS not in stages:
            if malformed := self.undecodable(change):
                return Verdict(change, (), malformed)
            if plan.by_rule and not isinstance(spec := change.new.get("spec"), dict) and spec is not None:
                # Each rule of the webhook would only stumble over it.
                findings = as_malformed([Field(spec, ("spec",)).wrong_type("a map")], change)
                plan = plan._replace(defaults=(), early_checks=(), checks=())
        if (change.op is Op.DELETE and plan.others) or protects(change.labels):
            change = replace(change, cover=self.deletions.cover(change, world))
        exceptions = self.exceptions.for_object(change, world, plan.namespaced) if self.exceptions.entries else None
        judging, sent = Judging(world, self._usual, exceptions), change

        # The defaults, as in /mutate.
        edits: Sequence[Edit] = ()
        unfilled: Sequence[Unknown] = ()
        if plan.defaults:
            if change.unknown:
                change = change.with_unknown(unknowns.derived(change.unknown, (rule for rule, _ in plan.defaults)))
            edits, findings, unfilled = guard(judging.defaults, plan.defaults, plan.edit_checks, change)
            if self._record_provenance:
                due = provenance.record(change, edits, lambda bare: judging.defaults(plan.defaults, (), bare)[0])
                edits = [*edits, *due]

        # No /validate follows a denial in /mutate, so the checks then run although they were not asked for.
        checking = Stage.CHECK in stages or _any_denies(findings)
        if edits and (checking or plan.early_checks):
            change = change.with_object(patch.apply(change.new, edits))
            if change.files:
                change = change.with_unknown(unknowns.inherited(edits))
        if plan.early_checks and not checking:
            checking = _any_denies(judging.checks(plan.early_checks, change))

        # The API server's own steps, the checks as in /validate, and what only files can tell.
        by_schema = False
        of_api_server: Sequence[Judged] = ()
        if plan.api_server:
            defaulted = change.with_unknown(unfilled) if unfilled else change
            change, of_api_server = judging.in_turn(plan.api_server, defaulted)
            by_schema = change is not defaulted
        if checking and plan.checks:
            findings += guard(judging.checks, plan.checks, change)
        findings += of_api_server
        if plan.others:
            findings += judging.in_turn(plan.others, change)[1]

        if not findings:
            return Verdict(sent, edits, (), plan.by_rule, by_schema, None, unfilled)
        lacks = next((each.error for each in findings if isinstance(each.error, FactMissing)), None)
        findings = self._presentable(list(self._explained(findings, judging, sent)), sent, change.new)
        return Verdict(sent, edits, findings, plan.by_rule, by_schema, lacks, unfilled)

    def undecodable(self, change: Change) -> list[Judged]:
        """Why the API server could not decode the metadata of an object, which may be of any kind."""
        found = list(islice(malformed_metadata(change), MAX_FINDINGS_PER_RULE))
        return self._presentable(as_malformed(found, change), change, change.new) if found else []

    def sources_for(self, resources: Container[Resource]) -> list[Source[Any]]:
        """The facts that it takes to judge these kinds alone."""
        rules = (rule for rule in self.active_rules if any(resource in resources for resource in rule.resources))
        return self._sources_of(rules)

    def links(self) -> Links:
        return self._links

    @cached_property
    def _links(self) -> Links:
        return Links((link for rule_set in self.rule_sets for link in rule_set.links()), self.plans.kinds)

    def secrecy(self, obj: Object, old: Object | None = None) -> Secrecy:
        """A name that was a secret before an update still is one."""
        group, _, kind = type_of(obj)
        versions = [obj] if old is None else [obj, old]
        for hook in self.plans.hooks.get((group, kind), ()):
            if hook.has_secret_name and any(map(hook.has_secret_name, versions)):
                return Secrecy.of(versions)
        return PUBLIC

    def redactor(self, obj: Object) -> Redactor:
        group, _, kind = type_of(obj)
        # Only the known kinds are remembered, since there is no end to the others.
        make = self._known_redactor if (group, kind) in self.plans.kinds else partial(Redactor.of, self.secret_fields)
        return make(group, kind)

    def display_name(self, obj: Object, old: Object | None = None) -> str:
        return self.secrecy(obj, old).name(metadata_text(obj, "name") or metadata_text(obj, "generateName"))

    def may_have_secret_name(self, group: str, kind: str) -> bool:
        return any(hook.has_secret_name for hook in self.plans.hooks.get((group, kind), ()))

    def without_secrets(self, text: str, obj: Object) -> str:
        """What another program says of an object, less its credentials and its name if that is a secret."""
        return self.redactor(obj).text(self.secrecy(obj).text(text), obj)

    def is_on(self, rule_id: str, change: Change, world: World) -> bool:
        """For a rule whose work a command does."""
        exceptions = self.exceptions.for_object(change, world, bool(change.namespace))
        return self.modes[rule_id] is not Mode.OFF and not (exceptions and exceptions.is_surely_off(rule_id))

    def _sources_of(self, rules: Iterable[Rule]) -> list[Source[Any]]:
        for_selectors = [NAMESPACES for entry in self.exceptions.entries if entry.selector]
        needs = (need for rule in rules for need in (*rule.needs, *([NAMESPACES] if Op.DELETE in rule.ops else [])))
        return list(dict.fromkeys([*needs, *for_selectors]))

    def _explained(self, findings: list[Judged], judging: Judging, change: Change) -> Iterator[Judged]:
        """Settles the findings which say that a rule lacked an object that it required.

        If that object is only unknown, a rule with `explain_gap` reports it instead. If it is absent, that is a fault
        of a write, but not of a stored object, whose namespace may just not be cached yet.
        """
        for finding in findings:
            if not isinstance(missing := finding.error, FactMissing):
                yield finding
            elif gap := judging.world.gap(missing):
                for rule in self.active_rules:
                    if rule.explain_gap and (ruling := judging.ruling(rule)).mode is not Mode.OFF:
                        yield from (modes.judged(each, rule, ruling) for each in rule.explain_gap(change, gap))
            elif not change.stored:
                yield finding

    def _presentable(self, findings: list[Judged], change: Change, final: Object) -> list[Judged]:
        """Hides credentials and secret names. Every finding leaves the engine through here."""
        # The request states the kind, which a malformed object may not.
        typed = {**change.new, "apiVersion": f"{change.group}/{change.version}", "kind": change.kind}
        secrecy, redactor = self.secrecy(typed, change.old), self.redactor(typed)
        versions = (change.new, change.old) if final is change.new else (change.new, final, change.old)
        return [secrecy.finding(redactor.finding(finding, *versions), change.new) for finding in _distinct(findings)]


def _any_denies(findings: list[Judged]) -> bool:
    return bool(findings) and any(finding.denies for finding in findings)


def _distinct(findings: list[Judged]) -> list[Judged]:
    """Denials first. What several rules stumble over, such as a missing namespace or a wrong type, is said once."""
    if len(findings) < 2:
        return findings
    firm = {(each.path, each.denies) for each in findings if not each.gives_way}
    distinct: dict[object, Judged] = {}
    for finding in sorted(findings, key=lambda finding: not finding.denies):
        if not (finding.gives_way and firm & {(finding.path, True), (finding.path, finding.denies)}):
            distinct.setdefault((finding.path, finding.message), finding)
    return list(distinct.values())
