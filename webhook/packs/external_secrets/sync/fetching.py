"""Reads what an ExternalSecret asks for."""

from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial

from webhook.packs.external_secrets.settings import ExternalSecretsSettings
from webhook.packs.external_secrets.supported.kinds import ExternalSecretSpec, SourceRef
from webhook.packs.external_secrets.sync import keys
from webhook.packs.external_secrets.sync.connections import Connections
from webhook.packs.external_secrets.sync.documents import Data
from webhook.packs.external_secrets.sync.errors import Failure, NoSuchSecret, at, bounded
from webhook.packs.external_secrets.sync.providers.interface import Provider, check_fetched, size_of
from webhook.packs.external_secrets.sync.stores import find_store


async def fetch(spec: ExternalSecretSpec, connections: Connections) -> Data:
    """All of `dataFrom` and then all of `data`, where a later key wins."""
    local = connections.local

    def provider_for(source: SourceRef) -> AbstractAsyncContextManager[Provider]:
        reference = source.store_ref or spec.secret_store_ref
        store = find_store(reference.kind, reference.name, connections.consumer, local.world)
        if store is None or store.controller != local.context.controller_class:
            raise Failure("it names no store of this class")
        if local.context.settings[ExternalSecretsSettings].enable_flood_gate and not store.is_ready:
            raise Failure(f"{store} is not Ready")
        return connections.to(store)

    skipping_the_absent = nullcontext() if spec.target.deletion_policy == "Retain" else suppress(NoSuchSecret)
    data: Data = {}
    for index, many in enumerate(spec.data_from):
        with at(f"spec.dataFrom[{index}]"), skipping_the_absent:
            async with provider_for(many.source_ref) as provider:
                if many.find:
                    shape = partial(keys.shaped, await provider.find(many.find), many.rewrite, many.find)
                elif many.extract:
                    shape = partial(keys.shaped, await provider.extract(many.extract), many.rewrite, many.extract)
                else:
                    raise Failure("it has neither extract nor find")
            data |= await bounded(local.lanes, shape)
            check_fetched(size_of(data))
    size = size_of(data)
    for index, one in enumerate(spec.data):
        with at(f"spec.data[{index}]"), skipping_the_absent:
            async with provider_for(one.source_ref) as provider:
                value = await provider.read(one.remote_ref)
            value = keys.value_read(value, one.remote_ref)
            size += len(value) - len(data.get(one.secret_key, b""))
            check_fetched(size)
            data[one.secret_key] = value
    return data
