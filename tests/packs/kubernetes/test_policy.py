"""How `gatehouse check` reports what policies say. tests/cluster holds the verdicts to a real API server's."""

import pytest

from tests.support.commands import (
    PROJECT,
    gatehouse,
    in_a_scratch_folder,  # noqa: F401
    manifest,
    namespace,
    topic,
    write,
)
from tests.support.paths import ROOT
from tests.support.policies import binding, policy

CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}
SETTINGS = manifest("v1", "ConfigMap", "settings", "shop", data={"level": "debug"})


def check(obj, *facts, arguments=()):
    return gatehouse("check", write("app.yaml", obj), "--facts", write("facts.yaml", namespace(), *facts), *arguments)


def against_the_examples(obj, *arguments):
    return check(obj, arguments=["--facts", ROOT / "examples/policies", *arguments])


def bucket(**spec):
    return manifest("storage.cnrm.cloud.google.com/v1beta1", "StorageBucket", "receipts", "shop", spec=spec)


def test_the_example_keeps_new_buckets_in_the_eu():
    assert against_the_examples(bucket(location="europe-west1")).code == 0
    for outside in (bucket(), bucket(location="europe-west2")):
        result = against_the_examples(outside)
        assert result.code == 1
        assert 'spec.location: policy "buckets-in-the-eu": a bucket must be in EU, ' in result.out
    old = write("old.yaml", bucket(location="US"))
    assert against_the_examples(bucket(location="US", storageClass="NEARLINE"), "--old", old).code == 0


def test_the_example_with_a_parameter_warns():
    spec = {"location": "europe-west1", "shardCount": 9}
    result = against_the_examples(
        manifest("redis.cnrm.cloud.google.com/v1beta1", "RedisCluster", "a", "shop", spec=spec)
    )
    assert result.code == 0
    assert "warning: RedisCluster shop/a: [policy] spec.shardCount" in result.out
    assert "at most 8 shards" in result.out


def test_a_policy_sees_our_defaults():
    assert (
        check(topic(), policy("p", f"object.metadata.annotations['{PROJECT}'] == 'shop-prod-1'"), binding("p")).code
        == 0
    )


def test_a_policy_sees_the_commonest_defaults_of_built_in_kinds():
    service = manifest("v1", "Service", "web", "shop", spec={"ports": [{"port": 80}]})
    assert check(service, policy("p", "object.spec.type == 'ClusterIP'"), binding("p")).code == 0


@pytest.mark.parametrize(
    ("bound", "arguments", "severities"),
    [
        ([], [], []),
        ([binding("p")], [], ["error"]),
        ([binding("p", "Warn")], [], ["warning"]),
        ([binding("p", "Audit")], [], []),
        ([binding("p")], ["--mode", "policy=warn"], ["warning"]),
        ([binding("p")], ["--mode", "policy=off"], []),
    ],
)
def test_the_binding_and_the_mode_decide(bound, arguments, severities):
    result = check(SETTINGS, policy("p", "false"), *bound, arguments=["-o", "json", *arguments])
    assert [each[0] for each in result.findings] == severities


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("request.userInfo.username == 'ci'", "it depends on who sends the request"),
        ("authorizer.path('/').check('get').allowed()", "it depends on what the sender may do"),
        ("object.metadata.uid != ''", "a cluster may fill that in"),
        ("object.data.isNew()", 'Gatehouse does not have "isNew"'),
        ("lists.range(200).all(a, lists.range(200).all(b, true))", "it loops more than 10,000 times"),
        ("object.data ==", "Syntax error"),
    ],
)
def test_what_cannot_be_evaluated_does_not_pass(expression, reason):
    result = check(SETTINGS, policy("p", expression), binding("p"))
    assert result.code == 2
    assert reason in result.out


