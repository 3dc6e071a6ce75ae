"""The write that the server's OpenAPI document shows, with the defaults that it gets in `examples/cluster`."""

from webhook.engine.model import Change, Edit
from webhook.engine.verdict import Verdict
from webhook.packs.config_connector.rules import keys

_TOPIC = {
    "apiVersion": "pubsub.cnrm.cloud.google.com/v1beta1",
    "kind": "PubSubTopic",
    "metadata": {"name": "orders", "namespace": "shop"},
}
EXAMPLE = Verdict(
    Change.of(_TOPIC),
    (
        Edit(keys.path(keys.PROJECT_ID), "acme-shop-prod", "namespace annotation project-id"),
        Edit(keys.path(keys.CONFLICT_POLICY), "resource", "namespace annotation"),
    ),
)
