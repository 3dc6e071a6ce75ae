"""Which caches the settings call for."""

from typing import Any

from webhook.engine.namespaces import NAMESPACES
from webhook.engine.settings import Settings
from webhook.engine.world import Source
from webhook.packs.external_secrets import adapters
from webhook.packs.external_secrets.resources import CLUSTER_SECRET_STORE, SECRET_STORE
from webhook.packs.external_secrets.settings import SecretSyncSettings
from webhook.packs.external_secrets.sync import cluster_external_secrets, local, stores


def watched(settings: Settings) -> dict[Source[Any], bool]:
    own = settings[SecretSyncSettings]
    fans_out = adapters.SYNCED_CLUSTER_EXTERNAL_SECRETS.is_on(settings)
    only_managed = not own.enable_secrets_caching
    return {
        stores.STORES[SECRET_STORE.kind]: True,
        # Without their reconciler cluster stores are unknown, so the objects that name one are not ours.
        stores.STORES[CLUSTER_SECRET_STORE.kind]: adapters.SYNCED_CLUSTER_STORES.is_on(settings),
        NAMESPACES: adapters.SYNCED_CLUSTER_STORES.is_on(settings),
        stores.PENDING_DELETIONS: adapters.SYNCED_PUSH_SECRETS.is_on(settings),
        cluster_external_secrets.NAMESPACES: fans_out,
        cluster_external_secrets.CHILDREN: fans_out,
        local.ALL_SECRETS: not only_managed,
        local.MANAGED_SECRETS: only_managed and own.enable_managed_secrets_caching,
        local.MANAGED_METADATA: only_managed and not own.enable_managed_secrets_caching,
        local.CONFIG_MAPS: own.enable_configmaps_caching,
    }
