"""Evaluates ValidatingAdmissionPolicies through their bindings."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import msgspec

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Finding, Object, Path, metadata_map
from webhook.engine.world import FactMissing
from webhook.packs.kubernetes.apiserver.cel.programs import ExpressionFailed, Program, syntax_error
from webhook.packs.kubernetes.apiserver.cel.reads import values_at
from webhook.packs.kubernetes.apiserver.contents import ALL_PARAMETERS, BINDING, POLICY, Contents
from webhook.packs.kubernetes.apiserver.matching import WriteRequest, version_for
from webhook.packs.kubernetes.apiserver.policy_inputs import Misconfigured, PolicyInputs, parameters
from webhook.packs.kubernetes.apiserver.policy_specs import BindingSpec, PolicySpec, spec_of
from webhook.packs.kubernetes.apiserver.wording import ASK_THE_CLUSTER, NotEvaluated, sentence
from webhook.syntax.text import quote

# No policy is asked about these, so that a bad one can always be removed.
_EXEMPT = {(POLICY.group, POLICY.kind), (BINDING.group, BINDING.kind)}
_IGNORED = ", which the cluster ignores"


class Policies:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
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

    def judge(self, request: WriteRequest) -> list[Finding]:
        change = request.change
        if (change.group, change.kind) in _EXEMPT:
            fault = self._faults.get((change.kind, change.name))
            return [*_syntax_findings(change.new)] or ([fault] if fault else [])
        # A policy that cannot be read may be about any object. A report shows that as one line.
        findings = list(self._faults.values())
        inputs_in = cache(lambda version: PolicyInputs.of(request, version, self._contents))
        findings += (finding for bound in self._bound for finding in bound.findings(request, inputs_in))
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

    def findings(self, request: WriteRequest, inputs_in: Callable[[str], PolicyInputs]) -> Iterator[Finding]:
        try:
            yield from self._as_bound(self._evaluate(request, inputs_in))
        except Misconfigured as fault:
            ignored = self._policy.failure_policy == "Ignore"
            message = f"{self._named} cannot be applied{_IGNORED * ignored}: {fault}"
            yield Finding((), None, message, "fix its binding, or create the parameter", advisory=ignored)
        except NotEvaluated as error:
            message = f"{self._named} was not evaluated: {error}"
            yield from self._as_bound([Finding((), None, message, ASK_THE_CLUSTER, error=error)])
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

    def _evaluate(self, request: WriteRequest, inputs_in: Callable[[str], PolicyInputs]) -> Iterator[Finding]:
        if not (version := version_for(request, self._policy.match_constraints, self._binding.match_resources)):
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
            yield from self._validate(request, inputs_in(version).with_object("params", params))

    def _validate(self, request: WriteRequest, inputs: PolicyInputs) -> Iterator[Finding]:
        # One condition that is false settles it, even if another ends in an error.
        conditions = [(each, inputs.outcome(each)) for each in self._policy.conditions]
        if any(outcome is False for _, outcome in conditions):
            return
        errors = [(each, outcome) for each, outcome in conditions if isinstance(outcome, Exception)]
        unknown = [each for each in errors if not isinstance(each[1], ExpressionFailed)]
        writer = self._writer_of_selected_label(request)
        if unknown or writer:
            # Whether the policy applies is not known, and makes no difference to an object that meets it.
            if unknown == errors and all(inputs.outcome(each) is True for _, each, _ in self._policy.checks):
                return
            if writer:
                raise NotEvaluated(f"{writer} may change a label that it selects by")
        if errors:
            yield self._error_finding(request, inputs, *(unknown or errors)[0])
            return
        for check, program, wording in self._policy.checks:
            outcome = inputs.outcome(program)
            if isinstance(outcome, Exception):
                yield self._error_finding(request, inputs, program, outcome)
            elif not outcome:
                said = wording.message(inputs.values, inputs.masked(), inputs.doubt) or sentence(check.message)
                message = f"{self._named}: {said or f'{quote(sentence(check.expression))} is false'}"
                yield Finding(*_place(request, program), message, "change the object to meet this policy")

    def _writer_of_selected_label(self, request: WriteRequest) -> str | None:
        matches = (self._policy.match_constraints, self._binding.match_resources)
        selectors = [each.objects for each in matches] + [each.namespaces for each in matches if request.is_namespace]
        writers = (request.label_writer(each.key) for selector in selectors for each in selector.requirements)
        return next(filter(None, writers), None)

    def _error_finding(
        self, request: WriteRequest, inputs: PolicyInputs, program: Program, error: Exception
    ) -> Finding:
        if isinstance(error, FactMissing):
            raise error
        subject = f"{self._named}: {quote(sentence(program.written))}"
        if not isinstance(error, ExpressionFailed):
            message = f"{subject} was not evaluated: {error}"
            return Finding(*_place(request, program), message, ASK_THE_CLUSTER, error=error)
        ignored = self._policy.failure_policy == "Ignore"
        message = f"{subject} fails on this object{_IGNORED * ignored}: {program.explain(error, inputs.masked())}"
        remedy = "give the policy what it reads, or make it test for that first"
        return Finding(*_place(request, program), message, remedy, advisory=ignored)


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
        yield Finding((), None, f"its expressions were not evaluated: {error}", ASK_THE_CLUSTER, error=error)


def _place(request: WriteRequest, program: Program) -> tuple[Path, list[Any]]:
    """The field that the expression is most likely about, and the values of all that it reads."""
    paths = program.reads.named("object")
    values = values_at(request.change.new, paths)
    present = (path for path, value in zip(paths, values, strict=True) if value is not None)
    telling = [path for path in present if path not in (("kind",), ("metadata", "name"))]
    return (telling or paths or [()])[0], values
