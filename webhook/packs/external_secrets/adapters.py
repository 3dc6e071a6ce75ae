"""Fits the controller to the kinds that it reports on.

They get no condition. An ExternalSecret refuses a foreign type, and the operator replaces the others' lists whole.
"""

from webhook.controller.adapter import Adapter
from webhook.packs.external_secrets.resources import CLUSTER_EXTERNAL_SECRET, EXTERNAL_SECRET, PUSH_SECRET

ADAPTERS = (
    Adapter(name="external-secret", resource=EXTERNAL_SECRET),
    Adapter(name="cluster-external-secret", resource=CLUSTER_EXTERNAL_SECRET),
    Adapter(name="push-secret", resource=PUSH_SECRET),
)
