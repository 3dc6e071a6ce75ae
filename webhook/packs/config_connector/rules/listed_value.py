"""Most CRDs list a field's values only in its description, so the schema accepts `routingMode: GLOBL`.

A value that is not in such a list gets a warning, with the nearest one that is. It is never refused by default, because
Google adds values before the descriptions do. Lists of examples ("values include") are not used, and a value that
ends in `UNSPECIFIED` is always taken.

A region where only a zone belongs gets a warning too, as does the reverse.
"""

import re
from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Area, Catalog
from webhook.packs.config_connector.rules.values import Paths, refusal
from webhook.syntax.text import MAX_QUOTED, closest, either, quote

# Finding the nearest value is slow, and one object must not be able to ask for it thousands of times.
_MAX_SUGGESTIONS = 20
_REGION = re.compile("[a-z]{2,20}+-[a-z]{4,20}+[0-9]{1,2}+")
_ZONE = re.compile(f"({_REGION.pattern})-[a-z]")


def rule(catalog: Catalog) -> Rule:
    kinds = [kind for kind in catalog.kinds if kind.values or kind.areas]
    fields = {(kind.group, kind.kind): Paths([*kind.values, *kind.areas]) for kind in kinds}

    def check(change: Change, _: World) -> Iterator[Finding]:
        kind, faults = catalog[change], 0
        for path, field in fields[change.group, change.kind].find(change.new):
            if not isinstance(field.value, str) or not field.value:
                continue
            if area := kind.areas.get(path):
                if finding := _wrong_area(field, area):
                    yield finding
                continue
            listed = kind.values[path]
            # Every enum of Google's has an UNSPECIFIED value for "not set", which descriptions tend to leave out.
            if listed and field.value not in listed and not field.value.endswith("UNSPECIFIED"):
                faults += 1
                close = closest(field.value[:MAX_QUOTED], listed, cutoff=0.7) if faults <= _MAX_SUGGESTIONS else None
                remedy = f"did you mean {quote(close)}?" if close else f"use {either(list(map(quote, listed)))}"
                yield refusal(field, "is not among the values that this field's description lists", remedy)

    return Rule(
        id="kcc.listed-value",
        summary="Points out a value that its field does not list, and a zone for a region or the reverse.",
        description=__doc__,
        resources=[kind.resource for kind in kinds],
        mode=Mode.WARN,
        check=check,
    )


def _wrong_area(field: Field, wanted: Area) -> Finding | None:
    if wanted == "zone" and _REGION.fullmatch(field.text()):
        return refusal(field, "is a region, and this field takes a zone", "name one of its zones")
    if wanted == "region" and (zone := _ZONE.fullmatch(field.text())):
        return refusal(field, "is a zone, and this field takes a region", f"write {quote(zone[1])}")
    return None
