"""What the rules know about secret stores: whether they are Ready, and whom they serve. Never their providers."""

from collections.abc import Mapping

import msgspec

from webhook.engine.facts import Source
from webhook.engine.fields import Field
from webhook.engine.model import Object
from webhook.engine.status import condition
from webhook.packs.external_secrets.resources import CLUSTER_SECRET_STORE, SECRET_STORE
from webhook.syntax import regexes
from webhook.syntax.selectors import Selector


class Audience(msgspec.Struct, frozen=True, gc=False):
    """The namespaces that a cluster store's conditions admit. One match of any kind is enough."""

    names: frozenset[str]
    patterns: tuple[str, ...]
    selectors: tuple[Selector, ...]

    def excludes(self, namespace: str, labels: Mapping[str, str] | None) -> bool:
        """True only when it is certain: unknown labels, or a condition that cannot be evaluated, might admit it."""
        return (
            namespace not in self.names
            and all(labels is not None and selector.matches(labels) is False for selector in self.selectors)
            and all(regexes.search(pattern, namespace) is False for pattern in self.patterns)
        )


class SecretStore(msgspec.Struct, frozen=True, gc=False):
    # The status of the Ready condition, and empty when there is none.
    ready: str
    # None when the store has no conditions, and so serves everyone.
    audience: Audience | None = None


def _keep(obj: Object) -> SecretStore:
    return SecretStore(condition(obj, "Ready")["status"].text())


def _keep_cluster_store(obj: Object) -> SecretStore:
    conditions = Field(obj)["spec"]["conditions"].items()
    selectors = (each["namespaceSelector"] for each in conditions)
    audience = Audience(
        names=frozenset(name.text() for each in conditions for name in each["namespaces"].items()),
        patterns=tuple(pattern.text() for each in conditions for pattern in each["namespaceRegexes"].items()),
        selectors=tuple(selector.selector() for selector in selectors if selector.present),
    )
    return SecretStore(_keep(obj).ready, audience if conditions else None)


SECRET_STORES = Source(resource=SECRET_STORE, keep=_keep)
CLUSTER_SECRET_STORES = Source(resource=CLUSTER_SECRET_STORE, keep=_keep_cluster_store)
