"""Builds a template's tree in linear time, with a stack of open blocks in place of recursion."""

from dataclasses import dataclass, field

from webhook.syntax.go_templates.errors import TemplateSyntaxError
from webhook.syntax.go_templates.lexer import Token, scan
from webhook.syntax.go_templates.pipelines import PipelineReader, Variables
from webhook.syntax.go_templates.tree import (
    Action,
    Break,
    Continue,
    If,
    Invoke,
    Node,
    Pipeline,
    Range,
    Template,
    Text,
    With,
)
from webhook.syntax.text import quote

_CONTROLS: dict[str, type[If | With | Range]] = {"if": If, "with": With, "range": Range}
# Go's `unicode.IsSpace`. Python would strip four control characters too.
_BLANK = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def parse(text: str) -> Template:
    """Raises TemplateSyntaxError where Go's parser fails, except for unknown functions: see `Template.functions`."""
    parser = _Parser()
    for piece in scan(text):
        if isinstance(piece, Text):
            parser.add(piece)
        else:
            parser.action(piece)
    return parser.finish()


@dataclass(slots=True)
class _Scope:
    """The top level, a `define` or a `block`. None of them sees the variables or loops of another."""

    name: bytes = b""
    variables: Variables = field(default_factory=lambda: {"$": None})
    loops: int = 0


@dataclass(slots=True)
class _OpenBlock:
    keyword: Token
    pipeline: Pipeline | None = None
    """None for a `define` or a `block`."""
    outer_variables: int = 0
    follows_else: bool = False
    """An `else if` shares the `end` of the block that it continues."""
    body: list[Node] = field(default_factory=list)
    otherwise: list[Node] | None = None


class _Parser:
    def __init__(self) -> None:
        self._body: list[Node] = []
        self._open: list[_OpenBlock] = []
        self._scopes = [_Scope()]
        self._definitions: dict[bytes, tuple[Node, ...]] = {}
        self._blank_definitions: set[bytes] = set()
        self._functions: dict[str, int] = {}

    def add(self, node: Node) -> None:
        if not self._open:
            self._body.append(node)
        else:
            block = self._open[-1]
            (block.body if block.otherwise is None else block.otherwise).append(node)

    def action(self, tokens: list[Token]) -> None:
        first = tokens[0]
        match first.kind:
            case "if" | "with" | "range":
                self._control(tokens, 0)
            case "else":
                self._else(tokens)
            case "end":
                _expect_closing(tokens, 1)
                self._end(first)
            case "break" | "continue":
                _expect_closing(tokens, 1)
                if not self._scopes[-1].loops:
                    raise first.unexpected('use it only inside a "range"')
                self.add(Break(first.position) if first.kind == "break" else Continue(first.position))
            case "template":
                name = _name(tokens)
                self.add(Invoke(first.position, name, None if tokens[2].kind == "}}" else self._pipeline(tokens, 2)))
            case "define" | "block":
                self._definition(tokens)
            case _:
                self.add(Action(first.position, self._pipeline(tokens, 0)))

    def finish(self) -> Template:
        if self._open:
            keyword = next(block.keyword for block in reversed(self._open) if not block.follows_else)
            raise TemplateSyntaxError(keyword.position, f"{quote(keyword.text)} is not closed", "add its {{ end }}")
        return Template(tuple(self._body), self._definitions, self._functions)

    def _pipeline(self, tokens: list[Token], start: int, *, in_range: bool = False) -> Pipeline:
        return PipelineReader(tokens, start, self._scopes[-1].variables, self._functions).read(in_range=in_range)

    def _control(self, tokens: list[Token], at: int) -> None:
        scope, keyword = self._scopes[-1], tokens[at]
        outer_variables = len(scope.variables)
        pipeline = self._pipeline(tokens, at + 1, in_range=keyword.kind == "range")
        scope.loops += keyword.kind == "range"
        self._open.append(_OpenBlock(keyword, pipeline, outer_variables, follows_else=at > 0))

    def _else(self, tokens: list[Token]) -> None:
        block = self._open[-1] if self._open else None
        if block is None or block.pipeline is None or block.otherwise is not None:
            raise tokens[0].unexpected('use it once in an "if", a "with" or a "range"')
        block.otherwise = []
        self._scopes[-1].loops -= block.keyword.kind == "range"
        if tokens[1].kind == block.keyword.kind != "range":
            self._control(tokens, 1)
        else:
            _expect_closing(tokens, 1)

    def _definition(self, tokens: list[Token]) -> None:
        keyword, name = tokens[0], _name(tokens)
        if keyword.kind == "block":
            self.add(Invoke(keyword.position, name, self._pipeline(tokens, 2)))
        elif self._open:
            raise keyword.unexpected("move the definition to the top level")
        else:
            _expect_closing(tokens, 2)
        self._open.append(_OpenBlock(keyword))
        self._scopes.append(_Scope(name))

    def _end(self, end: Token) -> None:
        if not self._open:
            raise end.unexpected("remove it, since no block is open")
        while self._close(self._open.pop()).follows_else:
            pass

    def _close(self, block: _OpenBlock) -> _OpenBlock:
        if block.pipeline is None:
            self._define(self._scopes.pop().name, block)
            return block
        scope, keyword = self._scopes[-1], block.keyword
        scope.loops -= keyword.kind == "range" and block.otherwise is None
        while len(scope.variables) > block.outer_variables:
            scope.variables.popitem()
        control = _CONTROLS[keyword.kind]
        self.add(control(keyword.position, block.pipeline, tuple(block.body), tuple(block.otherwise or ())))
        return block

    def _define(self, name: bytes, block: _OpenBlock) -> None:
        """As in Go, a name may be defined twice only if one definition is blank. The other one counts."""
        blank = all(isinstance(node, Text) and not node.value.decode().strip(_BLANK) for node in block.body)
        if name not in self._definitions or name in self._blank_definitions:
            self._definitions[name] = tuple(block.body)
            (self._blank_definitions.add if blank else self._blank_definitions.discard)(name)
        elif not blank:
            raise TemplateSyntaxError(block.keyword.position, "a template is defined twice", "rename or remove one")


def _name(tokens: list[Token]) -> bytes:
    constant = tokens[1].constant
    if constant is None or not isinstance(constant.value, bytes):
        raise tokens[1].unexpected(f"follow {quote(tokens[0].text)} with a name in double quotes")
    return constant.value


def _expect_closing(tokens: list[Token], at: int) -> None:
    if tokens[at].kind != "}}":
        raise tokens[at].unexpected(f'end this {quote(tokens[0].text)} with "}}}}"')
