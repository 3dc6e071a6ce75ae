import asyncio
import base64
import json
import os

import pytest
from aiohttp import web

from tests.kube.stand_in import (
    EXEC_VERSION,
    client_of,
    connected,
    exec_credential,
    exec_user,
    serving,
    who_am_i,
    write_kubeconfig,
    write_plugin,
)
from webhook.engine.errors import InputError
from webhook.kube import credentials, plugin
from webhook.kube.client import ApiError

# Nothing is dialled: these tests end before the first call.
CLUSTER = {"server": "https://127.0.0.1:1"}
PAST = "2020-01-01T00:00:00Z"


def load(kubeconfig):
    loaded = credentials.Credentials(str(kubeconfig))
    asyncio.run(loaded.load())
    return loaded


def printing(text):
    return f"echo '{text}'"


def test_a_plugin_beside_the_kubeconfig_gets_its_arguments_and_the_cluster_if_it_asks(tmp_path):
    script = 'echo "$KUBERNETES_EXEC_INFO" > info; echo "$1 $REGION" > given; ' + printing(exec_credential(token="t"))
    write_plugin(tmp_path / "bin/login", script)
    (tmp_path / "ca.crt").write_text("the CA")
    told = {"server": "http://127.0.0.1:1", "tls-server-name": "api.test"}
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"audience": "ours"}}
    cluster = told | {"certificate-authority": "ca.crt", "extensions": [{"name": "other"}, extension]}

    def spec_given(**fields):
        user = exec_user("./bin/login", args=["a b"], env=[{"name": "REGION", "value": "eu"}], **fields)
        assert (
            asyncio.run(load(write_kubeconfig(tmp_path / "config", cluster, user)).login()).authorization == "Bearer t"
        )
        info = json.loads((tmp_path / "bin/info").read_text())
        assert (info["apiVersion"], (tmp_path / "bin/given").read_text()) == (EXEC_VERSION, "a b eu\n")
        return info["spec"]

    assert spec_given() == {"interactive": False}
    authority = base64.b64encode(b"the CA").decode()
    expected = told | {"certificate-authority-data": authority, "config": {"audience": "ours"}}
    assert spec_given(provideClusterInfo=True)["cluster"] == expected


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'please\nlog in' >&2; exit 3", "failed with exit code 3: please log in"),
        (printing("hunter2"), "printed no ExecCredential"),
        (printing(exec_credential(token="hunter2", expirationTimestamp="soon")), "expirationTimestamp"),
        (printing(exec_credential(token="hunter2").replace("/v1", "/v1beta1")), "answered with apiVersion"),
        (printing(exec_credential()), "neither a token nor a certificate"),
        (printing(exec_credential(token=" ")), "no token and no certificate"),
        (printing(exec_credential(clientKeyData="hunter2")), "only one of"),
        (printing(exec_credential(clientKeyData="hunter2", clientCertificateData="x")), "certificates cannot be used"),
    ],
)
def test_a_plugin_that_fails_is_one_line_without_its_output(tmp_path, script, cause):
    write_plugin(tmp_path / "login", script)
    with pytest.raises(InputError, match=cause) as refusal:
        load(write_kubeconfig(tmp_path / "config", CLUSTER, exec_user("./login")))
    assert "\n" not in str(refusal.value) and "hunter2" not in str(refusal.value)


