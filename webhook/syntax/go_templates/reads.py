"""Finds the fields that a template reads from its data, without running it."""

from collections.abc import Iterator

from webhook.syntax.go_templates.tree import (
    Action,
    Chain,
    Control,
    DotField,
    Function,
    If,
    Invoke,
    Node,
    Operand,
    Pipeline,
    Template,
)


def reads_of(template: Template) -> Iterator[tuple[DotField, bool]]:
    """Each `.name` in order, and whether every run reads it. A branch may not, and `and` and `or` may stop early.

    The body of a `with`, `range` or `define` is left out, since the dot is no longer the data there.
    """
    stack: list[tuple[Node | Operand, bool]] = [(node, True) for node in reversed(template.body)]
    while stack:
        node, always = stack.pop()
        if isinstance(node, DotField) and node.names:
            yield node, always
        stack += reversed([(part, always and certain) for part, certain in _parts(node)])


def _parts(node: Node | Operand) -> Iterator[tuple[Node | Operand, bool]]:
    """What runs with the same dot as `node`, and whether it does so whenever `node` does."""
    if isinstance(node, Action | Control | Invoke) and node.pipeline:
        yield node.pipeline, True
    if isinstance(node, Control):
        yield from ((each, False) for each in (node.body if isinstance(node, If) else ()) + node.otherwise)
    elif isinstance(node, Chain):
        yield node.operand, True
    elif isinstance(node, Pipeline):
        for command in node.commands:
            is_lazy = isinstance(command[0], Function) and command[0].name in ("and", "or")
            yield from ((operand, index < 2 or not is_lazy) for index, operand in enumerate(command))
