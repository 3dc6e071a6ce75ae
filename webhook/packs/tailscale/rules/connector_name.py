"""A Connector's name goes into a label and a Service's name. One that does not fit there is stored, and gets no proxy.

| field | accepted |
| --- | --- |
| `metadata.name` | at most 63 characters, and no dot among the first 43, which go into the Service's name |
| `spec.hostname` | 2 to 63 lower-case letters, digits and `-`, with no `-` at either end |
| `spec.hostnamePrefix` | the same characters, and at most 63 once `-` and the last replica's number are added |

With neither field the hostname is `<name>-connector`. If that is longer than 63 characters, there is a warning.
"""

import re
from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.tailscale.resources import CONNECTOR
from webhook.syntax.names import is_dns_label
from webhook.syntax.text import quote

_MAX_LENGTH = 63
_KEPT_IN_SERVICE_NAME = 43
_PREFIX = re.compile(r"[a-z0-9][-a-z0-9]*+")
_CHARACTERS = 'lower-case letters, digits and "-"'


def _check(change: Change, _: World) -> Iterator[Finding]:
    name, spec = Field(change.name, ("metadata", "name")), Field(change.new)["spec"]
    if len(change.name) > _MAX_LENGTH:
        message = f"{quote(name.value)} has {len(change.name)} characters, too many for a label on the proxy"
        yield name.finding(message, f"shorten it to {_MAX_LENGTH}")
    if "." in change.name[:_KEPT_IN_SERVICE_NAME]:
        message = f"{quote(name.value)} has a dot, which the name of the proxy's Service cannot have"
        yield name.finding(message, f"write {quote(change.name.replace('.', '-'))}")

    hostname, prefix, default = spec["hostname"], spec["hostnamePrefix"], f"{change.name}-connector"
    if hostname.text() and not (len(hostname.text()) > 1 and is_dns_label(hostname.text())):
        remedy = f'use 2 to {_MAX_LENGTH} {_CHARACTERS}, with no "-" at either end'
        yield hostname.finding(f"{quote(hostname.value)} is not a hostname", remedy)
    if prefix.text():
        yield from _prefix(prefix, spec["replicas"].integer())
    elif not hostname.text() and len(change.name) <= _MAX_LENGTH < len(default):
        message = f"the default hostname {quote(default)} is longer than {_MAX_LENGTH} characters"
        yield hostname.finding(message, "set a shorter one", advisory=True)


def _prefix(prefix: Field, replicas: int) -> Iterator[Finding]:
    if not _PREFIX.fullmatch(prefix.text()):
        yield prefix.finding(f"{quote(prefix.value)} cannot start a hostname", f'use {_CHARACTERS}, with no "-" first')
    ordinal = f"-{max(replicas - 1, 0)}"
    last = prefix.text() + ordinal
    if len(last) > _MAX_LENGTH:
        message = f"the hostname {quote(last)} would have {len(last)} characters"
        remedy = f"shorten the prefix to {_MAX_LENGTH - len(ordinal)}"
        yield Finding(prefix.path, (prefix.value, len(last)), message, remedy)


RULE = Rule(
    id="tailscale.connector-name",
    summary="Refuses a Connector's name or hostname that its proxy cannot carry.",
    description=__doc__,
    resources=(CONNECTOR,),
    check=_check,
)