def test_a_plugin_that_hangs_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(plugin, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(InputError, match="did not finish within"):
        load(write_kubeconfig(tmp_path / "config", CLUSTER, exec_user("sleep", args=["60"])))


@pytest.mark.parametrize(
    ("cluster", "user", "cause"),
    [
        (CLUSTER, exec_user("./absent", installHint="Get it\nfrom IT."), "cannot be run .*: Get it from IT."),
        (CLUSTER, exec_user("true", interactiveMode="Always"), "needs a terminal"),
        (CLUSTER, {"exec": {}}, "needs a command and an apiVersion"),
        (CLUSTER, {"tokenFile": "empty"}, "no token and no certificate"),
        (CLUSTER, {"tokenFile": "absent"}, "No such file"),
        (CLUSTER, {"auth-provider": {"name": "azure"}}, "no token and no certificate"),
        (CLUSTER, {"token": "a\nb"}, "control character"),
        (CLUSTER | {"certificate-authority": "empty"}, {}, "certificates cannot be used"),
        (CLUSTER | {"proxy-url": "socks5://127.0.0.1:1"}, {}, "proxy-url is not valid"),
        ({"server": "127.0.0.1:1"}, {}, "expected https://HOST"),
        ({}, {}, "has no server"),
    ],
)
def test_credentials_that_cannot_be_used_never_end_as_anonymous(tmp_path, cluster, user, cause):
    (tmp_path / "empty").touch()
    with pytest.raises(InputError, match=cause):
        load(write_kubeconfig(tmp_path / "config", cluster, user))


def test_the_first_file_decides_and_paths_are_relative_to_their_own_file(tmp_path):
    write_plugin(tmp_path / "second/login", printing(exec_credential(token="from-the-second")))
    second = write_kubeconfig(tmp_path / "second/config", CLUSTER, exec_user("./login"))
    first, context = tmp_path / "first", {"cluster": "here", "user": "me", "namespace": "shop"}
    first.write_text(json.dumps({"current-context": "mine", "contexts": [{"name": "mine", "context": context}]}))
    (tmp_path / "empty").touch()
    paths = os.pathsep.join(map(str, [tmp_path / "absent", tmp_path / "empty", first, second]))
    loaded = load(paths)
    assert (loaded.namespace, asyncio.run(loaded.login()).authorization) == ("shop", "Bearer from-the-second")
    with pytest.raises(InputError, match='has no user "me"'):
        load(first)


@pytest.mark.parametrize(("user", "sent"), [({}, None), (exec_user("false") | {"token": "own"}, "Bearer own")])
def test_a_user_may_be_empty_and_its_own_token_beats_its_plugin(tmp_path, user, sent):
    async def main():
        async with serving(who_am_i) as url:
            kubeconfig = write_kubeconfig(tmp_path / "config", {"server": url}, user)
            async with connected(kubeconfig) as client:
                return await client.get_path("/")

    assert asyncio.run(main()) == {"authorization": sent}


class Issuer:
    """A plugin that prints what the test last gave it, and a server that accepts only that."""

    def __init__(self, folder):
        self.folder, self.heard = folder, []
        write_plugin(folder / "login", "echo >> runs; cat issued")

    def issue(self, token, **status):
        self.token = token
        (self.folder / "issued").write_text(exec_credential(token=token, **status))

    @property
    def runs(self):
        return len((self.folder / "runs").read_text())

    async def answer(self, request):
        self.heard.append(request.headers.get("Authorization"))
        return web.json_response({}, status=200 if self.heard[-1] == f"Bearer {self.token}" else 401)

    def client(self):
        return client_of(self.answer, self.folder, exec_user("./login"))


def test_a_token_is_renewed_when_it_has_expired_by_one_run_for_all_callers(tmp_path):
    async def main():
        issuer.issue("old", expirationTimestamp=PAST)
        async with issuer.client() as client:
            issuer.issue("new", expirationTimestamp="2999-01-01T00:00:00Z")
            await asyncio.gather(*(client.get_path("/") for _ in range(5)))
            await client.get_path("/")

    issuer = Issuer(tmp_path)
    asyncio.run(main())
    assert (issuer.heard, issuer.runs) == (["Bearer new"] * 6, 2)


def test_a_refused_token_is_renewed_and_a_failed_renewal_keeps_it(tmp_path, monkeypatch):
    async def main():
        issuer.issue("old")
        async with issuer.client() as client:
            issuer.issue("")
            with pytest.raises(ApiError, match="401"):
                await client.get_path("/")
            issuer.issue("new")
            await client.get_path("/")

    monkeypatch.setattr(credentials, "_RENEW_AT_MOST_EVERY", 0)
    issuer = Issuer(tmp_path)
    asyncio.run(main())
    assert issuer.heard == ["Bearer old", "Bearer old", "Bearer new"]
