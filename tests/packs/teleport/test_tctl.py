import asyncio
import os
import secrets
from pathlib import Path

import pytest

from tests.packs.teleport.objects import VALID, joining, token
from tests.support.teleport import FakeTeleport
from tools.processes import wait_for
from webhook.engine.errors import InputError
from webhook.packs.teleport.settings import TokenSyncSettings
from webhook.packs.teleport.sync import bound_keypair, tokens
from webhook.packs.teleport.sync.tctl import Tctl, TctlFailed
from webhook.syntax.values import Interval

OWNER = "cluster/teleport"
both_forms = pytest.mark.parametrize("teleport", [False, True], ids=["bare", "wrapped"], indirect=True)


@pytest.fixture
def teleport(tmp_path, request):
    return FakeTeleport(tmp_path, wraps=getattr(request, "param", True))


@pytest.fixture
def tctl(teleport):
    return Tctl(TokenSyncSettings(**teleport.settings))


@both_forms
def test_the_contract(tctl):
    """With TEST_TELEPORT_AUTH_SERVER and TEST_TELEPORT_IDENTITY, it runs the `tctl` in the PATH on that Teleport."""
    if server := os.environ.get("TEST_TELEPORT_AUTH_SERVER"):
        tctl = Tctl(TokenSyncSettings(auth_server=server, identity=os.environ["TEST_TELEPORT_IDENTITY"]))
    name = f"gatehouse-test-{secrets.token_hex(8)}"
    # Nobody can join with it, because no such account exists.
    obj = joining("kubernetes", {"service_account": f"{name}:nobody"}, type="in_cluster")
    del obj["spec"]["kubernetes"]["static_jwks"]
    obj["metadata"] |= {"name": name, "labels": {"team": "a"}, "annotations": {"description": "Safe to delete"}}
    first, second = (
        tokens.token_for(obj | {"spec": obj["spec"] | {"roles": [role]}}, OWNER) for role in ("node", "App")
    )

    async def story():
        assert await tctl.get(name) is None
        try:
            for sent, other in ((first, second), (second, first)):
                await tctl.upsert(sent)
                held = await tctl.get(name)
                assert (tokens.differences(held, sent), [*tokens.differences(held, other)]) == (
                    {},
                    [("spec", "roles", 0)],
                )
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


@both_forms
@pytest.mark.parametrize(
    "fault",
    [
        {"error": "identity file not found"},
        {"error": 'role "token-sync" is not found'},
        {"error": "provisioning token(****her) not found"},
        {"error": "access denied: provisioning token(****ts) not found in the cache"},
        {"error": "connection refused\nprovisioning token(****ts) not found"},
        {"error": "reading the cache\n\tprovisioning token(****ts) not found"},
        {"error": 'getting resource "other" of type "token"\n\tprovisioning token(****ts) not found'},
        {"error": "provisioning token(****ts) not found\n\tconnection refused"},
        {"output": "[]"},
        {"output": "null"},
        {"output": ""},
        {"output": '[{"kind": "token", "version": "v2", "metadata": {"name": "other"}, "spec": {}}]'},
    ],
)
def test_nothing_else_counts_as_absent(teleport, tctl, fault):
    with teleport.fault("get", "agents", **fault), pytest.raises(TctlFailed, match=r"^tctl get "):
        asyncio.run(tctl.get("agents"))


