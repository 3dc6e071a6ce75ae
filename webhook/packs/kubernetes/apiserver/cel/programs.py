"""Runs expressions, and tells an error that the cluster would have too from one that is only ours."""

import re
from collections.abc import Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from webhook.packs.kubernetes.apiserver.wording import NotEvaluated, sentence
from webhook.syntax.text import quote

if TYPE_CHECKING:
    from cel_expr_python import cel

_ONLY_A_CLUSTER_KNOWS = {
    "request_userInfo": "who sends the request",
    "request_options": "how the request is sent",
    "authorizer": "what the sender may do",
}

_STATUS = re.compile(r"^[A-Z_]+: (?:ERROR: <input>:\d+:\d+: |\w+Error: )?| \[[A-Z_]+\]$")
_UNDECLARED = re.compile(r"undeclared reference to '([^']*)'")
_MISSING_KEY = re.compile(r'Key not found in map : "?(.*?)"?$')
_MISSING_VARIABLE = re.compile(r'No value with name "(\w+)"')
# Kubernetes says false where `has` or `.?` meets a value that has no fields, and the library gives an error.
_DIFFERS = re.compile(r"Applying SELECT to non-message|_\?\._|_\[\?_\]|Non-CEL value")


class Failed(Exception):
    """The expression ends in an error, as it would in a cluster."""

    @property
    def missing_key(self) -> str | None:
        return found[1] if (found := _MISSING_KEY.search(str(self))) else None

    def reason(self, program: "Program", masked: dict[str, Any]) -> str:
        """The library's message may quote a value, so it is shown only if it is the same without the credentials."""
        try:
            program.holds(masked)
            again = ""
        except (Failed, NotEvaluated) as error:
            again = str(error)
        if again != str(self):
            return "it ends in an error"
        return sentence(str(self)) if self.missing_key is None else f"there is no {quote(self.missing_key)}"


class VariableMissing(NotEvaluated):
    """The expression read a variable that the caller had no value for."""


class Program:
    def __init__(self, text: str) -> None:
        self._text = text

    @staticmethod
    @cache
    def of(text: str) -> "Program":
        return Program(text)

    def holds(self, data: Mapping[str, Any]) -> bool:
        """Raises `Failed` or `NotEvaluated`."""
        if not isinstance(value := self._evaluate(data), bool):
            raise Failed("it gives neither true nor false")
        return value

    def text(self, data: Mapping[str, Any]) -> str:
        """Empty when the expression gives no message that Kubernetes would use."""
        try:
            value = self._evaluate(data)
        except (Failed, NotEvaluated):
            return ""
        return value.strip() if isinstance(value, str) and "\n" not in value.strip() else ""

    def _evaluate(self, data: Mapping[str, Any]) -> object:
        try:
            result = self._compiled.eval(data=data)
            value = result.value()
        except RuntimeError as error:
            reason = _plain(str(error))
            too_long = "Iteration budget" in reason
            raise NotEvaluated("it loops more than 10,000 times" if too_long else sentence(reason)) from error
        if type(value) is not str or result.type().name() != "ERROR":
            return value
        if self._obstacle:
            raise NotEvaluated(self._obstacle)
        if missing := _MISSING_VARIABLE.search(value):
            raise VariableMissing(missing[1])
        if "cel.@mapInsert" in value:
            raise NotEvaluated('Gatehouse does not have "transformMap"')
        if _DIFFERS.search(value):
            raise NotEvaluated("it looks for a field in a value that has none")
        raise Failed(_plain(value))

    @cached_property
    def _compiled(self) -> "cel.Expression":
        # Unchecked, so that an expression is evaluated whenever its result does not depend on what we lack.
        return _environment().compile(self._text, disable_check=True)

    @cached_property
    def _obstacle(self) -> str:
        """What the expression uses and we do not have."""
        try:
            _environment().compile(self._text)
        except RuntimeError as error:
            names = [name.partition(".")[0] for name in _UNDECLARED.findall(str(error))]
            for name in _ONLY_A_CLUSTER_KNOWS.keys() & names:
                return f"it depends on {_ONLY_A_CLUSTER_KNOWS[name]}"
            return f"Gatehouse does not have {quote(names[0])}" if names else sentence(_plain(str(error)))
        return ""


def syntax_error(expression: str) -> str:
    """Empty for an expression that parses. Raises `NotEvaluated`."""
    try:
        _environment().compile(expression, disable_check=True)
    except RuntimeError as error:
        return sentence(_plain(str(error)).partition("Syntax error: ")[2])
    return ""


def _plain(message: str) -> str:
    return _STATUS.sub("", message.partition("\n")[0])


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
