"""A parsed template. Each `position` is an index into the template's text.

Go's strings are bytes, and a literal such as "\\xff" is no UTF-8, so text, strings and template names are bytes here.
A tree is as deep as its author likes: whatever walks one uses a stack of its own, or counts its depth.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Constant:
    """`"a"`, `1`, `'a'` (which is 97), `1.5`, `2i`, `true`, or `nil` (which is None)."""

    position: int
    value: bytes | bool | int | float | complex | None


@dataclass(frozen=True, slots=True)
class Field:
    """`.a.b` has the names `a` and `b`. The dot alone has none."""

    position: int
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Variable:
    """`$x.a` has the name `$x` and the one field `a`. The variable `$` starts as the template's data."""

    position: int
    name: str
    fields: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Function:
    position: int
    name: str


@dataclass(frozen=True, slots=True)
class Chain:
    """Fields of a result, as in `(fromJson .a).b`."""

    position: int
    operand: "Function | Pipeline"
    fields: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Pipeline:
    """`$x := f 1 | g`. There is at least one command, and each has at least one operand.

    A command's result is the last argument of the next. The last result goes into `variables`, which are new unless
    the pipeline `assigns` with `=`. Only a `range` has two. As an operand, a pipeline stands in parentheses.
    """

    position: int
    commands: tuple[tuple["Operand", ...], ...]
    variables: tuple[str, ...] = ()
    assigns: bool = False


@dataclass(frozen=True, slots=True)
class Text:
    """What stands between actions, less the white space that `{{- ` and ` -}}` trim. Comments leave no node."""

    position: int
    value: bytes


@dataclass(frozen=True, slots=True)
class Action:
    """`{{ pipeline }}`, which prints its result unless it sets a variable."""

    position: int
    pipeline: Pipeline


@dataclass(frozen=True, slots=True)
class Control:
    """A block up to its `{{ end }}`. After `else if` or `else with`, that block is the only node of `otherwise`."""

    position: int
    pipeline: Pipeline
    body: tuple["Node", ...]
    otherwise: tuple["Node", ...]


class If(Control):
    __slots__ = ()


class With(Control):
    __slots__ = ()


class Range(Control):
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Break:
    position: int


@dataclass(frozen=True, slots=True)
class Continue:
    position: int


@dataclass(frozen=True, slots=True)
class Invoke:
    """`{{ template "name" pipeline }}`. A `block` is one of these and a definition. The name may be undefined."""

    position: int
    name: bytes
    pipeline: Pipeline | None


Operand: TypeAlias = Constant | Field | Variable | Function | Chain | Pipeline
Node: TypeAlias = Text | Action | If | With | Range | Break | Continue | Invoke


@dataclass(frozen=True, slots=True)
class Template:
    body: tuple[Node, ...]
    definitions: Mapping[bytes, tuple[Node, ...]]
    functions: Mapping[str, int]
    """Where each function is first named. Go refuses a template that names an unknown one, even in a dead branch."""
