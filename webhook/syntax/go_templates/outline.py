"""Finds what a template reads from its data and which functions it calls, without running it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec

from webhook.syntax.go_templates.tree import (
    Action,
    Chain,
    Constant,
    Control,
    DotField,
    Function,
    If,
    Invoke,
    Node,
    Operand,
    Pipeline,
    Range,
    Template,
    Variable,
    With,
)


class Call(NamedTuple):
    position: int
    # Empty where a value stands in the place of the function, as in `.a "b"`.
    name: str
    # A value that is piped in counts as one.
    arguments: int
    always: bool


class Outline(msgspec.Struct, frozen=True):
    """Something happens "always" if every run gets to it. A branch may not, and `and` and `or` may stop early."""

    # Each path into the data, such as `a` or `a.b`, and whether it is always read.
    reads: Mapping[str, bool]
    # One for each function and number of arguments.
    calls: tuple[Call, ...]
    # Where each function is first named.
    functions: Mapping[str, int]
    # False if the output is the same whatever the data is.
    uses_data: bool
    # Where each template that it does not define is first called.
    undefined: Mapping[str, int]


_Path = tuple[str, ...]


class _Place(NamedTuple):
    always: bool
    # The path from the data to the dot. None where it is unknown, as inside `range`.
    dot: _Path | None
    # There `$` is whatever the caller gives.
    is_in_definition: bool = False


_TOP = _Place(always=True, dot=())
_IN_A_DEFINITION = _Place(always=False, dot=None, is_in_definition=True)


def outline_of(template: Template) -> Outline:
    # Each read starts at a variable, or with an empty name at the data. What a variable holds is known only at the end.
    reads: list[tuple[str, _Path, bool]] = []
    variables: dict[str, _Path | None] = {"": (), "$": ()}
    calls: dict[tuple[str, int], Call] = {}
    undefined: dict[str, int] = {}
    uses_data = False
    # Each entry has a node, where it stands, and the number of arguments that it is given.
    stack: list[tuple[Node | Operand, _Place, int]] = [
        *((node, _IN_A_DEFINITION, 0) for body in template.definitions.values() for node in reversed(body)),
        *((node, _TOP, 0) for node in reversed(template.body)),
    ]
    while stack:
        node, place, arguments = stack.pop()
        if isinstance(node, Function) or (arguments and _is_plain_value(node, place)):
            name = node.name if isinstance(node, Function) else ""
            earlier = calls.get((name, arguments))
            if not earlier or (place.always and not earlier.always):
                calls[name, arguments] = Call(node.position, name, arguments, place.always)
        if isinstance(node, DotField) and place.dot is not None:
            uses_data = True
            reads.append(("", place.dot + node.names, place.always))
        elif isinstance(node, Variable) and not place.is_in_definition:
            uses_data |= node.name == "$"
            reads.append((node.name, node.fields, place.always))
        elif isinstance(node, Action):
            stack.append((node.pipeline, place, 0))
        elif isinstance(node, Pipeline):
            for name in node.variables:
                # One that is set twice may hold either value.
                variables[name] = None if name in variables else _path_of(node, place)
            stack += reversed([*_operands(node, place)])
        elif isinstance(node, Chain):
            if isinstance(node.operand, Pipeline) and (path := _path_of(node.operand, place)) is not None:
                reads.append(("", path + node.fields, place.always))
            stack.append((node.operand, place, 0))
        elif isinstance(node, Control | Invoke):
            if isinstance(node, Range):
                # Its variables hold the items, and not the pipeline's value.
                variables |= dict.fromkeys(node.pipeline.variables)
            stack += reversed([(part, where, 0) for part, where in _parts(node, place)])
        if isinstance(node, Invoke) and node.name not in template.definitions:
            undefined.setdefault(node.name.decode(errors="replace"), node.position)
    return Outline(_resolved(reads, variables), tuple(calls.values()), template.functions, uses_data, undefined)


def _resolved(reads: list[tuple[str, _Path, bool]], variables: Mapping[str, _Path | None]) -> dict[str, bool]:
    paths: dict[str, bool] = {}
    for variable, fields, always in reads:
        if fields and (start := variables.get(variable)) is not None:
            path = ".".join(start + fields)
            paths[path] = always or paths.get(path, False)
    return paths


def _path_of(pipeline: Pipeline, place: _Place) -> _Path | None:
    """Where a pipeline's value is in the data, if it is the data itself or one of its keys."""
    match pipeline.commands:
        case [[DotField(names=names)]] if place.dot == () and len(names) <= 1:
            return names
        # A path is written with dots, so it cannot tell a key that holds one from a field.
        case [[Function(name="index"), DotField(names=()), Constant(value=bytes(key))]] if b"." not in key:
            return (key.decode(errors="replace"),) if place.dot == () else None
    return None


def _is_plain_value(node: Node | Operand, place: _Place) -> bool:
    """Whether it is certainly no function. A field of something unknown may be a method, such as a time's `Format`."""
    if isinstance(node, DotField):
        return not node.names or place.dot is not None
    return isinstance(node, Constant | Pipeline) or (isinstance(node, Variable) and not node.fields)


def _operands(pipeline: Pipeline, place: _Place) -> Iterator[tuple[Operand, _Place, int]]:
    for stage, (first, *arguments) in enumerate(pipeline.commands):
        yield first, place, len(arguments) + (stage > 0)
        is_lazy = isinstance(first, Function) and first.name in ("and", "or")
        for index, argument in enumerate(arguments):
            # In `.a upper` the one fault is the missing pipe, and not that `upper` gets nothing.
            if not (isinstance(argument, Function) and _is_plain_value(first, place)):
                yield argument, place._replace(always=False) if is_lazy and index else place, 0


def _parts(node: Control | Invoke, place: _Place) -> Iterator[tuple[Node | Operand, _Place]]:
    if node.pipeline:
        yield node.pipeline, place
    if isinstance(node, Control):
        branch = place._replace(always=False)
        dot = _path_of(node.pipeline, place) if isinstance(node, With) else None
        body = branch if isinstance(node, If) else branch._replace(dot=dot)
        yield from ((each, body) for each in node.body)
        yield from ((each, branch) for each in node.otherwise)
