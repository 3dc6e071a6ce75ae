"""Works out which MutatingAdmissionPolicies may change an object, and which of its fields."""

from collections.abc import Iterator
from functools import cached_property

from webhook.engine.model import Path
from webhook.engine.world import FactMissing
from webhook.packs.kubernetes.apiserver.contents import MUTATING_BINDING, MUTATING_POLICY, Contents
from webhook.packs.kubernetes.apiserver.matching import Match, Request, version_for
from webhook.packs.kubernetes.apiserver.mutations import applied_fields, patched_fields
from webhook.packs.kubernetes.apiserver.policy_inputs import PolicyInputs
from webhook.packs.kubernetes.apiserver.policy_specs import MutatingBindingSpec, MutatingSpec, spec_of
from webhook.packs.kubernetes.apiserver.wording import NotEvaluated
from webhook.syntax.text import quote


class Mutators:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._bound: list[_Mutator] = []
        policies = contents.by_name(MUTATING_POLICY)
        for name, stored in sorted(contents.by_name(MUTATING_BINDING).items()):
            binding, policy = MutatingBindingSpec(name), None
            try:
                binding = spec_of(stored, MutatingBindingSpec)
                if binding.policy_name in policies:
                    policy = spec_of(policies[binding.policy_name], MutatingSpec)
                elif contents.complete:
                    continue
            except NotEvaluated:
                # Like one that the files lack, a policy that cannot be read may write anything.
                pass
            self._bound.append(_Mutator(policy, binding))

    def writers(self, request: Request) -> dict[Path, str]:
        """The fields that may be written, each with the name of a policy that may write it."""
        # Each of them sees what the others have written, so none can be ruled out by such a field.
        anything: dict[Path, str] = {(): ""}
        candidates = [each for each in self._bound if each.may_apply(request.after(anything), None)]
        writers: dict[Path, str] = {}
        for mutator in candidates:
            others = request.after({path: "" for each in candidates if each is not mutator for path in each.fields})
            if mutator.may_apply(others, self._contents):
                writers |= dict.fromkeys(mutator.fields, mutator.named)
        return writers


class _Mutator:
    def __init__(self, policy: MutatingSpec | None, binding: MutatingBindingSpec) -> None:
        self._policy = policy or MutatingSpec(Match())
        self._binding = binding
        self._is_known = policy is not None
        self.named = f"the {MUTATING_POLICY.kind} {quote(binding.policy_name)}"

    @cached_property
    def fields(self) -> list[Path]:
        return list(self._fields()) if self._is_known else [()]

    def may_apply(self, request: Request, contents: Contents | None) -> bool:
        """The policy's conditions count only when `contents` is given."""
        policy = self._policy
        try:
            if not (version := version_for(request, policy.match_constraints, self._binding.match_resources)):
                return False
            if contents is None or policy.param_kind or not policy.match_conditions:
                return True
            inputs = PolicyInputs.of(request, version, contents)
        except (NotEvaluated, FactMissing):
            return True
        return all(inputs.outcome(each) is not False for each in policy.conditions)

    def _fields(self) -> Iterator[Path]:
        for mutation in self._policy.mutations:
            if mutation.apply_configuration:
                yield from applied_fields(self._policy.program(mutation.apply_configuration.expression).tree)
            elif mutation.json_patch:
                yield from patched_fields(self._policy.program(mutation.json_patch.expression).tree)
