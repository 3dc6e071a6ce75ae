"""The operator ignores a key that it does not know, so a misspelt `tailscale.com/` annotation does nothing.

A Service or an Ingress gets a warning for a key that is close to one that the operator reads, in its name or its
domain, and for an annotation that is written as a label. A key that is like none of them may be newer than these
rules, and passes.

A Service counts even if it is not Tailscale's, as long as it has an unknown key that starts with `tailscale`: the
misspelt key may be `tailscale.com/expose` itself.
"""

from collections.abc import Iterator
from itertools import islice

from webhook.engine.model import Change, Finding, metadata_map
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.tailscale.resources import INGRESS, SERVICE
from webhook.packs.tailscale.rules.exposed import ANNOTATIONS, DOMAIN, KNOWN, MANAGED, concerns_tailscale
from webhook.syntax.text import closest, quote

# Finding a close match is slow.
_MAX_KEYS = 20
_MAX_MISSPELT = 80
_KEYS_BY_NAME = {key.partition("/")[2]: key for key in ANNOTATIONS}


def _check(change: Change, _: World) -> Iterator[Finding]:
    if not concerns_tailscale(change) or MANAGED in change.labels:
        return
    for place, known in KNOWN.items():
        unknown = (key for key in metadata_map(change.new, place) if key[:3].lower() == "tai" and key not in known)
        for key in islice(unknown, _MAX_KEYS):
            meant = _closest(key[:_MAX_MISSPELT].lower())
            if meant in known:
                message, remedy = "the operator does not know this key", f"write {quote(meant)} if that was meant"
            elif meant and meant not in change.annotations:
                message, remedy = "the operator does not read this label", f"write the annotation {quote(meant)}"
            else:
                continue
            yield Finding(("metadata", place, key), key, message, remedy)


def _closest(key: str) -> str:
    domain, _, name = key.partition("/")
    if not closest(domain, [DOMAIN], cutoff=0.8):
        return ""
    return _KEYS_BY_NAME.get(closest(name.replace("_", "-"), _KEYS_BY_NAME, cutoff=0.75), "")


RULE = Rule(
    id="tailscale.misspelt-keys",
    summary="Warns of a tailscale.com key that is misspelt, or is a label where an annotation is read.",
    description=__doc__,
    resources=(SERVICE, INGRESS),
    mode=Mode.WARN,
    reads=("metadata.labels", "metadata.annotations"),
    check=_check,
)
