"""Most CRDs list a field's values only in its description, so the schema accepts `routingMode: GLOBL`.

A value that is not in such a list gets a warning, with the nearest one that is. It is never refused by default, because
Google adds values before the descriptions do. Lists of examples ("values include") are not used.
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.rules.values import Paths, refusal
from webhook.syntax.text import MAX_QUOTED, closest, either, quote

# Finding the nearest value is slow, and one object must not be able to ask for it thousands of times.
_MAX_SUGGESTIONS = 20


def rule(catalog: Catalog) -> Rule:
    kinds = [kind for kind in catalog.kinds if kind.values]
    fields = {(kind.group, kind.kind): Paths(kind.values) for kind in kinds}

    def check(change: Change, _: World) -> Iterator[Finding]:
        faults = 0
        for path, field in fields[change.group, change.kind].find(change.new):
            listed = catalog[change].values[path]
            if listed and isinstance(field.value, str) and field.value and field.value not in listed:
                faults += 1
                close = closest(field.value[:MAX_QUOTED], listed, cutoff=0.7) if faults <= _MAX_SUGGESTIONS else None
                remedy = f"did you mean {quote(close)}?" if close else f"use {either(list(map(quote, listed)))}"
                yield refusal(field, "is not among the values that this field's description lists", remedy)

    return Rule(
        id="kcc.listed-value",
        summary="Points out a value that is not among those that its field's description lists.",
        description=__doc__,
        resources=[kind.resource for kind in kinds],
        mode=Mode.WARN,
        check=check,
    )
