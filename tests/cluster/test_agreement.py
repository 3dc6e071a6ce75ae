"""The server, `check` and `audit` say the same of one world, under random modes and exceptions and in any order."""

import json
import re
from collections import defaultdict
from pathlib import Path
from random import Random

import pytest

from tests.support.apps import App
from tests.support.cases import SMALL_CASES
from tests.support.commands import gatehouse, in_a_scratch_folder, write  # noqa: F401
from tests.support.objects import PROJECT, schemaless_crd
from tests.support.reviews import call, patched
from webhook.engine.model import type_of
from webhook.engine.settings import Settings
from webhook.runtime.configuration import load_settings
from webhook.runtime.engines import build_engine
from webhook.runtime.settings import RULE_SETTINGS

ENGINE = build_engine(Settings())
TEAMS = ("bank", "games", "shop")
WEBHOOK_RULES = [rule.id for rule in ENGINE.rules if rule.resources]
# Files hold no verdict on a missing status, and only they are asked for Config Connector's references and rare kinds.
NOT_COMPARABLE = ["missing-reference=off", "kcc.duplicate-resource=off", "tailscale.group-hostnames=off"]


@pytest.fixture(scope="module")
def world(cluster):
    """The creates among the cases, spread over three teams and stored with their defaults, but never refused."""
    random, stored = Random(20), [cluster.create_namespace(team, {PROJECT: f"{team}-prod"}) for team in TEAMS]
    defaulting = App(stored, modes=["*=warn"])
    sent = [case["object"] for content in SMALL_CASES.values() for case in content["cases"] if "oldObject" not in case]
    kinds = {
        kind: resource
        for kind, resource in ENGINE.plans.kinds.items()
        if resource.group.count(".") and "k8s" not in kind[0]
    }
    sample = [obj for obj in sent if type_of(obj)[::2] in kinds and "${" not in str(obj)]
    crds = cluster.folder / "crds.yaml"
    crds.write_text(
        "\n---\n".join(json.dumps(schemaless_crd(kinds[each])) for each in {type_of(o)[::2] for o in sample})
    )
    cluster.install_crds([crds])
    for number, obj in enumerate(sample):
        resource = kinds[type_of(obj)[::2]]
        place = {"name": f"object-{number}", "namespace": random.choice(TEAMS) if resource.namespaced else ""}
        obj = obj | {"apiVersion": resource.api_version, "metadata": obj["metadata"] | place}
        scope = f"namespaces/{place['namespace']}/" if resource.namespaced else ""
        obj = patched(obj, call(defaulting, "/mutate", obj))
        if (answer := cluster.api.post(f"/apis/{resource.api_version}/{scope}{resource.plural}", json=obj)).is_success:
            stored.append(answer.json())
    return stored


def reported(result):
    """Each finding as the server words it, up to the remedy. `--complete` may know a better one."""
    return {
        (
            each["file"] or each["object"]["name"],
            each["severity"],
            f"[{each['rule']}] {each['field']}: {each['message']}",
        )
        for each in result.json["findings"]
    }


def answered(server, route, obj):
    response = call(server, route, obj)
    denials = re.findall(r"^\s*(\[.*)", response.get("status", {}).get("message", ""), re.MULTILINE)
    return {("error", line) for line in denials} | {("warning", line) for line in response.get("warnings", [])}


def assert_same(ours, servers):
    assert len(ours) == len(servers)
    for severity, start in ours:
        assert any(each == severity and line.startswith(start) for each, line in servers), (start, servers)


@pytest.mark.parametrize("seed", range(6))
def test_all_three_give_the_same_findings(cluster, world, seed):
    random = Random(seed)
    modes = [f"*={['enforce', 'warn'][seed]}"] if seed < 2 else []
    modes += [f"{rule}={random.choice(['enforce', 'warn', 'off'])}" for rule in random.sample(WEBHOOK_RULES, 15)]
    exceptions = [
        {"rules": [pack], "mode": random.choice(["default", "warn", "off"]), "namespaces": [team], "reason": "a test"}
        for pack, team in zip(random.sample(["kcc.*", "eso.*", "teleport.*"], 2), random.sample(TEAMS, 2), strict=True)
    ]
    config = write("config.yaml", {"mode": [*modes, *NOT_COMPARABLE], "exceptions": exceptions})
    server = App(world, engine=build_engine(load_settings(RULE_SETTINGS, {}, Path(config))))
    files = {write(f"{obj['metadata']['name']}.yaml", obj): obj for obj in world}

    options = ("--config", config, "-o", "json")
    checked = reported(gatehouse("check", "--complete", *random.sample(list(files), len(files)), *options))
    audited = reported(gatehouse("audit", f"--kubeconfig={cluster.kubeconfig}", *options))

    assert len(audited) > 30 and len({severity for _, severity, _ in audited}) == 2
    # Tokens whose names are secrets cannot be told apart in an audit, so they are compared together.
    by_name = defaultdict(set)
    for file, obj in files.items():
        checks = answered(server, "/validate", obj)
        assert_same([each[1:] for each in checked if each[0] == file], checks | answered(server, "/mutate", obj))
        by_name[ENGINE.display_name(obj)] |= checks
    for name, checks in by_name.items():
        assert_same([each[1:] for each in audited if each[0] == name], checks)
