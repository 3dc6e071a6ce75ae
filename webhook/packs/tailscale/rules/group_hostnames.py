"""Behind ProxyGroups, the operator refuses two Ingresses, or two Services, that have one hostname.

Ingresses are compared across all groups. Services are compared within a group, since two groups may be on different
tailnets. This is checked only among files: in a cluster Gatehouse watches neither kind.
"""

from collections.abc import Iterator
from typing import NamedTuple

from webhook.engine.model import Change, Finding, Key, Object
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import Source, World
from webhook.packs.tailscale.resources import INGRESS, SERVICE
from webhook.packs.tailscale.rules.exposed import group_reference, hostname_of, needed_type
from webhook.syntax.text import quote


class _Holder(NamedTuple):
    key: Key
    terms: tuple[str, ...]


def _terms(change: Change) -> tuple[str, ...]:
    if needed_type(change) != "ingress" or not (hostname := hostname_of(change)[0]):
        return ()
    return (hostname if change.kind == INGRESS.kind else f"{group_reference(change).text()}/{hostname}",)


def _keep(obj: Object) -> _Holder:
    return _Holder(Key.of(obj), _terms(Change.of(obj)))


_SOURCES = {
    resource.kind: Source(resource=resource, keep=_keep, index=lambda holder: holder.terms, only_in_files=True)
    for resource in (SERVICE, INGRESS)
}


def _check(change: Change, world: World) -> Iterator[Finding]:
    holders = (holder.key for term in _terms(change) for holder in world.first(_SOURCES[change.kind], term, 2))
    # A file that names no namespace may be held without one.
    if other := next(
        (key for key in holders if key not in (Key.of(change.new), (change.namespace, change.name))), None
    ):
        hostname, field = hostname_of(change)
        rival = f"{other.namespace}/{other.name}".removeprefix("/")
        message = f"{change.kind} {quote(rival)} has the hostname {quote(hostname)} too, so the operator refuses both"
        yield Finding(field.path, (hostname, rival), message, "give one of them another")


RULE = Rule(
    id="tailscale.group-hostnames",
    summary="Warns when two Ingresses or two Services behind ProxyGroups have one hostname.",
    description=__doc__,
    resources=(SERVICE, INGRESS),
    mode=Mode.WARN,
    reads=("spec", "metadata.annotations"),
    needs=tuple(_SOURCES.values()),
    check=_check,
)
