"""Words that the messages of schemas and policies share."""

from webhook.syntax.text import printable, quote, shorten, without_passwords

ASK_THE_CLUSTER = "try it with kubectl apply --dry-run=server"
_MAX_SENTENCE = 400


class NotEvaluated(Exception):
    """What the cluster would say cannot be known here. The message is the reason, as a clause."""


def field_with_value(key: str, value: object) -> str:
    """For example `"port" (80)`, or the name alone."""
    return quote(key) if isinstance(value, dict | list) else f"{quote(key)} ({quote(value)})"


def sentence(text: str) -> str:
    """Someone else's message, on one line and without its full stop, so that a remedy can follow."""
    return printable(shorten(without_passwords(" ".join(text.split())), _MAX_SENTENCE)).rstrip(".")
