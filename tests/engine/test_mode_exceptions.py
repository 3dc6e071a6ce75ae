"""Exceptions, as `check` applies them. The engine is the same at admission."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.commands import (  # noqa: F401 - the fixture is used by name
    DELETION,
    PROJECT,
    gatehouse,
    in_a_scratch_folder,
    manifest,
    namespace,
    topic,
    write,
)

RULE = "kcc.annotation-value"
TEAMS = {"legacy-a": {"tier": "old"}, "legacy-b": {"tier": "older"}, "shop": {}}


def broken(name="orders", namespace="shop", **metadata):
    obj = topic(name, namespace, {DELETION: "keep"})
    obj["metadata"] |= metadata
    return obj


def labelled(name):
    obj = namespace(name)
    obj["metadata"]["labels"] = TEAMS[name]
    return obj


@pytest.fixture(autouse=True)
def repository(in_a_scratch_folder):  # noqa: F811
    write("repo/namespaces.yaml", *map(labelled, TEAMS))
    for team in TEAMS:
        write(f"repo/{team}/topic.yaml", broken(f"{team}-topic", team))


def excuse(**fields):
    entry = {"rules": [RULE], "mode": "warn", "reason": "moving off the old chart"}
    return entry | {key.replace("_", "-"): value for key, value in fields.items()}


def run(*exceptions, command=("check", "repo", "-o", "json"), **settings):
    write("gatehouse.yaml", json.dumps({"exceptions": exceptions, **settings}))
    return gatehouse(*command, "--config=gatehouse.yaml")


def severities(result):
    return {each["object"]["namespace"]: each["severity"] for each in result.json["findings"] if each["rule"] == RULE}


def softened(result):
    return sorted(team for team, severity in severities(result).items() if severity == "warning")


@pytest.mark.parametrize(
    ("scope", "teams"),
    [
        ({}, list(TEAMS)),
        ({"namespaces": ["legacy-*"]}, ["legacy-a", "legacy-b"]),
        ({"namespaces": "shop"}, ["shop"]),
        ({"namespaces": ["legacy"]}, []),
        ({"namespace_selector": {"matchLabels": {"tier": "old"}}}, ["legacy-a"]),
        ({"namespace_selector": {"tier": "older"}}, ["legacy-b"]),
        ({"namespace_selector": {"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]}}, ["shop"]),
        ({"namespace_selector": "tier in (old, older),kubernetes.io/metadata.name!=legacy-a"}, ["legacy-b"]),
        ({"namespace_selector": "!tier"}, ["shop"]),
        ({"kinds": ["PubSub*"], "names": ["shop-*"]}, ["shop"]),
        ({"kinds": ["*.pubsub.cnrm.cloud.google.com"]}, list(TEAMS)),
        ({"kinds": ["StorageBucket"], "names": ["shop-*"]}, []),
        ({"paths": ["repo/legacy-a"]}, ["legacy-a"]),
        ({"paths": ["./repo/legacy-*/*.yaml"], "namespaces": ["*-b"]}, ["legacy-b"]),
        ({"paths": ["**/shop/**"]}, ["shop"]),
        ({"paths": ["shop"]}, []),
        ({"paths": ["repo/*/topic.yaml"]}, list(TEAMS)),
        ({"paths": ["repo/s*.yaml"]}, []),
        ({"paths": ["."]}, list(TEAMS)),
    ],
)
def test_an_exception_takes_what_meets_all_that_it_gives(scope, teams):
    result = run(excuse(**scope))
    assert len(severities(result)) == 3 and softened(result) == teams
    assert result.code == (len(teams) < 3)


def test_the_name_of_the_current_folder_is_no_glob(monkeypatch):
    Path("ci [1]*").mkdir()
    Path("repo").rename("ci [1]*/repo")
    monkeypatch.chdir("ci [1]*")
    assert softened(run(excuse(paths=["repo/shop"]))) == ["shop"]


def test_a_path_is_the_same_from_any_folder_and_may_name_an_overlay(monkeypatch):
    write("repo/shop/kustomization.yaml", "resources: [topic.yaml]\n")
    write("overlay/kustomization.yaml", "resources: [../repo/shop]\n")
    command = ("check", "-k", "overlay", "--facts", "repo/namespaces.yaml", "-o", "json")
    assert softened(run(excuse(paths=["overlay"]), command=command)) == ["shop"]
    run(excuse(paths=["repo/shop"]))
    monkeypatch.chdir("repo")
    assert softened(gatehouse("check", Path.cwd(), "-o", "json", "--config=../gatehouse.yaml")) == ["shop"]


def test_the_last_match_decides_and_a_finding_says_what_decided():
    result = run(
        excuse(rules=["kcc.*"], mode="enforce", reason="rolled out"),
        excuse(namespaces=["legacy-*"], until="2999-03-01"),
        excuse(namespaces=["legacy-b"], mode=False),
        mode=["*=warn"],
    )
    assert severities(result) == {"legacy-a": "warning", "shop": "error"}
    excused, enforced = (each["remedy"] for each in result.json["findings"])
    assert excused.endswith("(only a warning, by an exception until 2999-03-01: moving off the old chart)")
    assert enforced.endswith("(enforced here: rolled out)")


def test_default_gives_each_rule_its_shipped_mode():
    write("repo/shop/topic.yaml", broken(annotations={DELETION: "keep", DELETION[:-1]: "abandon"}))
    result = run(excuse(rules=["*"], mode="default", namespaces=["shop"]), mode=["*=warn"])
    found = {each["rule"]: each["severity"] for each in result.json["findings"] if "shop" in each["file"]}
    assert found == {RULE: "error", "kcc.annotation-hint": "warning"}


def test_a_rule_that_is_off_everywhere_stays_off():
    result = run(excuse(mode="enforce"), mode=[f"{RULE}=off"])
    assert severities(result) == {} and "has no effect" in result.err


def test_nothing_on_the_object_itself_satisfies_a_selector():
    write("repo/shop/topic.yaml", broken(labels={"tier": "old"}))
    assert softened(run(excuse(namespace_selector="tier=old"))) == ["legacy-a"]


def test_a_cluster_scoped_object_is_in_no_namespace_whatever_it_says():
    spec = {"statefulSet": {"labels": {"bad key": "x"}}}
    write("class.yaml", manifest("tailscale.com/v1alpha1", "ProxyClass", "c", "legacy-a", spec=spec))
    assert run(excuse(rules=["*"], namespaces=["*"]), command=("check", "class.yaml")).code == 1
    assert run(excuse(rules=["*"], kinds=["ProxyClass"]), command=("check", "class.yaml")).code == 0


def test_a_selector_is_not_guessed_when_the_namespace_is_not_in_the_files():
    placed = {PROJECT: "shop-prod-1", "cnrm.cloud.google.com/management-conflict-prevention-policy": "none"}
    write("bad.yaml", topic(annotations=placed | {DELETION: "keep"}))
    write("good.yaml", topic(annotations=placed))
    exception = excuse(namespace_selector="tier=old")
    # The fence would ask for the Namespace too.
    check = ("check", "--mode=kcc.allowed-projects=off")
    result = run(exception, command=(*check, "bad.yaml"))
    assert result.code == 2 and "missing-namespace" in result.out and RULE in result.out
    assert run(exception, command=(*check, "good.yaml")).code == 0
    assert run(exception, excuse(), command=(*check, "bad.yaml")).code == 0


def test_a_date_holds_to_its_end_and_then_check_says_that_it_has_lapsed():
    # An hour ahead, so that midnight cannot pass during the test.
    today = (datetime.now(UTC) + timedelta(hours=1)).date()
    current = run(excuse(until=str(today)))
    assert (current.code, current.err) == (0, "")
    lapsed = run(excuse(until="2020-02-29", namespaces=["shop"]))
    assert softened(lapsed) == []
    assert 'exception 1 ("moving off the old chart") has lapsed: it held until 2020-02-29' in lapsed.err
    assert ["lapsed" in each["remedy"] for each in lapsed.json["findings"]] == [False, False, True]


def test_the_file_may_be_written_as_people_write_yaml():
    text = (
        "exceptions:\n- rules: [kcc.annotation-*]\n  mode: off\n  reason: >\n    two\n    lines\n  until: 2999-03-01\n"
    )
    assert gatehouse("check", "repo", "--config", write("plain.yaml", text)).code == 0


def test_off_names_the_defaults_that_it_drops_and_warn_keeps_them():
    dropped = run(excuse(rules=["kcc.*"], mode="off", namespaces=["shop"]), command=("mutate", "repo/shop"))
    assert "turns off defaults" in dropped.err and "kcc.parent, kcc.conflict-policy" in dropped.err
    assert dropped.code == 0 and PROJECT not in dropped.out
    for exception in (excuse(rules=["kcc.*"]), excuse(mode="off")):
        kept = run(exception, command=("mutate", "repo/shop", "--facts=repo"))
        assert "defaults" not in kept.err and PROJECT in kept.out


def test_the_findings_of_check_itself_take_only_their_exact_id():
    command = ("check", "repo/shop")
    assert run(excuse(rules=["*"]), command=command).code == 2
    result = run(excuse(rules=["*", "missing-namespace"], paths=["repo/shop"]), command=command)
    assert result.code == 0 and result.out.count("moving off the old chart") == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rules": [RULE, "kcc.parnet"]}, '"kcc.parnet" matches no rule; did you mean kcc.parent?'),
        ({"rules": ["nothing.*"], "until": "2020-01-01"}, "matches no rule"),
        ({"rules": []}, "length >= 1 - at `$.exceptions[0].rules`"),
        ({"reason": None}, "got `null` - at `$.exceptions[0].reason`"),
        ({"reason": " "}, "exceptions[0].reason: it is required"),
        ({"mode": "audit"}, '"audit" is no mode'),
        ({"mode": True}, "true is no mode"),
        ({"namespace": "shop"}, 'exceptions[0]: "namespace" is no key of an exception; did you mean namespaces?'),
        ({"namespaces": []}, "length >= 1 - at `$.exceptions[0].namespaces`"),
        ({"namespaces": None}, "got `null` - at `$.exceptions[0].namespaces`"),
        ({"paths": ""}, "length >= 1 - at `$.exceptions[0].paths`"),
        ({"namespace_selector": {}}, "no label selector"),
        ({"namespace_selector": ""}, "no label selector"),
        ({"until": ""}, "is no date"),
        ({"namespaces": [2024]}, "Expected `str`, got `int` - at `$.exceptions[0].namespaces[0]`"),
        ({"until": "2027-02-30"}, "is no date"),
        ({"until": 20270301}, "got `int` - at `$.exceptions[0].until`"),
        ({"namespace_selector": {"matchLabels": {}}}, "no label selector"),
        ({"namespace_selector": {"matchLabel": {"a": "b"}}}, "must be a string"),
        ({"namespace_selector": {"matchExpressions": [{"key": "a", "operator": "Is"}]}}, "no label selector"),
        ({"namespace_selector": "tier: old"}, "no label selector"),
        ({"namespace_selector": {"tier": "old-*"}}, "no label selector"),
    ],
)
def test_a_faulty_exception_stops_the_start(fields, message):
    result = run(excuse(**fields))
    assert (result.code, result.out) == (2, "") and message in result.err and result.err.count("\n") == 1
