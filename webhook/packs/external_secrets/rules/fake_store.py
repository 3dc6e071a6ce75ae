"""The fake provider serves what `spec.provider.fake.data` lists, and the operator refuses an item that is incomplete.

Each item has a `key` and a `value`. A second item with the same key and version gets a warning, since it hides the
first. No message shows a value.
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import STORES
from webhook.packs.external_secrets.rules.field_checks import provider_of
from webhook.syntax.text import quote


def _check(change: Change, _: World) -> Iterator[Finding]:
    first_use: dict[tuple[str, str], int] = {}
    for index, item in enumerate(provider_of(change, "fake")["data"].items()):
        key, value = item["key"], item["value"]
        if not key.text():
            yield key.finding("the item has no key", "set one")
        elif (first := first_use.setdefault((key.text(), item["version"].text()), index)) != index:
            message = f"{quote(key.value)} hides data[{first}], which has the same key and version"
            yield key.finding(message, "remove one of them, or give it another version", advisory=True)
        # Operators that served the earlier versions took a `valueMap` in its place.
        if value.value in (None, "") and (change.version == "v1" or not item["valueMap"].present):
            yield Finding(value.path, key.value, "the item has no value", "set one")


RULE = Rule(
    id="eso.fake-store",
    summary="Refuses a fake store with an item that lacks its key or its value.",
    description=__doc__,
    resources=STORES,
    check=_check,
)
