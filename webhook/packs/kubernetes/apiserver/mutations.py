"""Finds the fields of an object that MutatingAdmissionPolicies may write. Their mutations are read, and never run."""

import re
from collections.abc import Iterator
from functools import cached_property

from webhook.engine.model import Path
from webhook.engine.world import FactMissing
from webhook.packs.kubernetes.apiserver.cel.reads import EACH
from webhook.packs.kubernetes.apiserver.cel.trees import Node
from webhook.packs.kubernetes.apiserver.contents import MUTATING_BINDING, MUTATING_POLICY, Contents
from webhook.packs.kubernetes.apiserver.matching import Match, WriteRequest, version_for
from webhook.packs.kubernetes.apiserver.policy_inputs import PolicyInputs
from webhook.packs.kubernetes.apiserver.policy_specs import MutatingBindingSpec, MutatingSpec, spec_of
from webhook.packs.kubernetes.apiserver.wording import NotEvaluated
from webhook.syntax.text import quote

# In a JSON pointer that an expression puts together, these stand for one unknown step, and for any text at all.
_ANY_STEP, _ANY_TEXT = "\0", "\1"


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

    def writers(self, request: WriteRequest) -> dict[Path, str]:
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

    def may_apply(self, request: WriteRequest, contents: Contents | None) -> bool:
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
                yield from _applied_fields(self._policy.program(mutation.apply_configuration.expression).tree)
            elif mutation.json_patch:
                yield from _patched_fields(self._policy.program(mutation.json_patch.expression).tree)


def _applied_fields(node: Node, path: Path = ()) -> Iterator[Path]:
    """Those of an apply configuration, which is merged into the object."""
    match node:
        case Node("group", _, choices) | Node("operator", "?", [_, _, _] as choices):
            for choice in choices[-2:]:
                yield from _applied_fields(choice, path)
        case Node("method", "bind", [*_, body]):
            yield from _applied_fields(body, path)
        case Node("struct" | "map", _, entries):
            for key, value in (entry.parts for entry in entries):
                step = key.text if node.form == "struct" else key.string
                yield from _applied_fields(value, (*path, step)) if step else [path]
        case Node("method", "map", [source, variable, *_, Node("struct", _, entries)]) if _is_own_list(source, path):
            # Items are merged by their names, so an item that keeps its name adds nothing to the list.
            changed = tuple(entry for entry in entries if not _keeps_name(entry, variable.text))
            yield from _applied_fields(Node("struct", "", changed), (*path, EACH)) if changed != entries else [path]
        case _:
            yield path


def _patched_fields(tree: Node) -> Iterator[Path]:
    """Those of a JSON patch."""
    operations = [node for node in tree.walk() if (node.form, node.text) == ("struct", "JSONPatch")]
    if not operations:
        yield ()
    for operation in operations:
        fields = {entry.parts[0].text: entry.parts[1] for entry in operation.parts}
        verb = fields["op"].string if "op" in fields else None
        written = () if verb == "test" else ("path",) if verb == "copy" else ("path", "from")
        yield from (_path_of(_pointer(fields[name])) for name in written if name in fields)


def _is_own_list(source: Node, path: Path) -> bool:
    if (source.form, source.text) == ("method", "filter"):
        return _is_own_list(source.parts[0], path)
    return [node.text for node in source.walk()] == [*reversed(path), "object"]


def _keeps_name(entry: Node, variable: str) -> bool:
    return [node.text for node in entry.walk()] == ["", "name", "name", variable]


def _pointer(node: Node) -> str:
    match node:
        case Node("operator", "+", parts) | Node("group", _, parts):
            return "".join(map(_pointer, parts))
        case Node("method", "escapeKey", [_, key]):
            return _ANY_STEP if key.string is None else key.string.replace("~", "~0").replace("/", "~1")
        case Node("call", "string"):
            return _ANY_STEP
    return _ANY_TEXT if node.string is None else node.string


def _path_of(pointer: str) -> Path:
    path: list[str | int] = []
    for step in pointer.split("/")[1:] if pointer.startswith("/") else ():
        if _ANY_TEXT in step:
            break
        is_any = _ANY_STEP in step or re.fullmatch("-|[0-9]+", step)
        path.append(EACH if is_any else step.replace("~1", "/").replace("~0", "~"))
    # To add or remove an item changes the whole list.
    return tuple(path[:-1] if path[-1:] == [EACH] else path)
