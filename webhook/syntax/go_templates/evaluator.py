"""Walks the tree of our own parser as Go's `text/template` does."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from webhook.syntax.go_templates import tree
from webhook.syntax.go_templates.errors import MissingKey, RunError, UnknownFunction
from webhook.syntax.go_templates.functions import FUNCTIONS
from webhook.syntax.go_templates.parser import parse
from webhook.syntax.go_templates.values import Value, check_size, printed
from webhook.syntax.text import quote

MAX_STEPS = 200_000

_Variables = list[tuple[str, Value]]
_Jump = tree.Break | tree.Continue | None


def execute(
    text: str, data: Value, functions: Mapping[str, Callable[..., Value]] = FUNCTIONS, *, strict: bool = True
) -> bytes:
    """Raises `TemplateSyntaxError` or `RunError`. `strict` is Go's `missingkey=error`."""
    run = _Run(functions, strict=strict)
    try:
        return run.render(parse(text), data)
    except RunError as error:
        failure = error
    except RecursionError:
        failure = RunError("the template is nested too deeply")
    failure.position = run.position
    raise failure


class _Run:
    def __init__(self, functions: Mapping[str, Callable[..., Value]], *, strict: bool) -> None:
        self._functions, self._strict = functions, strict
        self.position = 0
        self._steps = 0
        self._output = bytearray()
        self._definitions: Mapping[bytes, Sequence[tree.Node]] = {}

    def render(self, template: tree.Template, data: Value) -> bytes:
        for name, position in template.functions.items():
            if name not in self._functions and name not in ("and", "or"):
                self.position = position
                raise UnknownFunction(name)
        self._definitions = template.definitions
        self._walk(template.body, data, [("$", data)])
        return bytes(self._output)

    def _step(self, position: int) -> None:
        self.position = position
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise RunError(f"the template takes more than {MAX_STEPS:,} steps")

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
                        self._write(b"<no value>" if value is None and not self._strict else printed(value))
                case tree.Invoke():
                    if node.name not in self._definitions:
                        raise RunError("no template of this name is defined")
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
                raise RunError("only a function takes arguments")
            return self._operand(first, dot, variables)
        arguments: list[Value] = []
        for operand in operands:
            arguments.append(self._operand(operand, dot, variables))
            if first.name == ("or" if arguments[-1] else "and"):
                return arguments[-1]
        self.position = first.position
        return self._call(first.name, arguments + piped)

    def _operand(self, operand: tree.Operand, dot: Value, variables: _Variables) -> Value:
        self._step(operand.position)
        match operand:
            case tree.Constant(value=value):
                if isinstance(value, complex):
                    raise RunError("complex numbers are not supported")
                return value
            case tree.DotField():
                return self._follow(dot, operand.names)
            case tree.Variable():
                return self._follow(variables[_slot(variables, operand.name)][1], operand.fields)
            case tree.Chain():
                return self._follow(self._operand(operand.operand, dot, variables), operand.fields)
            case tree.Function():
                return self._call(operand.name, [])
        return self._pipeline(operand, dot, variables)

    def _call(self, name: str, arguments: list[Value]) -> Value:
        try:
            result = arguments[-1] if name in ("and", "or") else self._functions[name](*arguments)
            check_size(len(result) if isinstance(result, bytes) else 0)
        except (TypeError, IndexError):
            raise RunError(f"{name} does not take these arguments") from None
        except RunError as failure:
            raise RunError(f"{name}: {failure}") from None
        return result

    def _follow(self, value: Value, names: Sequence[str]) -> Value:
        for name in names:
            if isinstance(value, dict) and name.encode() in value:
                value = value[name.encode()]
            elif self._strict or not isinstance(value, dict | None):
                raise MissingKey(f"there is no key {quote(name)}")
            else:
                value = None
        return value


def _slot(variables: _Variables, name: str) -> int:
    for index in reversed(range(len(variables))):
        if variables[index][0] == name:
            return index
    raise RunError("a variable is not declared")


def _entries(value: Value) -> Iterable[tuple[Value, Value]]:
    if isinstance(value, dict):
        return [(key, value[key]) for key in sorted(value)]
    if type(value) is int:
        return enumerate(range(value))
    if isinstance(value, list | None):
        return enumerate(value or ())
    raise RunError("range takes a map, a list or an integer")
