"""One wrong item of `dataTo` keeps a PushSecret from pushing anything.

In each item of `spec.dataTo`, or of a ClusterPushSecret's `spec.pushSecretSpec.dataTo`:

- a `storeRef` with a name is also in `secretStoreRefs`, with the same kind;
- `remoteKey` and `rewrite` are not both set;
- `match.regexp` is a Go regular expression.
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import PUSH_SECRETS
from webhook.packs.external_secrets.rules.field_checks import malformed_pattern
from webhook.packs.external_secrets.specs import secret_spec, store_named
from webhook.syntax.text import quote


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = secret_spec(change)
    listed = set(map(store_named, spec["secretStoreRefs"].items()))
    for item in spec["dataTo"].items():
        kind, name = store = store_named(item["storeRef"])
        if name and store not in listed:
            message = f"secretStoreRefs has no store {quote(name)} of kind {quote(kind)}"
            yield Finding(item["storeRef"].path, store, message, "add it there, or correct the name and the kind")
        if item["remoteKey"].present and item["rewrite"].items():
            yield item["remoteKey"].finding("remoteKey and rewrite exclude each other", "remove one of them")
        yield from malformed_pattern(item["match"]["regexp"])


RULE = Rule(
    id="eso.data-to",
    summary="Refuses a PushSecret whose dataTo names an unlisted store, or cannot choose and name its keys.",
    description=__doc__,
    resources=PUSH_SECRETS,
    check=_check,
)
