"""A parsed template. Each `position` is an index into the template's text.

Go's strings are bytes, and a literal such as "\\xff" is no UTF-8, so text, strings and template names are bytes here.
A tree is as deep as its author likes: whatever walks one uses a stack of its own, or counts its depth.
"""

from collections.abc import Mapping
from typing import TypeAlias

import msgspec


class _Positioned(msgspec.Struct, frozen=True):
    position: int


class Constant(_Positioned, frozen=True):
    """`"a"`, `1`, `'a'` (which is 97), `1.5`, `2i`, `true`, or `nil` (which is None)."""

    value: bytes | bool | int | float | complex | None


class DotField(_Positioned, frozen=True):
    """`.a.b` has the names `a` and `b`. The dot alone has none."""

    names: tuple[str, ...]


class Variable(_Positioned, frozen=True):
    """`$x.a` has the name `$x` and the one field `a`. The variable `$` starts as the template's data."""

    name: str
    fields: tuple[str, ...]


class Function(_Positioned, frozen=True):
    name: str


class Chain(_Positioned, frozen=True):
    """Fields of a result, as in `(fromJson .a).b`."""

    operand: "Function | Pipeline"
    fields: tuple[str, ...]


class Pipeline(_Positioned, frozen=True):
    """`$x := f 1 | g`. There is at least one command, and each has at least one operand.

    A command's result is the last argument of the next. The last result goes into `variables`, which are new unless
    the pipeline `assigns` with `=`. Only a `range` has two. As an operand, a pipeline stands in parentheses.
    """

    commands: tuple[tuple["Operand", ...], ...]
    variables: tuple[str, ...] = ()
    assigns: bool = False


class Text(_Positioned, frozen=True):
    """What stands between actions, less the white space that `{{- ` and ` -}}` trim. Comments leave no node."""

    value: bytes


class Action(_Positioned, frozen=True):
    """`{{ pipeline }}`, which prints its result unless it sets a variable."""

    pipeline: Pipeline


class Control(_Positioned, frozen=True):
    """A block up to its `{{ end }}`. After `else if` or `else with`, that block is the only node of `otherwise`."""

    pipeline: Pipeline
    body: tuple["Node", ...]
    otherwise: tuple["Node", ...]


class If(Control, frozen=True):
    pass


class With(Control, frozen=True):
    pass


class Range(Control, frozen=True):
    pass


class Break(_Positioned, frozen=True):
    pass


class Continue(_Positioned, frozen=True):
    pass


class Invoke(_Positioned, frozen=True):
    """`{{ template "name" pipeline }}`. A `block` is one of these and a definition. The name may be undefined."""

    name: bytes
    pipeline: Pipeline | None


Operand: TypeAlias = Constant | DotField | Variable | Function | Chain | Pipeline
Node: TypeAlias = Text | Action | If | With | Range | Break | Continue | Invoke


class Template(msgspec.Struct, frozen=True):
    body: tuple[Node, ...]
    definitions: Mapping[bytes, tuple[Node, ...]]
    functions: Mapping[str, int]
    """Where each function is first named. Go refuses a template that names an unknown one, even in a dead branch."""
