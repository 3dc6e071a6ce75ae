"""No schema checks annotations, so a Service or Ingress with a malformed one is stored and never joins the tailnet.

The rule applies to an Ingress of class `tailscale`, and to a Service that is a LoadBalancer of class `tailscale`, has
`tailscale.com/expose: "true"`, or names a tailnet target. Gatehouse is not called for any other.

| field | accepted |
| --- | --- |
| `tailscale.com/tags` | tags separated by commas: `tag:`, a letter, then letters, digits and `-` |
| `tailscale.com/hostname` | one DNS label: at most 63 letters, digits and `-`, with no `-` at either end |
| `tailscale.com/tailnet-ip` | one IP address |
| `tailscale.com/tailnet-fqdn` | a full MagicDNS name, `<host>.<tailnet>.ts.net`; not together with `tailnet-ip` |
| a Service's `spec.clusterIP` | anything but `None` |
| an Ingress's first TLS host | a name that starts with a DNS label, which becomes the hostname |

The default hostname must be a DNS label too. It is `<namespace>-<name>` for a Service, and
`<namespace>-<name>-ingress` for an Ingress, where a fault only gets a warning.
"""

import re
from collections.abc import Iterator
from ipaddress import ip_address

from webhook.engine.facts import Facts
from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.packs.tailscale.resources import INGRESS, SERVICE
from webhook.packs.tailscale.rules.scope import HOSTNAME, TAGS, TARGET_FQDN, TARGET_IP, belongs_to_tailscale
from webhook.packs.tailscale.rules.tags import tag_findings
from webhook.syntax.names import is_dns_label
from webhook.syntax.text import quote

_MAGIC_DNS_NAME = re.compile(r"[-A-Za-z0-9]++\.[-A-Za-z0-9]++\.ts\.net\.?")
_LABEL_SYNTAX = 'use 1 to 63 letters, digits and "-", with no "-" at either end'


def _check(change: Change, _: Facts) -> Iterator[Finding]:
    if not belongs_to_tailscale(change):
        return
    annotations, spec = Field(change.new)["metadata"]["annotations"], Field(change.new)["spec"]
    if TAGS in change.annotations:
        for tag in dict.fromkeys(change.annotations[TAGS].split(",")):
            yield from tag_findings(annotations[TAGS].path, tag.strip())
    if HOSTNAME in change.annotations:
        yield from _hostname(annotations[HOSTNAME], change.annotations[HOSTNAME])
    yield from _targets(annotations[TARGET_IP], annotations[TARGET_FQDN])
    yield from (_service if change.kind == SERVICE.kind else _ingress)(change, spec)


def _service(change: Change, spec: Field) -> Iterator[Finding]:
    if HOSTNAME not in change.annotations:
        yield from _default_hostname(change, "", f"set the annotation {HOSTNAME}")
    if spec["clusterIP"].text() == "None":
        message = 'Tailscale cannot proxy a headless Service, and this is "None"'
        yield spec["clusterIP"].finding(message, "remove the field, or expose a second Service that has a cluster IP")


def _ingress(change: Change, spec: Field) -> Iterator[Finding]:
    hosts = [host for tls in spec["tls"].items()[:1] for host in tls["hosts"].items()]
    if hosts:
        yield from _hostname(hosts[0], hosts[0].text().partition(".")[0])
    else:
        yield from _default_hostname(change, "-ingress", "name one in spec.tls[0].hosts", advisory=True)


def _hostname(field: Field, hostname: str) -> Iterator[Finding]:
    if not _is_hostname(hostname):
        yield field.finding(f"the hostname {quote(hostname)} is not one DNS label", _LABEL_SYNTAX)


def _default_hostname(change: Change, suffix: str, remedy: str, *, advisory: bool = False) -> Iterator[Finding]:
    hostname = f"{change.namespace}-{change.name}{suffix}"
    if change.namespace and change.name and not _is_hostname(hostname):
        message = f"the default hostname {quote(hostname)} is not one DNS label of at most 63 characters"
        yield Finding(("metadata", "name"), hostname, message, remedy, advisory)


def _targets(ip: Field, fqdn: Field) -> Iterator[Finding]:
    if ip.text() and not _is_address(ip.text()):
        yield ip.finding(f"{quote(ip.value)} is not an IP address", f"write one address, or use {TARGET_FQDN}")
    if fqdn.text() and not _MAGIC_DNS_NAME.fullmatch(fqdn.text()):
        yield fqdn.finding(f"{quote(fqdn.value)} is not a full MagicDNS name", 'write it as "HOST.TAILNET.ts.net"')
    if ip.text() and fqdn.text():
        message = f"{quote(fqdn.value)} is a second target, beside {TARGET_IP}"
        yield Finding(fqdn.path, (ip.value, fqdn.value), message, "remove one of the two")


def _is_hostname(text: str) -> bool:
    # Unlike Kubernetes, Tailscale allows upper case.
    return text.isascii() and is_dns_label(text.lower())


def _is_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True


RULE = Rule(
    id="tailscale.exposure",
    summary="Refuses malformed tags, hostnames and targets on Tailscale's Services and Ingresses.",
    description=__doc__,
    resources=(SERVICE, INGRESS),
    reads=("spec", "metadata.annotations"),
    check=_check,
)
