"""An API server on loopback that answers as a test tells it to, and a client for it."""

import contextlib
import json

from aiohttp import web

from webhook.engine.model import Resource
from webhook.kube.client import Client
from webhook.kube.credentials import Credentials

THINGS = Resource("example.com", "v1", "Thing", "things")
EXEC_VERSION = "client.authentication.k8s.io/v1"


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


async def who_am_i(request):
    return web.json_response({"authorization": request.headers.get("Authorization")})


def write_plugin(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\ncd "$(dirname "$0")"\n{script}\n')
    path.chmod(0o755)


def exec_user(command, **fields):
    return {"exec": {"apiVersion": EXEC_VERSION, "command": command, "interactiveMode": "Never", **fields}}


def exec_credential(**status):
    return json.dumps({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status})
