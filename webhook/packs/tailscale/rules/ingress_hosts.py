"""The operator skips each rule of an Ingress that is for another host than its own, and only an Event tells.

| Ingress | `spec.rules[].host` is left out, or is |
| --- | --- |
| with a proxy of its own | exactly `spec.tls[0].hosts[0]` |
| with `tailscale.com/proxy-group` | the first label of that TLS host, then the tailnet's domain |

The Ingress is refused when every rule is skipped and there is no `spec.defaultBackend`, since it would serve nothing.
Otherwise a skipped rule gets a warning. So do a rule with no `http`, on which the operator fails, and behind a
ProxyGroup a domain that does not end in `.ts.net`.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.tailscale.resources import INGRESS
from webhook.packs.tailscale.rules.exposed import belongs_to_tailscale, hostname_of, needed_type, tls_host
from webhook.syntax.text import quote


def _check(change: Change, _: World) -> Iterator[Finding]:
    if not belongs_to_tailscale(change):
        return
    spec, in_group = Field(change.new)["spec"], bool(needed_type(change))
    own = hostname_of(change)[0] if in_group else tls_host(change).text()
    rules = spec["rules"].items()
    skips = [_is_skipped(rule["host"].text(), own, in_group) for rule in rules]
    serves_nothing = all(skips) and not spec["defaultBackend"].present
    for rule, skipped in zip(rules, skips, strict=True):
        host = rule["host"]
        if skipped:
            cause, remedy = _explanation(own, in_group)
            outcome = "skips this rule and serves nothing" if serves_nothing else "skips this rule"
            message = f"{quote(host.value)} {cause}, so the operator {outcome}"
            yield Finding(host.path, (host.value, own, serves_nothing), message, remedy, advisory=not serves_nothing)
        elif not rule["http"].present:
            yield rule.finding(
                "the operator fails on a rule with no http", "add its paths, or remove it", advisory=True
            )
        elif in_group and host.text() and not host.text().endswith(".ts.net"):
            message = f"{quote(host.value)} is skipped unless it is in the tailnet's domain"
            yield host.finding(message, "remove the host, or write the full MagicDNS name", advisory=True)


def _is_skipped(host: str, own: str, in_group: bool) -> bool:
    if not in_group:
        return host not in ("", own)
    label, _, domain = host.partition(".")
    return bool(host) and (not domain or own not in ("", label))


def _explanation(own: str, in_group: bool) -> tuple[str, str]:
    if in_group:
        full_name = f"{own or 'HOST'}.TAILNET.ts.net"
        return "is not the Ingress's full MagicDNS name", f"remove the host, or write it as {quote(full_name)}"
    if own:
        return "is not the first TLS host", f"remove the host, or write {quote(own)}"
    return "is not named in spec.tls", "remove the host, or name it in spec.tls[0].hosts too"


RULE = Rule(
    id="tailscale.ingress-hosts",
    summary="Refuses an Ingress of which the operator would skip every rule, and warns of each rule that it skips.",
    description=__doc__,
    resources=(INGRESS,),
    reads=("spec", "metadata.annotations"),
    check=_check,
)
