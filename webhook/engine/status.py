"""Reads the conditions in an object's status."""

from webhook.engine.fields import Field
from webhook.engine.model import Object


def condition(obj: Object, condition_type: str) -> Field:
    """The condition of that type. Where there is none, the field is not `present` and all in it reads as empty."""
    for each in Field(obj)["status"]["conditions"].items():
        if each["type"].text() == condition_type:
            return each
    return Field(None)
