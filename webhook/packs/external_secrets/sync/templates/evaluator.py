"""Walks the tree of our own parser as Go's `text/template` does with `missingkey=error`."""

from collections.abc import Iterable, Mapping, Sequence

from webhook.packs.external_secrets.rules import functions as operator
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.templates.functions import FUNCTIONS
from webhook.packs.external_secrets.sync.templates.values import Strings, Value, check_size, printed
from webhook.syntax.go_templates import tree
from webhook.syntax.go_templates.errors import TemplateSyntaxError, line_and_column
from webhook.syntax.go_templates.parser import parse
from webhook.syntax.text import quote

MAX_STEPS = 200_000

_Variables = list[tuple[str, Value]]
_Jump = tree.Break | tree.Continue | None


def render(text: str, data: Mapping[str, bytes], *, is_secret: bool = False) -> bytes:
    """The reason for a failure may quote a word of the template, so it is left out if the template `is_secret`."""
    run = _Run()
    try:
        return run.render(parse(text), Strings({key.encode(): value for key, value in data.items()}))
    except TemplateSyntaxError as error:
        position, reason = error.position, error.reason
    except Failure as failure:
        position, reason = run.position, str(failure)
    except RecursionError:
        position, reason = run.position, "the template is nested too deeply"
    line, column = line_and_column(text, position)
    raise Failure(f"line {line}, column {column}: {'the template fails here' if is_secret else reason}")


class _Run:
    def __init__(self) -> None:
        self.position = 0
        self._steps = 0
        self._output = bytearray()
        self._definitions: Mapping[bytes, Sequence[tree.Node]] = {}

    def render(self, template: tree.Template, data: Value) -> bytes:
        for name, position in template.functions.items():
            if name not in FUNCTIONS and name not in ("and", "or"):
                self.position = position
                # Any other word may be a password that was written between braces.
                is_known = name in operator.FUNCTIONS or name in operator.WITHHELD
                raise Failure(f"{f'the function {quote(name)}' if is_known else 'this function'} is not supported")
        self._definitions = template.definitions
        self._walk(template.body, data, [("$", data)])
        return bytes(self._output)

    def _step(self, position: int) -> None:
        self.position = position
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise Failure(f"the template takes more than {MAX_STEPS:,} steps")

    def _write(self, text: bytes) -> None:
        check_size(len(self._output) + len(text))
        self._output += text

    def _walk(self, nodes: Sequence[tree.Node], dot: Value, variables: _Variables) -> _Jump:
        for node in nodes:
            self._step(node.position)
            match node:
                case tree.Text():
                    self._write(node.value)
                case tree.Action():
                    value = self._pipeline(node.pipeline, dot, variables)
                    if not node.pipeline.variables:
                        self._write(printed(value))
                case tree.Invoke():
                    if node.name not in self._definitions:
                        raise Failure("no template of this name is defined")
                    value = self._pipeline(node.pipeline, dot, variables) if node.pipeline else None
                    self._walk(self._definitions[node.name], value, [("$", value)])
                case tree.Break() | tree.Continue():
                    return node
                case _:
                    outer = len(variables)
                    jump = self._control(node, dot, variables)
                    del variables[outer:]
                    if jump:
                        return jump
        return None

    def _control(self, node: tree.Control, dot: Value, variables: _Variables) -> _Jump:
        value = self._pipeline(node.pipeline, dot, variables)
        if not isinstance(node, tree.Range):
            inner = value if value and isinstance(node, tree.With) else dot
            return self._walk(node.body if value else node.otherwise, inner, variables)
        outer, is_empty = len(variables), True
        for key, item in _entries(value):
            self._step(node.position)
            is_empty = False
            for name, each in zip(reversed(node.pipeline.variables), (item, key), strict=False):
                variables[_slot(variables, name)] = name, each
            jump = self._walk(node.body, item, variables)
            del variables[outer:]
            if isinstance(jump, tree.Break):
                break
        return self._walk(node.otherwise, dot, variables) if is_empty else None

    def _pipeline(self, pipeline: tree.Pipeline, dot: Value, variables: _Variables) -> Value:
        piped: list[Value] = []
        for command in pipeline.commands:
            piped = [self._command(command, piped, dot, variables)]
        for name in pipeline.variables:
            if pipeline.assigns:
                variables[_slot(variables, name)] = name, piped[0]
            else:
                variables.append((name, piped[0]))
        return piped[0]

    def _command(self, command: Sequence[tree.Operand], piped: list[Value], dot: Value, variables: _Variables) -> Value:
        first, *operands = command
        self._step(first.position)
        if not isinstance(first, tree.Function):
            if operands or piped:
                raise Failure("only a function takes arguments")
            return self._operand(first, dot, variables)
        arguments: list[Value] = []
        for operand in operands:
            arguments.append(self._operand(operand, dot, variables))
            if first.name == ("or" if arguments[-1] else "and"):
                return arguments[-1]
        self.position = first.position
        return _call(first.name, arguments + piped)

    def _operand(self, operand: tree.Operand, dot: Value, variables: _Variables) -> Value:
        self._step(operand.position)
        match operand:
            case tree.Constant(value=value):
                if isinstance(value, complex):
                    raise Failure("complex numbers are not supported")
                return value
            case tree.Field():
                return _follow(dot, operand.names)
            case tree.Variable():
                return _follow(variables[_slot(variables, operand.name)][1], operand.fields)
            case tree.Chain():
                return _follow(self._operand(operand.operand, dot, variables), operand.fields)
            case tree.Function():
                return _call(operand.name, [])
        return self._pipeline(operand, dot, variables)


def _call(name: str, arguments: list[Value]) -> Value:
    try:
        result = arguments[-1] if name in ("and", "or") else FUNCTIONS[name](*arguments)
        check_size(len(result) if isinstance(result, bytes) else 0)
    except (TypeError, IndexError):
        raise Failure(f"{name} does not take these arguments") from None
    except Failure as failure:
        raise Failure(f"{name}: {failure}") from None
    return result


def _follow(value: Value, names: Sequence[str]) -> Value:
    for name in names:
        if not isinstance(value, dict) or name.encode() not in value:
            raise Failure(f"there is no key {quote(name)}")
        value = value[name.encode()]
    return value


def _slot(variables: _Variables, name: str) -> int:
    for index in reversed(range(len(variables))):
        if variables[index][0] == name:
            return index
    raise Failure("a variable is not declared")


def _entries(value: Value) -> Iterable[tuple[Value, Value]]:
    if isinstance(value, dict):
        return [(key, value[key]) for key in sorted(value)]
    if type(value) is int:
        return enumerate(range(value))
    if isinstance(value, list | None):
        return enumerate(value or ())
    raise Failure("range takes a map, a list or an integer")
