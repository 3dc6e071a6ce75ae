"""Labels, names, references, durations and other values that the schema takes and Google Cloud does not."""

import pytest

from tests.packs.config_connector.objects import RULES, judge
from tests.support.judge import Judge
from tests.support.objects import ALLOWED, KCC, PROJECT, namespace, resource

DIRECT = {"alpha.cnrm.cloud.google.com/reconciler": "direct"}
DELETION = KCC + "deletion-policy"


def test_a_label_that_google_refuses_is_named_with_a_way_out():
    assert judge.outcome(resource(labels={"release": "1.2"})).denials == [
        '[kcc.labels] metadata.labels.release: "1.2" is a label value that Google Cloud refuses; use at most 63 '
        "lower-case letters, digits, _ and -, or keep it from Google with a prefix such as example.com/"
    ]


@pytest.mark.parametrize("labels", [{"costCentre": "a"}, {"3pl": "a"}, {"a.b": "c"}, {"tier": "Gold"}])
def test_labels_count_only_on_kinds_that_send_them(labels):
    for kind in ("StorageBucket", "FilestoreInstance", "SQLInstance"):
        assert judge.objections(resource(kind, labels=labels)) == ["deny kcc.labels"]
    for kind in ("IAMServiceAccount", "ComputeNodeTemplate", "ServiceDirectoryService"):
        assert judge.objections(resource(kind, labels=labels)) == []


def test_prefixed_labels_are_not_sent_and_the_controller_adds_one():
    most = {f"l{number}": "" for number in range(63)} | {"app.kubernetes.io/version": "V1.2"}
    assert (
        judge.objections(resource(labels=most))
        == judge.objections(resource(labels=most | {"managed-by-cnrm": "true"}))
        == []
    )
    assert judge.objections(resource(labels=most | {"more": "1"})) == ["deny kcc.labels"]


def test_labels_in_the_spec_replace_those_of_the_metadata():
    assert (
        judge.objections(resource("SecretManagerSecret", spec={"labels": {"größe": "ä"}}, labels={"Tier": "a"})) == []
    )
    assert judge.objections(resource("SecretManagerSecret", spec={"labels": {"Tier": "a"}})) == ["deny kcc.labels"]


def test_a_stored_bad_label_traps_nothing():
    old = judge.outcome(resource(labels={"Tier": "a"})).object
    assert judge.objections(resource(labels={"Tier": "a", "team": "b"}), old) == []
    assert judge.objections(resource(labels={"Tier": "a", "Team": "b"}), old) == ["deny kcc.labels"]


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("IAMServiceAccount", ["a" * 6, "a" * 30, "108234567890123456789"], ["a" * 5, "a" * 31, "1courier", "a.b.c.d"]),
        ("IAMCustomRole", ["log_Reader.v2"], ["log-reader", "ab"]),
        ("BigQueryDataset", ["Web_traffic", "1"], ["web-traffic", "web.traffic"]),
        ("StorageBucket", ["a_b", "a" * 63, "a" * 63 + ".example"], ["ab", "a" * 64, "goog-a", "my-google", "Bins"]),
        ("ComputeNetwork", ["a", "a" * 63], ["a" * 64, "1net", "a.b", "net-"]),
        ("Project", ["shop-prod", "example.com:shop"], ["shop", "a" * 31]),
        ("BigQueryTable", ["web-traffic"], []),
    ],
)
def test_the_cloud_name_is_the_resource_id_or_else_the_name(kind, good, bad):
    parent = {"folderRef": {"external": "1"}} if kind == "Project" else {}
    for name in good:
        assert judge.objections(resource(kind, spec=parent | {"resourceID": name}, name="-")) == []
    for name in bad:
        assert judge.objections(resource(kind, spec=parent | {"resourceID": name})) == ["deny kcc.cloud-name"]
        assert judge.objections(resource(kind, spec=parent, name=name)) == ["deny kcc.cloud-name"]


def test_a_bad_name_points_to_the_resource_id():
    assert judge.outcome(resource("BigQueryDataset", name="web-traffic")).denials == [
        '[kcc.cloud-name] metadata.name: "web-traffic" cannot name this BigQueryDataset in Google Cloud; '
        "use 1 to 1024 letters, digits and underscores, here or in spec.resourceID"
    ]


def test_a_name_that_google_never_sees_is_free():
    assert judge.objections(resource("ComputeInstanceTemplate", spec={"namePrefix": "web-"}, name="web.v2")) == []
    assert judge.objections(resource("BigQueryDataset", name="", generateName="web-")) == []


def test_a_reference_to_an_impossible_name_points_to_external():
    assert judge.outcome(
        resource("PubSubSubscription", spec={"topicRef": {"name": "projects/a/topics/b"}})
    ).denials == [
        '[kcc.dead-reference] spec.topicRef.name: "projects/a/topics/b" cannot be the name of a Kubernetes object; '
        "give the object's metadata.name, or name the cloud resource in `external`"
    ]


