"""Reads a token for the rules, and keeps the name of a static one out of what they say."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from webhook.core.engine import HIDDEN_NAME
from webhook.core.facts import Facts
from webhook.core.fields import Field, Malformed
from webhook.core.model import Change, Finding, Object, metadata_text
from webhook.core.text import quote
from webhook.rules.teleport.vocabulary import DELEGATED_METHODS, STATIC


def join_method(spec: Field) -> str:
    return spec["join_method"].text() or ("ec2" if spec["allow"].items() else STATIC)


def has_secret_name(obj: Object) -> bool:
    """True in doubt too: a misspelt or malformed method may have been meant as a static token."""
    try:
        return join_method(Field(obj)["spec"]) not in DELEGATED_METHODS
    except Malformed:
        return True


class Token:
    """What a Teleport rule is given. It shows the user's text only through `quote`, and never puts any in a path."""

    def __init__(self, change: Change) -> None:
        self.spec = Field(change.new)["spec"]
        versions = [change.new] if change.old is None else [change.new, change.old]
        names = (metadata_text(each, "name") or metadata_text(each, "generateName") for each in versions)
        self._secrets = {name.lower() for name in names if name} if any(map(has_secret_name, versions)) else set()

    def quote(self, value: object) -> str:
        shown = quote(value)
        # The whole value is searched as well, because cutting it short could leave most of the name showing.
        texts = (shown.lower(), value.lower() if isinstance(value, str) else "")
        return HIDDEN_NAME if any(secret in text for secret in self._secrets for text in texts) else shown


def token_check(check: Callable[[Token], Iterable[Finding]]) -> Callable[[Change, Facts], Iterator[Finding]]:
    def run(change: Change, _: Facts) -> Iterator[Finding]:
        token = Token(change)
        try:
            yield from check(token)
        except Malformed as malformed:
            # Left to the engine, this finding would show the value that has the wrong type.
            finding = malformed.finding
            message = finding.message.removesuffix(quote(finding.value)) + token.quote(finding.value)
            yield msgspec.structs.replace(finding, message=message)

    return run
