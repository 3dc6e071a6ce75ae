"""Events on a real API server."""

import asyncio

import pytest

from tests.kube.stand_in import connected
from tools.processes import free_port, wait_for
from webhook.engine.resources import SECRET
from webhook.kube import events
from webhook.kube.client import ApiError


async def call(kubeconfig, step):
    async with connected(kubeconfig) as client:
        await step(client)


def warn(kubeconfig, namespace):
    obj = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "a", "uid": "1"}}
    asyncio.run(call(kubeconfig, lambda client: events.warn(client, obj, "Broken", "it is broken", recurred=False)))


def test_a_refused_event_is_dropped_and_an_outage_is_not(cluster):
    for name in ("staying", "leaving"):
        cluster.create_namespace(name)
    cluster.delete("/api/v1/namespaces/leaving")
    probe = {"metadata": {"name": "probe"}}
    path = "/api/v1/namespaces/leaving/configmaps?dryRun=All"
    wait_for(lambda: cluster.api.post(path, json=probe).status_code == 403, "the namespace to refuse new objects")
    secret = {"metadata": {"namespace": "leaving", "name": "a"}}
    with pytest.raises(ApiError) as refused:
        asyncio.run(call(cluster.kubeconfig, lambda client: client.create(SECRET, secret)))
    assert refused.value.causes == ["NamespaceTerminating"]
    for name in ("staying", "leaving", "gone"):
        warn(cluster.kubeconfig, name)
    written = cluster.api.get("/api/v1/events?fieldSelector=reason=Broken").json()["items"]
    assert [each["metadata"]["namespace"] for each in written] == ["staying"]
    with pytest.raises(ApiError, match="cannot be reached"):
        warn(cluster.write_kubeconfig("down", cluster.token, url=f"https://127.0.0.1:{free_port()}"), "staying")
