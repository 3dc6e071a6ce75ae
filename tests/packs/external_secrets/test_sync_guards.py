"""What the author of a store cannot make `gatehouse sync secrets` do."""

import asyncio
import json
import subprocess
import sys

import pytest
from aiohttp import web

from tests.support.commands import gatehouse
from tools.processes import free_port
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.providers.http import Tls, server_at
from webhook.packs.external_secrets.sync.providers.kubernetes_login import from_kubeconfig


def call(answer, path="v1/secret"):
    """The failure of one call to a server that gives this answer, and the paths that the server saw."""
    seen, port = [], free_port()

    async def handle(request):
        seen.append(request.path)
        return answer

    async def run():
        runner = web.ServerRunner(web.Server(handle))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        try:
            async with server_at(f"http://127.0.0.1:{port}", Tls()) as server:
                (await server.call("GET", path)).expect_success("read")
        finally:
            await runner.cleanup()

    with pytest.raises(Failure) as failure:
        asyncio.run(run())
    return str(failure.value), seen


def test_no_redirect_is_followed():
    said, seen = call(web.Response(status=307, headers={"Location": "/elsewhere"}))
    assert said.endswith("307 Temporary Redirect, and no redirect is followed") and seen == ["/v1/secret"]


def test_an_answer_is_never_quoted():
    said, _ = call(web.json_response({"errors": ["hunter2"]}, status=500, reason="hunter2"))
    assert said == "could not read: the server answered 500 Internal Server Error"


def test_an_answer_is_bounded():
    assert call(web.json_response({"a": "x" * 5_000_000}))[0] == "the server's answer is larger than 4 MiB"


def test_a_key_cannot_leave_its_mount():
    said, seen = call(web.json_response({}), "v1/secret/../sys/policy")
    assert 'may not have a step "." or ".."' in said and seen == []


def kubeconfig(user=None, cluster=None):
    config = {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://cluster.example", **(cluster or {})}}],
        "users": [{"name": "a", "user": {"token": "abc", **(user or {})}}],
    }
    return json.dumps(config).encode()


@pytest.mark.parametrize(
    "part",
    [
        {"user": {"exec": {"command": "plugin"}}},
        {"user": {"auth-provider": {"name": "oidc"}}},
        {"user": {"tokenFile": "token"}},
        {"user": {"client-key": "tls.key"}},
        {"cluster": {"certificate-authority": "ca.crt"}},
    ],
    ids=str,
)
def test_a_kubeconfig_runs_nothing_and_names_no_file(part):
    with pytest.raises(Failure, match="is refused"):
        from_kubeconfig(kubeconfig(**part))


def test_a_kubeconfig_as_tools_write_it_is_taken():
    login = from_kubeconfig(kubeconfig({"exec": None}, {"insecure-skip-tls-verify": False}))
    assert (login.address, login.token) == ("https://cluster.example", "abc")


@pytest.mark.parametrize(
    ("flags", "said"), [([], "needs --controller-class"), (["--controller-class=default"], "of the real operator")]
)
def test_it_does_not_start_without_a_class_of_its_own(flags, said):
    result = gatehouse("sync", "secrets", *flags)
    assert result.code == 2 and said in result.err


def test_serve_loads_none_of_it():
    script = "import sys, webhook.cli.main, webhook.runtime.serve; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "external_secrets.rules" in loaded and "external_secrets.sync" not in loaded
