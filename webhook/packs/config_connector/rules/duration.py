"""Google Cloud takes a duration only as seconds, such as `86400s` or `2.5s`. It refuses `3d`, `720h` and `15`.

A direct controller converts Go's units first, so under one `720h` is admitted, and days still are not. Where a
ConfigConnectorContext selects the direct controller, write seconds or make an exception. Ranges are not checked.
"""

import re
from collections.abc import Iterator

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.rules import controllers
from webhook.packs.config_connector.rules.values import Paths, refusal
from webhook.syntax.durations import parse_duration

_SECONDS = re.compile(r"-?[0-9]++(?:\.[0-9]{1,9})?s")
_DAYS = re.compile("([0-9]{1,6})d")
_DAY = 86400


def rule(catalog: Catalog) -> Rule:
    kinds = [kind for kind in catalog.kinds if kind.durations]
    durations = {(kind.group, kind.kind): Paths(kind.durations) for kind in kinds}

    def check(change: Change, _: World) -> Iterator[Finding]:
        for _path, field in durations[change.group, change.kind].find(change.new):
            # An empty one is unset, which for a subscription's `ttl` means never.
            if not (text := field.text()) or _SECONDS.fullmatch(text):
                continue
            if parse_duration(text) is None or not controllers.is_direct(change, catalog[change]):
                yield refusal(field, "is not a duration that Google Cloud takes", _remedy(text))

    return Rule(
        id="kcc.duration",
        summary="Refuses a duration that is not written in seconds.",
        description=__doc__,
        resources=[kind.resource for kind in kinds],
        reads=("spec", "metadata.annotations"),
        check=check,
    )


def _remedy(text: str) -> str:
    seconds = (
        int(days[1]) * _DAY if (days := _DAYS.fullmatch(text)) else parse_duration(text) or parse_duration(f"{text}s")
    )
    return f'write "{seconds:.9f}'.rstrip("0").rstrip(".") + 's"' if seconds else 'write seconds, such as "600s"'
