"""A Connector whose settings contradict each other gets no proxy. The CRD has these checks too, but files do not.

- It has a role: `spec.subnetRouter`, `spec.exitNode: true` or `spec.appConnector`.
- `spec.appConnector` excludes the other two roles.
- `spec.hostname` excludes `spec.hostnamePrefix`, and more than one replica.
- `spec.replicas` is not negative.
- Each of `spec.tags` is `tag:`, a letter, then letters, digits and `-`.

Several replicas with no `spec.hostnamePrefix` all ask for one hostname. That only gets a warning.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.tailscale.resources import CONNECTOR
from webhook.packs.tailscale.rules.tags import tag_findings
from webhook.syntax.placeholders import PLACEHOLDER, holds_placeholder
from webhook.syntax.text import quote


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = Field(change.new)["spec"]
    yield from _roles(spec)
    yield from _replicas(spec)
    for tag in spec["tags"].items():
        yield from tag_findings(tag.path, tag.text())


def _roles(spec: Field) -> Iterator[Finding]:
    roles = {"subnetRouter": spec["subnetRouter"].present, "exitNode": spec["exitNode"].flag()}
    routing = [role for role, taken in roles.items() if taken]
    if spec["appConnector"].present:
        for role in routing:
            message = f"an app connector cannot also have {role}"
            yield Finding(spec[role].path, role, message, "give that role a Connector of its own")
    elif not routing:
        yield Finding(spec.path, None, "the Connector has no role", "set subnetRouter, appConnector or exitNode: true")


def _replicas(spec: Field) -> Iterator[Finding]:
    hostname, prefix, replicas = spec["hostname"], spec["hostnamePrefix"], spec["replicas"]
    if hostname.text() and prefix.text():
        yield prefix.finding(f"{quote(prefix.value)} cannot be combined with a hostname", "remove one of the two")
    if replicas.integer() < 0:
        yield replicas.finding(f"{quote(replicas.value)} is negative", "use 0 or more")
    elif replicas.integer() > 1 and hostname.text():
        message = f"{quote(replicas.value)} replicas cannot share the hostname {quote(hostname.value)}"
        if holds_placeholder(hostname.text()) and PLACEHOLDER.sub("", hostname.text()):
            # Whatever fills the placeholder, there will be a hostname, so the finding must not rest on its value.
            yield replicas.finding(message, "use hostnamePrefix instead of hostname")
        else:
            yield Finding(hostname.path, (hostname.value, replicas.value), message, "use hostnamePrefix instead")
    elif replicas.integer() > 1 and not prefix.text():
        message = f"all {quote(replicas.value)} replicas will ask for the same hostname"
        yield replicas.finding(message, "set hostnamePrefix to number them", advisory=True)


RULE = Rule(
    id="tailscale.connector",
    summary="Refuses a Connector with no role, or with settings that exclude each other.",
    description=__doc__,
    resources=(CONNECTOR,),
    check=_check,
)
