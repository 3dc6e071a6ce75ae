"""Reads a spec into its type. Whatever that does not cover fails by name."""

import msgspec

from webhook.engine.fields import Field
from webhook.packs.external_secrets.supported.spec import S, as_type, unsupported
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.syntax.durations import parse_duration
from webhook.syntax.text import format_path, quote


def read_spec(field: Field, type_: type[S]) -> S:
    try:
        return as_type(field, type_)
    except msgspec.ValidationError:
        faults = (f"{format_path(each.path)}: {each.message}; {each.remedy}" for each in unsupported(field, type_))
        raise Failure("\n".join(faults)) from None


def seconds(duration: str | int) -> float:
    """An interval in seconds, where 0 means never.

    Any other is at least 1, since times in a status have no fractions.
    """
    if (parsed := duration if isinstance(duration, int) else parse_duration(duration)) is None:
        raise Failure(f"{quote(duration)} is not a Go duration")
    return max(parsed, 1) if parsed > 0 else 0
