import asyncio
import os
import secrets
from pathlib import Path

import pytest

from tests.packs.teleport.objects import joining, token
from tests.support.teleport import FakeTeleport
from tools.processes import wait_for
from webhook.engine.errors import InputError
from webhook.packs.teleport.settings import TokenSyncSettings
from webhook.packs.teleport.sync import tokens
from webhook.packs.teleport.sync.tctl import Tctl, TctlFailed
from webhook.syntax.values import Interval


@pytest.fixture
def teleport(tmp_path):
    return FakeTeleport(tmp_path)


@pytest.fixture
def tctl(teleport):
    return Tctl(TokenSyncSettings(**teleport.settings))


def test_the_contract(tctl):
    """With TEST_TELEPORT_AUTH_SERVER and TEST_TELEPORT_IDENTITY, it runs the `tctl` in the PATH on that Teleport."""
    if server := os.environ.get("TEST_TELEPORT_AUTH_SERVER"):
        tctl = Tctl(TokenSyncSettings(auth_server=server, identity=os.environ["TEST_TELEPORT_IDENTITY"]))
    name = f"gatehouse-test-{secrets.token_hex(8)}"
    # Nobody can join with it, because no such account exists.
    obj = joining("kubernetes", {"service_account": f"{name}:nobody"}, type="in_cluster")
    del obj["spec"]["kubernetes"]["static_jwks"]
    obj["metadata"] |= {"name": name, "labels": {"team": "a"}, "annotations": {"description": "Safe to delete"}}
    first, second = (tokens.token_for(obj | {"spec": obj["spec"] | {"roles": [role]}}) for role in ("node", "App"))

    async def story():
        assert await tctl.get(name) is None
        try:
            for sent, other in ((first, second), (second, first)):
                await tctl.upsert(sent)
                held = await tctl.get(name)
                assert tokens.is_ours(held) and tokens.matches(held, sent) and not tokens.matches(held, other)
        finally:
            await tctl.delete(name)
        assert await tctl.get(name) is None
        await tctl.delete(name)

    asyncio.run(story())


def test_it_gets_its_arguments_and_only_the_variables_that_reach_a_server(teleport, monkeypatch):
    for name in ("TELEPORT_AUTH_SERVER", "AWS_SECRET_ACCESS_KEY", "no_proxy"):
        monkeypatch.setenv(name, "example.com")
    asyncio.run(Tctl(TokenSyncSettings(**teleport.settings)).get("a;b $c"))
    [call] = teleport.calls("a;b $c")
    login = ["--identity", teleport.settings["identity"], "--auth-server", "127.0.0.1:3025"]
    assert call["arguments"] == [*login, "get", "token/a;b $c", "--format=json"]
    assert [name for name, value in call["environment"].items() if value == "example.com"] == ["no_proxy"]
    assert not Path(call["environment"]["HOME"]).exists() and call["environment"]["TELEPORT_TOOLS_VERSION"] == "off"


@pytest.mark.parametrize(
    "fault",
    [
        {"error": "identity file not found"},
        {"error": 'role "token-sync" is not found'},
        {"error": "provisioning token(****her) not found"},
        {"error": "access denied: provisioning token(****ts) not found in the cache"},
        {"error": "connection refused\nprovisioning token(****ts) not found"},
        {"output": "[]"},
        {"output": "null"},
        {"output": ""},
        {"output": '[{"kind": "token", "version": "v2", "metadata": {"name": "other"}, "spec": {}}]'},
    ],
)
def test_nothing_else_counts_as_absent(teleport, tctl, fault):
    with teleport.fault("get", "agents", **fault), pytest.raises(TctlFailed, match=r"^tctl get "):
        asyncio.run(tctl.get("agents"))


def test_an_error_is_one_line_from_which_the_name_can_be_taken(teleport, tctl):
    error = "token S3CRET-name (********ame) \x07is locked\nand more"
    with teleport.fault("rm", "s3cret-name", error=error), pytest.raises(TctlFailed) as failed:
        asyncio.run(tctl.delete("s3cret-name"))
    assert failed.value.without("s3cret-name") == (
        r"tctl rm failed with exit code 1: token (secret name) ((secret name)) \x07is locked"
    )


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_hanging_tctl_is_ended_even_behind_a_wrapper(teleport, tmp_path, cancelled):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(f'#!/bin/sh\n{teleport.settings["tctl"]} "$@"\nexit $?\n')
    wrapper.chmod(0o700)
    limit = Interval(100 if cancelled else 3)
    tctl = Tctl(TokenSyncSettings(**teleport.settings | {"tctl": str(wrapper)}, tctl_timeout=limit))

    async def story():
        task = asyncio.create_task(tctl.get("agents"))
        [call] = await asyncio.to_thread(wait_for, lambda: teleport.calls("agents"), "the call")
        if cancelled:
            task.cancel()
        [error] = await asyncio.gather(task, return_exceptions=True)
        assert task.cancelled() if cancelled else str(error) == "tctl get did not finish within 3s"
        await asyncio.to_thread(wait_for, lambda: has_ended(call["pid"]), "tctl to end")

    with teleport.fault("get", "agents", hang=True):
        asyncio.run(story())


def test_a_program_that_cannot_be_run_is_named(teleport, tctl):
    Path(teleport.settings["tctl"]).chmod(0o600)
    with pytest.raises(InputError, match=r"--tctl: .* is not a program that can be run"):
        Tctl(TokenSyncSettings(**teleport.settings))
    with pytest.raises(TctlFailed, match="tctl cannot be run: Permission denied"):
        asyncio.run(tctl.get("agents"))


@pytest.mark.parametrize(
    ("sent", "held", "same", "dropped"),
    [
        ({"roles": [" node"]}, {"join_method": "token"}, True, []),
        ({"aws_iid_ttl": "1h"}, {"aws_iid_ttl": "1h0m0s"}, True, []),
        ({"suggested_labels": {"env": ["a"]}}, {"suggested_labels": {"env": "a"}}, True, []),
        ({"bot_name": "", "allow": [], "gitlab": {"domain": None}}, {}, True, []),
        ({}, {"roles": ["Node", "Auth"]}, False, []),
        ({"allow": []}, {"allow": [{"aws_account": "1"}]}, False, []),
        ({"bot_name": "a"}, {"bot_name": "b"}, False, []),
        ({"allow": [{"a": "1", "b": "2"}]}, {"allow": [{"a": "1"}]}, False, [("spec", "allow", 0, "b")]),
        ({"gitlab": {"domain": "a"}}, {}, False, [("spec", "gitlab", "domain")]),
    ],
)
def test_how_teleports_copy_is_compared(sent, held, same, dropped):
    sent, held = (tokens.token_for(token(**spec)) for spec in (sent, held))
    assert (tokens.matches(held, sent), tokens.dropped(held, sent)) == (same, dropped)
