"""Runs a template over a secret's data, as the operator does."""

from collections.abc import Mapping

from webhook.packs.external_secrets.rules import functions as operator
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.syntax.go_templates.errors import RunError, TemplateSyntaxError, UnknownFunction, line_and_column
from webhook.syntax.go_templates.evaluator import execute
from webhook.syntax.go_templates.values import MAX_BYTES, Strings
from webhook.syntax.text import quote


def render(text: str, data: Mapping[str, bytes], *, is_secret: bool = False) -> bytes:
    """The reason for a failure may quote a word of the template, so it is left out if the template `is_secret`."""
    try:
        return execute(text, Strings({key.encode(): value for key, value in data.items()}))
    except (TemplateSyntaxError, RunError) as error:
        position, reason = error.position, str(error)
        # Any other word may be a password that was written between braces.
        if isinstance(error, UnknownFunction) and (error.name in operator.FUNCTIONS or error.name in operator.WITHHELD):
            reason = f"the function {quote(error.name)} is not supported"
    line, column = line_and_column(text, position)
    raise Failure(f"line {line}, column {column}: {'the template fails here' if is_secret else reason}")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Failure("the output would be larger than 1 MiB")
