"""Evaluates ValidatingAdmissionPolicies through their bindings."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import msgspec

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Change, Finding, Object, Path, metadata_map
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.resources import NAMESPACE
from webhook.engine.world import FactMissing
from webhook.packs.kubernetes.apiserver.cel.programs import Failed, VariableMissing, syntax_error
from webhook.packs.kubernetes.apiserver.cel.tokens import values_at
from webhook.packs.kubernetes.apiserver.contents import ALL_PARAMETERS, BINDING, POLICY, Contents
from webhook.packs.kubernetes.apiserver.matching import Match, Request
from webhook.packs.kubernetes.apiserver.policy_inputs import Expression, Misconfigured, parameters, request_variables
from webhook.packs.kubernetes.apiserver.policy_specs import BindingSpec, Check, PolicySpec, spec_of
from webhook.packs.kubernetes.apiserver.wording import NotEvaluated, sentence
from webhook.syntax.text import quote

# No policy is asked about these, so that a bad one can always be removed.
_EXEMPT = {(POLICY.group, POLICY.kind), (BINDING.group, BINDING.kind)}
_ASK_THE_CLUSTER = "try it with kubectl apply --dry-run=server"
_IGNORED = ", which the cluster ignores"


class Policies:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._namespaces = contents.by_name(NAMESPACE)
        self._bound: list[_BoundPolicy] = []
        # Why a binding or its policy cannot be used, by the kind and the name of the object at fault.
        self._faults: dict[tuple[str, str], Finding] = {}
        policies = contents.by_name(POLICY)
        for name, binding in sorted(contents.by_name(BINDING).items()):
            culprit = BINDING.kind, name
            try:
                spec = spec_of(binding, BindingSpec)
                if spec.policy_name not in policies:
                    # A cluster ignores a binding without a policy.
                    if contents.complete or spec.validation_actions == ["Audit"]:
                        continue
                    raise NotEvaluated(f"its policy {quote(spec.policy_name)} is not in the files or the facts")
                culprit = POLICY.kind, spec.policy_name
                policy = spec_of(policies[spec.policy_name], PolicySpec)
            except NotEvaluated as error:
                message = f"the {culprit[0]} {quote(culprit[1])} was not evaluated: {error}"
                self._faults[culprit] = Finding((), culprit[1], message, "fix it, or add what it lacks", error=error)
                continue
            knows_all = contents.complete or ALL_PARAMETERS in metadata_map(binding, "annotations")
            self._bound.append(_BoundPolicy(policy, spec, contents, knows_all_parameters=knows_all))

    def judge(self, change: Change) -> list[Finding]:
        if (change.group, change.kind) in _EXEMPT:
            fault = self._faults.get((change.kind, change.name))
            return [*_syntax_findings(change.new)] or ([fault] if fault else [])
        request = Request(change, self._contents.definition(change.group, change.kind), self._namespaces)
        # A policy that cannot be read may be about any object. A report shows that as one line.
        findings = list(self._faults.values())
        findings += (finding for bound in self._bound for finding in bound.findings(request))
        return list({(each.path, each.message, each.advisory): each for each in findings}.values())


class _BoundPolicy:
    def __init__(
        self, policy: PolicySpec, binding: BindingSpec, contents: Contents, *, knows_all_parameters: bool
    ) -> None:
        self._policy = policy
        self._binding = binding
        self._contents = contents
        self._knows_all_parameters = knows_all_parameters
        self._named = f"policy {quote(binding.policy_name)}"

    @cached_property
    def _conditions(self) -> list[Expression]:
        return [Expression(each.expression, self._policy.variables) for each in self._policy.match_conditions]

    @cached_property
    def _checks(self) -> list[tuple[Check, Expression]]:
        return [(each, Expression(each.expression, self._policy.variables)) for each in self._policy.validations]

    def findings(self, request: Request) -> Iterator[Finding]:
        try:
            yield from self._as_bound(self._evaluate(request))
        except Misconfigured as fault:
            ignored = self._policy.failure_policy == "Ignore"
            message = f"{self._named} cannot be applied{_IGNORED * ignored}: {fault}"
            yield Finding((), None, message, "fix its binding, or create the parameter", advisory=ignored)
        except NotEvaluated as error:
            message = f"{self._named} was not evaluated: {error}"
            yield from self._as_bound([Finding((), None, message, _ASK_THE_CLUSTER, error=error)])
        except FactMissing as missing:
            message, remedy = f"{self._named} needs the object's Namespace", "add it to the files or the facts"
            yield from self._as_bound(
                [Finding(("metadata", "namespace"), missing.name, message, remedy, error=missing)]
            )

    def _as_bound(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """A binding that only audits says nothing to the sender."""
        actions = self._binding.validation_actions
        for finding in findings:
            if "Deny" in actions:
                yield finding
            elif "Warn" in actions:
                yield msgspec.structs.replace(finding, advisory=True)

    def _version_for(self, request: Request) -> str | None:
        both: tuple[Match, Match] = (self._policy.match_constraints, self._binding.match_resources)
        version = both[0].version_for(request)
        if not version or not both[1].version_for(request):
            return None
        # One selector, so that a namespace which either of them rules out by name need not be known.
        selector = both[0].namespaces._replace(
            requirements=both[0].namespaces.requirements + both[1].namespaces.requirements
        )
        return version if request.namespace_matches(selector) else None

    def _evaluate(self, request: Request) -> Iterator[Finding]:
        if not (version := self._version_for(request)):
            return
        kind, ref = self._policy.param_kind, self._binding.param_ref
        found: list[Object] | list[None] = parameters(self._contents, kind, ref, request) if kind and ref else [None]
        if kind and ref and not found:
            named = sentence(f"{kind.kind} {quote(ref.name)}" if ref.name else f"{kind.kind} that its binding selects")
            allows = ref.parameter_not_found_action == "Allow"
            if not self._knows_all_parameters:
                error = NotEvaluated(f"its parameter, the {named}, is not in the files or the facts")
                message = f"{self._named} was not evaluated: {error}"
                yield Finding((), None, message, "add it to them", allows, error=None if allows else error)
            elif not allows:
                raise Misconfigured(f"there is no {named}")
        for params in found:
            yield from self._validate(request, {**request_variables(request, version), "params": params})

    def _validate(self, request: Request, variables: dict[str, Any]) -> Iterator[Finding]:
        # One condition that is false settles it, even if another ends in an error.
        outcomes = [(each, _outcome(each, variables)) for each in self._conditions]
        if any(outcome is False for _, outcome in outcomes):
            return
        if errors := [(each, outcome) for each, outcome in outcomes if isinstance(outcome, Exception)]:
            unknown = [each for each in errors if isinstance(each[1], NotEvaluated)]
            if unknown and all(_outcome(each, variables) is True for _, each in self._checks) and unknown == errors:
                return
            yield self._error_finding(request, variables, *(unknown or errors)[0])
            return
        for check, expression in self._checks:
            outcome = _outcome(expression, variables)
            if isinstance(outcome, Exception):
                yield self._error_finding(request, variables, expression, outcome)
            elif not outcome:
                message = f"{self._named}: {self._message(check, variables)}"
                yield Finding(*_place(request, expression), message, "change the object to meet this policy")

    def _message(self, check: Check, variables: dict[str, Any]) -> str:
        message = ""
        if check.message_expression:
            program = Expression(check.message_expression, self._policy.variables).program
            if (text := program.text(variables)) == program.text(self._masked(variables)):
                message = text
        return sentence(message or check.message) or f"{quote(sentence(check.expression))} is false"

    def _error_finding(
        self, request: Request, variables: dict[str, Any], expression: Expression, error: Exception
    ) -> Finding:
        if isinstance(error, VariableMissing):
            raise FactMissing(NAMESPACES, request.namespace)
        subject = f"{self._named}: {quote(sentence(expression.written))}"
        if isinstance(error, Failed):
            reason = error.reason(expression.program, self._masked(variables))
            if not _may_be_defaulted(request, expression, error.missing_key):
                ignored = self._policy.failure_policy == "Ignore"
                message = f"{subject} fails on this object{_IGNORED * ignored}: {reason}"
                remedy = "give the policy what it reads, or make it test for that first"
                return Finding(*_place(request, expression), message, remedy, advisory=ignored)
            error = NotEvaluated(f"{reason}, and a cluster may fill that in")
        message = f"{subject} was not evaluated: {error}"
        return Finding(*_place(request, expression), message, _ASK_THE_CLUSTER, error=error)

    def _masked(self, variables: dict[str, Any]) -> dict[str, Any]:
        objects = (name for name in ("object", "oldObject", "params", "namespaceObject") if variables.get(name))
        return variables | {name: self._contents.masked(variables[name]) for name in objects}


def _syntax_findings(policy: Object) -> Iterator[Finding]:
    """A cluster refuses a policy with an expression that it cannot parse, whether or not any object meets it."""
    try:
        lists = [Field(policy)["spec"][name].items() for name in ("matchConditions", "variables", "validations")]
        for field in (item[key] for items in lists for item in items for key in ("expression", "messageExpression")):
            if field.text() and (error := syntax_error(field.text())):
                yield field.finding(f"this is not valid CEL: {error}", "correct the expression")
    except Malformed as malformed:
        yield malformed.finding
    except NotEvaluated as error:
        yield Finding((), None, f"its expressions were not evaluated: {error}", _ASK_THE_CLUSTER, error=error)


def _outcome(expression: Expression, variables: dict[str, Any]) -> bool | Exception:
    try:
        return expression.program.holds(variables)
    except (Failed, NotEvaluated) as error:
        return error


def _place(request: Request, expression: Expression) -> tuple[Path, list[Any]]:
    """The field that the expression is most likely about, and the values of all that it reads."""
    read = values_at(request.change.new, expression.paths("object"))
    present = [path for path, value in read if value is not None and path not in (("kind",), ("metadata", "name"))]
    return (present or [path for path, _ in read] or [()])[0], [value for _, value in read]


def _may_be_defaulted(request: Request, expression: Expression, key: str | None) -> bool:
    """Whether a cluster may add a missing field. We know the defaults of a kind only from its CRD."""
    if key is None or key in ("labels", "annotations", "data"):
        return False
    if any(path[:2] == ("metadata", key) for name in ("object", "oldObject") for path in expression.paths(name)):
        return True
    of_others = any(key in path for name in ("params", "namespaceObject") for path in expression.paths(name))
    in_maps = [(field, key) for field in ("labels", "annotations", "data")]
    is_map_key = any(path[-2:] in in_maps for path in expression.paths("object"))
    return request.definition is None and not of_others and not is_map_key
