"""Runs expressions, and tells an error that the cluster would have too from one that is only ours."""

import contextlib
import re
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from webhook.isolation.limits import ChildFailed, TooCostly
from webhook.packs.kubernetes.apiserver.cel.costs import MAX_TURNS, is_surely_cheap
from webhook.packs.kubernetes.apiserver.cel.reads import Read, Reads
from webhook.packs.kubernetes.apiserver.cel.spelling import Spelling
from webhook.packs.kubernetes.apiserver.cel.trees import Node, bind, parse
from webhook.packs.kubernetes.apiserver.wording import NotEvaluated, sentence
from webhook.syntax.text import quote

if TYPE_CHECKING:
    from cel_expr_python import cel

# Gives the reason why what the cluster would read is not known, or None if it is.
Doubter = Callable[[Read], Exception | None]

# An error of the library has no type and no fields, so these patterns are the only way to tell one from another.
_STATUS = re.compile(r"^[A-Z_]+: (?:ERROR: <input>:\d+:\d+: |\w+Error: )?| \[[A-Z_]+\]$")
_UNDECLARED = re.compile(r"undeclared reference to '([^'.]*)")
_MISSING_KEY = re.compile(r'Key not found in map : "?(.*?)"?$')
_TOO_MANY_TURNS = re.compile("Iteration budget")
# Kubernetes says false where `has` or `.?` meets a value that has no fields, and the library gives an error.
_NO_FIELDS = re.compile(r"Applying SELECT to non-message|_\?\._|_\[\?_\]|Non-CEL value")
_MAP_TRANSFORM = re.compile(r"cel\.@mapInsert")


class ExpressionFailed(Exception):
    """The expression ends in an error, as it would in a cluster."""


class Program:
    """An expression, together with those of the named expressions before it that it needs."""

    def __init__(self, written: str, named: Iterable[tuple[str, str]] = (), *, escaped_fields: bool = False) -> None:
        self.written = written
        # Set once it has met a limit of time or memory.
        self._limit = ""
        # The expression, or the named one before it, that could not be parsed.
        self._unparsed: str | None = None
        # The comparisons and sums in which the order of the left list means nothing.
        self.unordered: Container[Node] = ()
        part = written
        try:
            self.tree = parse(part, escaped_fields=escaped_fields)
            for name, part in reversed(list(named)):
                if any((node.form, node.text) == ("name", name) for node in self.tree.walk()):
                    self.tree = bind(name, parse(part), self.tree)
            self.reads = Reads(self.tree)
        except (ValueError, RecursionError):
            self._unparsed = part
            self.tree = Node("literal", "null")
            self.reads = Reads(self.tree)

    def holds(self, data: Mapping[str, Any], doubter: Doubter = lambda _: None) -> bool:
        """Raises `ExpressionFailed`, `NotEvaluated`, or the reason for a doubt on which the result may depend."""
        if not isinstance(value := self._evaluate(data, doubter), bool):
            raise ExpressionFailed("it gives neither true nor false")
        return value

    def message(self, data: Mapping[str, Any], masked: Mapping[str, Any], doubter: Doubter = lambda _: None) -> str:
        """Empty when the expression gives no message that Kubernetes would use, or one that shows a credential."""
        if any(map(doubter, self.reads.all)):
            return ""
        with contextlib.suppress(ExpressionFailed, NotEvaluated):
            text = self._evaluate(data, doubter)
            if isinstance(text, str) and "\n" not in text.strip() and text == self._evaluate(masked, doubter):
                return sentence(text)
        return ""

    def explain(self, failure: ExpressionFailed, masked: Mapping[str, Any]) -> str:
        """The library's message may quote a value, so it is shown only if it is the same without the credentials."""
        try:
            self.holds(masked)
        except (ExpressionFailed, NotEvaluated) as again:
            if again.args == failure.args:
                missing = _MISSING_KEY.search(str(failure))
                return f"there is no {quote(missing[1])}" if missing else sentence(str(failure))
        return "it ends in an error"

    def _evaluate(self, data: Mapping[str, Any], doubter: Doubter) -> object:
        if self._unparsed is not None:
            error = syntax_error(self._unparsed)
            raise NotEvaluated(f"Syntax error: {error}" if error else "it is nested too deeply")
        doubts = {read.node: doubt for read in self.reads.all if (doubt := doubter(read))}
        text = Spelling(doubts, self.unordered).of(self.tree)
        variables = {read.path[0] for read in self.reads.all}
        data = {name: value for name, value in data.items() if name in variables}
        try:
            compiled = _compiled(text)
            if not is_surely_cheap(self.tree, data):
                self._prove_bounded(compiled, data)
            result = compiled.eval(data=data)
            value = result.value()
        except RuntimeError as error:
            reason = f"it loops more than {MAX_TURNS:,} times" if _TOO_MANY_TURNS.search(str(error)) else _plain(error)
            raise NotEvaluated(sentence(reason)) from error
        if type(value) is not str or result.type().name() != "ERROR":
            return value
        # Of several errors the library keeps one, so any error may hide one that is only ours.
        if doubts:
            raise next(iter(doubts.values()))
        if lacking := _lacking(text):
            raise NotEvaluated(lacking)
        if _MAP_TRANSFORM.search(value):
            raise NotEvaluated('Gatehouse does not have "transformMap"')
        if _NO_FIELDS.search(value):
            raise NotEvaluated("it looks for a field in a value that has none")
        raise ExpressionFailed(_plain(value))

    def _prove_bounded(self, compiled: "cel.Expression", data: Mapping[str, Any]) -> None:
        """Once it has met a limit it is not tried again, or every further object would take as long."""
        # Few runs get this far, and the module loads asyncio.
        from webhook.isolation.child import try_in_a_child

        def run() -> None:
            with contextlib.suppress(RuntimeError):
                compiled.eval(data=data).value()

        try:
            if not self._limit:
                return try_in_a_child(run)
        except TooCostly as limit:
            self._limit = f"it can take {limit}"
        except ChildFailed as error:
            raise NotEvaluated(f"its cost could not be measured: {error}") from error
        raise NotEvaluated(self._limit)


def syntax_error(expression: str) -> str:
    """Empty for an expression that parses. Raises `NotEvaluated`."""
    try:
        _compiled(expression)
    except RuntimeError as error:
        return sentence(_plain(error).partition("Syntax error: ")[2])
    return ""


@cache
def _compiled(text: str) -> "cel.Expression":
    # Unchecked, so that an expression is evaluated whenever its result does not depend on what we lack.
    return _environment().compile(text, disable_check=True)


@cache
def _lacking(text: str) -> str:
    """What the expression uses and we do not have."""
    try:
        _environment().compile(text)
    except RuntimeError as error:
        name = _UNDECLARED.search(str(error))
        return f"Gatehouse does not have {quote(name[1])}" if name else sentence(_plain(error))
    return ""


def _plain(error: object) -> str:
    return _STATUS.sub("", str(error).partition("\n")[0])


@cache
def _environment() -> "cel.Env":
    """Raises `NotEvaluated` on a Python that the library is not built for."""
    try:
        from webhook.packs.kubernetes.apiserver.cel.library import environment
    except ModuleNotFoundError as error:
        if error.name != "cel_expr_python":
            raise
        raise NotEvaluated("CEL needs the package cel-expr-python, which comes with Python 3.11 to 3.14") from error
    return environment()