def test_the_sender_need_not_be_known_where_the_answer_is_the_same():
    exempt = [{"name": "not-admins", "expression": "!('admins' in request.userInfo.groups)"}]
    for expression, code in (("true", 0), ("false", 2)):
        assert check(SETTINGS, policy("p", expression, matchConditions=exempt), binding("p")).code == code


@pytest.mark.parametrize(("failure_policy", "code"), [("Fail", 1), ("Ignore", 0)])
def test_an_expression_that_fails_follows_the_failure_policy(failure_policy, code):
    result = check(SETTINGS, policy("p", "object.data.owner != ''", failurePolicy=failure_policy), binding("p"))
    assert result.code == code
    assert 'there is no "owner"' in result.out


def test_a_parameter_or_a_policy_that_is_not_in_the_files_is_absent_only_when_they_are_complete():
    needs_limits = [policy("p", "true", paramKind=CONFIG_MAP), binding("p", paramRef={"name": "limits"})]
    assert [check(SETTINGS, *needs_limits, arguments=flags).code for flags in ([], ["--complete"])] == [2, 1]
    assert [check(SETTINGS, binding("p"), arguments=flags).code for flags in ([], ["--complete"])] == [2, 0]


def test_the_namespace_is_needed_only_where_it_is_read():
    elsewhere = manifest("v1", "ConfigMap", "settings", "lab")
    assert check(elsewhere, policy("p", "true"), binding("p")).code == 0
    result = check(elsewhere, policy("p", "has(namespaceObject.metadata.labels.stage)"), binding("p"))
    assert result.code == 2
    assert '[missing-namespace] metadata.namespace: namespace "lab" is not in the files' in result.out


def test_a_policy_with_a_syntax_error_is_refused_although_nothing_meets_it():
    assert check(policy("p", "object.data.size() > 0")).code == 0
    result = check(policy("p", "true", "object.data.size( > 0"))
    assert result.code == 1
    assert "spec.validations[1].expression: this is not valid CEL" in result.out


def test_a_message_may_quote_a_config_map_but_no_secret():
    says = {"expression": "false", "message": "no", "messageExpression": "'not ' + object.data.level"}
    made = [policy("p", says, "int(object.data.level) > 0"), binding("p")]
    assert "not debug" in check(SETTINGS, *made).out
    refused = check(SETTINGS | {"kind": "Secret"}, *made)
    assert refused.code == 1
    assert "debug" not in refused.out


def mutating(expression):
    mutation = {"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": expression}}
    made = [policy("m", mutations=[mutation]), binding("m")]
    return [each | {"kind": each["kind"].replace("Validating", "Mutating")} for each in made]


def test_a_label_that_may_still_be_written_decides_no_selector():
    adds_tier = mutating("Object{metadata: Object.metadata{labels: {'tier': 'gold'}}}")
    for label, expression, code in (("tier", "false", 2), ("tier", "true", 0), ("team", "false", 0)):
        bound = binding("p", matchResources={"objectSelector": {"matchLabels": {label: "gold"}}})
        assert check(SETTINGS, policy("p", expression), bound, *adds_tier).code == code


def test_a_mutating_policy_that_the_files_lack_may_write_all_but_the_name():
    _, bound = mutating("Object{}")
    by_level, by_name = policy("p", "object.data.level == 'info'"), policy("p", "object.metadata.name == 'other'")
    assert check(SETTINGS, by_level, binding("p"), bound).code == 2
    assert check(SETTINGS, by_name, binding("p"), bound).code == 1
    assert check(SETTINGS, by_level, binding("p"), bound, arguments=["--complete"]).code == 1


def test_a_limit_range_may_give_a_pod_its_limits():
    pod = manifest("v1", "Pod", "web", "shop", spec={"containers": [{"name": "a", "image": "app"}]})
    made = [policy("p", "object.spec.containers.all(c, has(c.resources.limits))"), binding("p")]
    assert check(pod, *made).code == 1
    assert check(pod, *made, manifest("v1", "LimitRange", "usual", "shop")).code == 2
