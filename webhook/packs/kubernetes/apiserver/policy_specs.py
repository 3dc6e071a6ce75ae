"""What admission policies and their bindings say."""

from functools import cached_property
from typing import Any, Literal, TypeVar

import msgspec

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Key, Object
from webhook.packs.kubernetes.apiserver.cel.programs import Program
from webhook.packs.kubernetes.apiserver.matching import Match, selects
from webhook.packs.kubernetes.apiserver.wording import NotEvaluated, sentence
from webhook.syntax.text import format_path

T = TypeVar("T")


class Named(msgspec.Struct):
    name: str
    expression: str


class Check(msgspec.Struct, rename="camel"):
    expression: str
    message: str = ""
    message_expression: str = ""


class ParamKind(msgspec.Struct, rename="camel"):
    api_version: str
    kind: str

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]


class _AnyPolicy(msgspec.Struct, rename="camel", dict=True):
    match_constraints: Match
    match_conditions: list[Named] = []
    variables: list[Named] = []
    param_kind: ParamKind | None = None

    @cached_property
    def conditions(self) -> list[Program]:
        return [self.program(each.expression) for each in self.match_conditions]

    def program(self, expression: str) -> Program:
        return Program(expression, ((f"variables_{each.name}", each.expression) for each in self.variables))


class PolicySpec(_AnyPolicy):
    validations: list[Check] = []
    failure_policy: Literal["Fail", "Ignore"] = "Fail"

    @cached_property
    def checks(self) -> list[tuple[Check, Program, Program]]:
        """Each check, with the programs of its expression and of its message."""
        return [
            (each, self.program(each.expression), self.program(each.message_expression or "''"))
            for each in self.validations
        ]


class Mutation(msgspec.Struct, rename="camel"):
    apply_configuration: Check | None = None
    json_patch: Check | None = None


class MutatingSpec(_AnyPolicy):
    mutations: list[Mutation] = []


class MutatingBindingSpec(msgspec.Struct, rename="camel"):
    policy_name: str
    match_resources: Match = msgspec.field(default_factory=Match)


class ParamRef(msgspec.Struct, rename="camel", dict=True):
    name: str = ""
    namespace: str = ""
    selector: Any = None
    parameter_not_found_action: Literal["Allow", "Deny"] = "Deny"

    def __post_init__(self) -> None:
        self._selector = Field(self.selector, ("selector",)).selector()

    def selects(self, obj: Object) -> bool:
        """The object's namespace is left aside."""
        return Key.of(obj).name == self.name if self.name else selects(self._selector, obj)


class BindingSpec(msgspec.Struct, rename="camel"):
    policy_name: str
    validation_actions: list[Literal["Deny", "Warn", "Audit"]]
    match_resources: Match = msgspec.field(default_factory=Match)
    param_ref: ParamRef | None = None


def spec_of(obj: Object, type_: type[T]) -> T:
    """Raises `NotEvaluated` for one that no cluster would take."""
    try:
        return msgspec.convert(_without_nulls(obj.get("spec")), type_)
    except msgspec.ValidationError as error:
        raise NotEvaluated(f"its spec is malformed: {sentence(str(error))}") from error
    except Malformed as error:
        raise NotEvaluated(f"its {format_path(error.finding.path)} {error}") from error


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