@pytest.mark.parametrize(
    ("kind", "spec", "dead"),
    [
        ("ComputeInstance", {"networkInterface": [{}, {"networkRef": {"name": "Core"}}]}, True),
        ("ComputeFirewall", {"targetServiceAccounts": [{"name": "a@example.com"}]}, True),
        ("SQLUser", {"password": {"valueFrom": {"secretKeyRef": {"name": "db_password", "key": "a"}}}}, True),
        ("IAMPolicyMember", {"memberFrom": {"serviceAccountRef": {"name": "a@example.com"}}}, True),
        ("PubSubSubscription", {"topicRef": {"name": "orders", "namespace": "shop.prod"}}, True),
        ("IAMPolicyMember", {"resourceRef": {"kind": "CloudFunctionsFunction", "external": "projects/a/f"}}, True),
        ("IAMPolicyMember", {"resourceRef": {"kind": "CloudFunctionsFunction", "name": "resize"}}, False),
        ("IAMPolicyMember", {"resourceRef": {"kind": "PrivateCACAPool", "external": "projects/a/p"}}, False),
        ("PubSubSubscription", {"topicRef": {"name": "orders.v2", "namespace": "not-there-yet"}}, False),
        ("PubSubSubscription", {"topicRef": {"external": "projects/a/topics/B"}}, False),
    ],
)
def test_only_a_reference_that_can_never_resolve_is_refused(kind, spec, dead):
    assert judge.objections(resource(kind, spec=spec)) == ["deny kcc.dead-reference"] * dead


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("3d", 'write "259200s"'),
        ("1h30m", 'write "5400s"'),
        ("250ms", 'write "0.25s"'),
        ("10", 'write "10s"'),
        ("P1D", 'write seconds, such as "600s"'),
    ],
)
def test_a_duration_is_converted_for_its_author(text, remedy):
    assert judge.outcome(resource(spec={"messageRetentionDuration": text})).denials == [
        f'[kcc.duration] spec.messageRetentionDuration: "{text}" is not a duration that Google Cloud takes; {remedy}'
    ]


def test_seconds_always_do_and_a_direct_controller_takes_hours_too():
    spec = {"expirationPolicy": {"ttl": ""}, "retryPolicy": {"minimumBackoff": "0.5s", "maximumBackoff": "9999999s"}}
    assert judge.objections(resource("PubSubSubscription", spec=spec)) == []
    assert judge.objections(resource("KMSCryptoKey", DIRECT, {"rotationPeriod": "720h"})) == []
    assert judge.objections(resource("KMSCryptoKey", DIRECT, {"rotationPeriod": "30d"})) == ["deny kcc.duration"]


def test_a_zone_needs_its_dot():
    assert judge.outcome(resource("DNSManagedZone", spec={"dnsName": "shop.example"})).denials == [
        '[kcc.dns-name] spec.dnsName: "shop.example" does not end in a dot, which Cloud DNS requires; '
        'write "shop.example."'
    ]


@pytest.mark.parametrize(
    ("name", "type_", "data", "expected"),
    [
        ("a.example", "A", "192.0.2.1", ["deny kcc.dns-name"]),
        ("a.example.", "MX", "10 mail.example", ["deny kcc.dns-name"]),
        ("a.example.", "CNAME", "b.example", ["deny kcc.dns-name"]),
        ("a.example.", "SRV", "0 5 5060 sip.example", ["warn kcc.dns-name"]),
        ("a.example.", "MX", "0 .", []),
        ("a.example.", "TXT", '"v=spf1 include:b.example"', []),
    ],
)
def test_a_record_needs_dots_only_after_hosts(name, type_, data, expected):
    assert judge.objections(resource("DNSRecordSet", spec={"name": name, "type": type_, "rrdatas": [data]})) == expected


def test_a_value_that_the_description_lacks_gets_the_nearest_or_else_the_list():
    def warnings(mode):
        return judge.outcome(resource("ComputeNetwork", spec={"routingMode": mode})).warnings

    fault = "is not among the values that this field's description lists"
    assert warnings("global") == [f'[kcc.listed-value] spec.routingMode: "global" {fault}; did you mean "GLOBAL"?']
    assert warnings("x") == [f'[kcc.listed-value] spec.routingMode: "x" {fault}; use "REGIONAL" or "GLOBAL"']
    assert warnings("GLOBAL") == warnings("") == []


def test_losing_abandon_gets_a_warning_and_is_not_undone():
    old = judge.outcome(resource(annotations={DELETION: "abandon"})).object
    outcome = judge.outcome(resource(), old)
    assert DELETION not in outcome.annotations
    assert outcome.warnings == [
        f'[kcc.abandon-lost] metadata.annotations["{DELETION}"]: the update drops "abandon", so deleting this object '
        'will delete the cloud resource; keep "abandon" unless that is meant'
    ]
    assert judge.objections(resource(annotations={DELETION: "none"}), old) == ["warn kcc.abandon-lost"]
    assert judge.objections(old, old) == judge.objections(old, outcome.object) == []


def test_no_wrong_type_in_any_field_crashes_a_rule():
    reference = {"kind": "Project", "external": "shop-prod"}
    binding = {"role": "projects/shop-prod/roles/r", "condition": {"title": "a"}, "members": ["allUsers"]}
    examples = [
        resource("IAMPolicy", spec={"resourceRef": reference, "bindings": [binding]}),
        resource("IAMPolicyMember", spec={"resourceRef": reference, "memberFrom": {"logSinkRef": {"name": "a"}}}),
        resource("DNSRecordSet", spec={"managedZoneRef": {"name": "a"}, "name": "a.", "type": "MX", "rrdatas": ["a."]}),
        resource("SecretManagerSecret", spec={"labels": {"a": "b"}, "ttl": "1s", "resourceID": "a"}, labels={"a": "b"}),
        resource("ComputeDisk", spec={"location": "us-east1-b", "projectRef": {"name": "a"}, "resourcePolicies": [{}]}),
        resource("KMSCryptoKeyVersion", spec={"cryptoKey": "projects/a/b", "state": "ENABLED"}, namespace="fenced"),
    ]
    cluster = [namespace("shop", {PROJECT: "shop-prod"}), namespace("fenced", {ALLOWED: "a"}), examples[0]]
    assert Judge(RULES).crashes(examples, cluster) == []
