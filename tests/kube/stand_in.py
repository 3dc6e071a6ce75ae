"""An API server on loopback that answers as a test tells it to, and a client for it."""

import contextlib
import json

from aiohttp import web

from webhook.engine.model import Resource
from webhook.kube.client import Client
from webhook.kube.credentials import Credentials

THINGS = Resource("example.com", "v1", "Thing", "things")


@contextlib.asynccontextmanager
async def serving(handler, tls=None):
    runner = web.ServerRunner(web.Server(handler, handler_cancellation=True, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def write_kubeconfig(path, cluster, user):
    config = {
        "current-context": "here",
        "contexts": [{"name": "here", "context": {"cluster": "here", "user": "me"}}],
        "clusters": [{"name": "here", "cluster": cluster}],
        "users": [{"name": "me", "user": user}],
    }
    path.write_text(json.dumps(config))
    return path


@contextlib.asynccontextmanager
async def connected(kubeconfig, **options):
    credentials = Credentials(str(kubeconfig))
    await credentials.load()
    client = Client(credentials, **options)
    try:
        yield client
    finally:
        await client.close()


@contextlib.asynccontextmanager
async def client_of(handler, folder, user=None, **options):
    async with serving(handler) as url:
        kubeconfig = write_kubeconfig(folder / "kubeconfig", {"server": url}, user or {"token": "the-token"})
        async with connected(kubeconfig, **options) as client:
            yield client