@both_forms
@pytest.mark.parametrize("verb", ["get", "rm"])
def test_an_error_is_one_line_with_its_causes_from_which_the_name_can_be_taken(teleport, tctl, verb):
    error = "token S3CRET-name (********ame) \x07is locked\n\t\tby s3cret-name\nand a log line"
    with teleport.fault(verb, "s3cret-name", error=error), pytest.raises(TctlFailed) as failed:
        asyncio.run({"get": tctl.get, "rm": tctl.delete}[verb]("s3cret-name"))
    assert failed.value.without("s3cret-name") == (
        rf"tctl {verb} failed with exit code 1: token (secret name) ((secret name)) \x07is locked: by (secret name)"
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


def bot(**settings):
    return token(roles=["Bot"], bot_name="ci", join_method="bound_keypair", bound_keypair=settings)


@pytest.mark.parametrize(
    "obj",
    [
        *map(joining, VALID),
        token(roles=[" node"], bot_name="", allow=[], gitlab={"domain": None}),
        token(allow=[{"aws_account": "1"}]),
        token(allow=[{"aws_account": "1"}], aws_iid_ttl="90m"),
        token(suggested_labels={"env": ["a"], "teams": ["a", "b"]}, suggested_agent_matcher_labels={"*": "*"}),
        joining("gitlab", {"sub": "a", "ref_protected": False}, domain=""),
        joining("kubernetes", type="", static_jwks=None),
        joining("spacelift", enable_glob_matching=False),
        bot(),
        bot(rotate_after="2026-01-01T02:00:00+02:00", onboarding={"must_register_before": "2026-01-01T00:00:00.0Z"}),
    ],
)
def test_what_teleport_fills_in_or_respells_is_no_difference(tctl, obj):
    sent = tokens.token_for(obj, OWNER)
    asyncio.run(tctl.upsert(sent))
    held = asyncio.run(tctl.get("agents"))
    assert (tokens.differences(held, sent), tokens.dropped(held, sent)) == ({}, [])


def gitlab(*rules, **settings):
    return {"join_method": "gitlab", "gitlab": {"allow": list(rules), **settings}}


@pytest.mark.parametrize(
    ("sent", "held", "where", "is_dropped"),
    [
        ({}, {"roles": ["Node", "Auth"]}, ("roles", 1), False),
        ({}, {"join_method": "iam"}, ("join_method",), False),
        ({}, {"bot_name": "a"}, ("bot_name",), False),
        ({}, {"suggested_labels": {"env": "prod"}}, ("suggested_labels", "env"), False),
        ({"bot_name": "a"}, {"bot_name": "b"}, ("bot_name",), False),
        (gitlab(), gitlab() | {"allow": [{"aws_account": "1"}]}, ("allow", 0, "aws_account"), False),
        (gitlab({"sub": "a"}), gitlab({"sub": "a"}, {"sub": "b"}), ("gitlab", "allow", 1, "sub"), False),
        (gitlab({"sub": "a"}), gitlab({"sub": "a"}, {}), ("gitlab", "allow", 1), False),
        (gitlab(), gitlab(domain="example.com"), ("gitlab", "domain"), False),
        (gitlab(), gitlab(static_jwks="{}"), ("gitlab", "static_jwks"), False),
        (bot()["spec"], bot(recovery={"limit": 9})["spec"], ("bound_keypair", "recovery", "limit"), False),
        (gitlab({"sub": "a", "ref": "b"}), gitlab({"sub": "a"}), ("gitlab", "allow", 0, "ref"), True),
        (gitlab({"a": 1, "ref_protected": False}), gitlab({"a": 1}), ("gitlab", "allow", 0, "ref_protected"), True),
        (gitlab(domain="a"), gitlab(), ("gitlab", "domain"), True),
    ],
)
def test_every_other_difference_is_found_even_in_a_field_that_was_not_sent(sent, held, where, is_dropped):
    sent, held = (tokens.token_for(token(**spec), OWNER) for spec in (sent, held))
    assert [*tokens.differences(held, sent)] == [("spec", *where)]
    assert tokens.dropped(held, sent) == [("spec", *where)] * is_dropped


@pytest.mark.parametrize(("expires", "differs"), [("0001-01-01T00:00:00Z", False), ("2030-01-01T00:00:00Z", True)])
def test_an_expiry_is_a_difference(expires, differs):
    sent, held = tokens.token_for(token(), OWNER), tokens.token_for(token(), OWNER)
    held.metadata.expires = expires
    assert bool(tokens.differences(held, sent)) == differs


@pytest.mark.parametrize(
    ("status", "obj", "is_kept"),
    [
        ({"registration_secret": "generated"}, bot(recovery={"limit": 2}), True),
        ({"registration_secret": "generated"}, bot(onboarding={"registration_secret": "chosen"}), False),
        ({"registration_secret": "generated"}, bot(onboarding={"initial_public_key": "ssh-ed25519 A"}), False),
        ({"bound_public_key": "ssh-ed25519 B"}, bot(onboarding={"registration_secret": "chosen"}), True),
        ({"bound_public_key": "ssh-ed25519 B"}, token(), False),
    ],
)
def test_a_status_is_sent_back_unless_it_would_keep_a_replaced_secret_valid(status, obj, is_kept):
    held = tokens.token_for(bot(), OWNER)
    held.status = {"bound_keypair": status}
    assert bound_keypair.carried_over(tokens.token_for(obj, OWNER), held).status == (held.status if is_kept else None)
