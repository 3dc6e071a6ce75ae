"""What messages may say of an object whose fields we know nothing about."""

import re

from webhook.engine.model import Path
from webhook.syntax.text import printable, quote, shorten

_MAX_SENTENCE = 400
_CONFIDENTIAL = re.compile(r"passw|passphrase|secret|token|credential|auth(?!or)|authorization|key$|^value$", re.I)
_MAPS_OF_SECRETS = (("data",), ("stringData",), ("headers",))
# These say where a secret is, or how it is used. They do not hold it.
_HARMLESS = re.compile(r"(?:name|namespace|kind|type|policy|version|interval)$", re.I)


class NotEvaluated(Exception):
    """What the cluster would say cannot be known here. The message is the reason, as a clause."""


def is_confidential(path: Path) -> bool:
    """Whether the field may hold a credential, by its name and the names above it."""
    keys = [step for step in path if isinstance(step, str)]
    if path[-2:-1] in _MAPS_OF_SECRETS and isinstance(path[-1], str):
        return True
    return any(map(_CONFIDENTIAL.search, keys)) and not _HARMLESS.search(keys[-1])


def shown(path: Path, value: object) -> str:
    if isinstance(value, dict | list | bool | None) or not is_confidential(path):
        return quote(value)
    return "this string" if isinstance(value, str) else "this number"


def field_with_value(path: Path, value: object) -> str:
    """For example `"port" (80)`, or the name alone."""
    hidden = isinstance(value, dict | list) or is_confidential(path)
    return quote(path[-1]) if hidden else f"{quote(path[-1])} ({quote(value)})"


def sentence(text: str) -> str:
    """Someone else's message, on one line and without its full stop, so that a remedy can follow."""
    return printable(shorten(" ".join(text.split()), _MAX_SENTENCE)).rstrip(".")
