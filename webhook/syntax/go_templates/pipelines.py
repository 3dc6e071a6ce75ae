"""Reads the pipeline of one action, with a stack in place of recursion."""

from dataclasses import dataclass, field

from webhook.syntax.go_templates.errors import TemplateSyntaxError
from webhook.syntax.go_templates.lexer import Token
from webhook.syntax.go_templates.tree import Chain, Constant, DotField, Function, Operand, Pipeline, Variable
from webhook.syntax.text import quote

MAX_PARENTHESES = 10_000
"""Go's own limit."""

Variables = dict[str, None]
"""The variables in scope, in the order of their first declaration, so that a block's own are the last."""


@dataclass(slots=True)
class _Unfinished:
    position: int
    variables: tuple[str, ...] = ()
    assigns: bool = False
    commands: list[tuple[Operand, ...]] = field(default_factory=list)
    operands: list[Operand] = field(default_factory=list)

    def end_command(self) -> None:
        first = self.operands[0]
        if self.commands and (isinstance(first, Constant) or (isinstance(first, DotField) and not first.names)):
            raise TemplateSyntaxError(first.position, 'what follows "|" is no function', "name a function there")
        self.commands.append(tuple(self.operands))
        self.operands.clear()

    def finish(self, closing: Token) -> Pipeline:
        if self.operands:
            self.end_command()
        if not self.commands:
            raise TemplateSyntaxError(closing.position, f"a value is missing before {quote(closing.text)}", "add one")
        return Pipeline(self.position, tuple(self.commands), self.variables, self.assigns)


class PipelineReader:
    """Reads from the token at `start` to the action's end. It adds to `variables` and `functions` what it meets."""

    def __init__(self, tokens: list[Token], start: int, variables: Variables, functions: dict[str, int]) -> None:
        self._tokens = tokens
        self._next = start
        self._variables = variables
        self._functions = functions

    def read(self, *, in_range: bool = False) -> Pipeline:
        stack = [self._begin(self._tokens[self._next].position, in_range)]
        while (token := self._take()).kind != "}}":
            current = stack[-1]
            if token.kind == ")" and len(stack) > 1:
                inner = stack.pop().finish(token)
                stack[-1].operands.append(self._chained(inner))
            elif token.kind == "|" and current.operands:
                current.end_command()
            elif token.kind not in ("(", "constant", "field", "variable", "function"):
                raise token.unexpected("remove it, or add what is missing before it")
            elif current.operands and not token.spaced:
                raise token.unexpected("put a space between a function and each of its arguments")
            elif token.kind != "(":
                current.operands.append(self._operand(token))
            elif len(stack) > MAX_PARENTHESES:
                raise TemplateSyntaxError(token.position, "parentheses are nested too deeply", "use variables")
            else:
                stack.append(self._begin(token.position, in_range=False))
        if len(stack) > 1:
            raise TemplateSyntaxError(stack[-1].position, '"(" is not closed', 'add the ")"')
        return stack[0].finish(token)

    def _take(self) -> Token:
        self._next += 1
        return self._tokens[self._next - 1]

    def _declares(self, *marks: str) -> bool:
        return self._tokens[self._next].kind == "variable" and self._tokens[self._next + 1].kind in marks

    def _begin(self, position: int, in_range: bool) -> _Unfinished:
        pipeline = _Unfinished(position)
        if self._declares(","):
            pipeline.variables, comma = (self._take().text,), self._take()
            if not in_range:
                raise comma.unexpected('declare one variable, since only a "range" takes two')
            if self._tokens[self._next].kind != "variable":
                raise self._take().unexpected('name a second variable, as in "range $key, $value := ."')
        if self._declares(":=", "="):
            pipeline.variables += (self._take().text,)
            pipeline.assigns = self._take().kind == "="
        # As in Go, "=" declares too, and a variable is in scope in its own pipeline. Both fail only when they run.
        self._variables.update(dict.fromkeys(pipeline.variables))
        return pipeline

    def _operand(self, token: Token) -> Operand:
        if token.constant:
            return token.constant
        if token.kind == "field":
            return DotField(token.position, () if token.text == "." else (token.text[1:], *self._fields()))
        if token.kind == "function":
            self._functions.setdefault(token.text, token.position)
            return self._chained(Function(token.position, token.text))
        if token.text not in self._variables:
            remedy = 'declare it with ":=", in this block or one around it'
            raise TemplateSyntaxError(token.position, "a variable is not declared", remedy, token.text)
        return Variable(token.position, token.text, self._fields())

    def _chained(self, operand: Function | Pipeline) -> Operand:
        fields = self._fields()
        return Chain(operand.position, operand, fields) if fields else operand

    def _fields(self) -> tuple[str, ...]:
        names = []
        while (token := self._tokens[self._next]).kind == "field" and not token.spaced and token.text != ".":
            names.append(self._take().text[1:])
        return tuple(names)
