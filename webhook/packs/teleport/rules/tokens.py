"""How a token joins, and whether that makes its name a secret."""

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Object
from webhook.packs.teleport.rules.vocabulary import DELEGATED_METHODS, STATIC


def join_method(spec: Field) -> str:
    return spec["join_method"].text() or ("ec2" if spec["allow"].items() else STATIC)


def has_secret_name(obj: Object) -> bool:
    """True in doubt too: a misspelt or malformed method may have been meant as a static token."""
    try:
        return join_method(Field(obj)["spec"]) not in DELEGATED_METHODS
    except Malformed:
        return True
