"""Cloud DNS takes only fully qualified names, which end in a dot.

That holds for a DNSManagedZone's `dnsName`, a DNSRecordSet's `name`, and the host in each item of a CNAME or MX
record's `rrdatas`. The host of an NS, PTR or SRV record without its dot gets a warning.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.rules.values import refusal
from webhook.syntax.text import quote

_NAME_FIELDS = {"DNSManagedZone": "dnsName", "DNSRecordSet": "name"}
# The types whose data ends in a host. Only for the first two is Google's refusal documented.
_REFUSED, _DOUBTFUL = ("CNAME", "MX"), ("NS", "PTR", "SRV")


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.dns-name",
        summary="Refuses a DNS name without its final dot.",
        description=__doc__,
        resources=[kind.resource for kind in catalog.kinds if kind.kind in _NAME_FIELDS],
        check=_check,
    )


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = Field(change.new)["spec"]
    yield from _without_dot(spec[_NAME_FIELDS[change.kind]], advisory=False)
    if (type_ := spec["type"].text()) in _REFUSED + _DOUBTFUL:
        for item in spec["rrdatas"].items():
            yield from _without_dot(item, advisory=type_ in _DOUBTFUL)


def _without_dot(field: Field, *, advisory: bool) -> Iterator[Finding]:
    if (text := field.text().rstrip()) and not text.endswith("."):
        remedy = f"write {quote(text + '.')}"
        yield refusal(field, "does not end in a dot, which Cloud DNS requires", remedy, advisory=advisory)
