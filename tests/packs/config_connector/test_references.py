import json

import pytest

from tests.packs.config_connector.objects import judge
from tests.support.objects import ALLOWED, PROJECT, namespace, resource
from webhook.packs.config_connector.rules.allow_list import AllowList

FULL_NAME = "cloudresourcemanager.googleapis.com"


def iam(kind="IAMPolicyMember", place="shop", /, **reference):
    return resource(kind, spec={"resourceRef": reference}, namespace=place)


@pytest.mark.parametrize(
    ("policy", "api_version"),
    [
        (iam(kind="PubSubTopic", name="a"), "pubsub.cnrm.cloud.google.com/v1beta1"),
        (iam(kind="ComputeImage", name="a"), "compute.cnrm.cloud.google.com/v1beta1"),
        (iam(kind="Organization", external="1"), "resourcemanager.cnrm.cloud.google.com/v1beta1"),
        (iam(kind="BillingAccount", external="A"), "billing.cnrm.cloud.google.com/v1beta1"),
        (iam("IAMAuditConfig", kind="Project"), "resourcemanager.cnrm.cloud.google.com/v1beta1"),
        (iam(kind="Project"), None),
        (iam(kind="NewerThanUs", name="a"), None),
    ],
)
def test_an_api_version_is_filled_in_where_the_schema_allows(policy, api_version):
    outcome = judge.outcome(policy)
    assert (outcome.object["spec"]["resourceRef"].get("apiVersion"), outcome.denials) == (api_version, [])


def test_a_wrong_group_is_refused():
    assert judge.outcome(iam(kind="PubSubTopic", name="a", apiVersion="v1beta1")).denials == [
        '[kcc.iam-reference] spec.resourceRef.apiVersion: PubSubTopic is not served as "v1beta1"; '
        'use "pubsub.cnrm.cloud.google.com/v1beta1"'
    ]


def test_an_api_version_is_not_restored_to_a_reference_that_changed():
    stored, changed = judge.outcome(iam(kind="PubSubTopic", name="a")).object, iam(kind="PubSubTopic", name="b")
    assert judge.outcome(changed, stored).object == changed


def fenced(kind, spec=None, annotations=None, **metadata):
    return resource(kind, annotations, spec, namespace="fenced", **metadata)


@pytest.mark.parametrize(
    "obj",
    [
        fenced("PubSubTopic", annotations={PROJECT: "other-prod"}),
        fenced("RedisCluster", annotations={PROJECT: "other-prod"}),
        fenced("PubSubSchema", {"projectRef": {"external": "other-prod"}}),
        fenced("PubSubSchema", {"projectRef": {"external": "projects/other-prod"}}),
        fenced("LoggingLogSink", {"projectRef": {"external": "other-prod"}}),
        fenced("DataprocJob", {"parent": {"projectRef": {"external": "other-prod"}}}),
        fenced("IAPSettings", {"projectWebRef": {"projectRef": {"external": "other-prod"}}}),
        fenced("ComputeSharedVPCServiceProject", {"projectRef": {"external": "shop-a"}}, {PROJECT: "other-prod"}),
        iam("IAMPolicy", "fenced", kind="IAMServiceAccount", external="other-prod@appspot.gserviceaccount.com"),
        fenced("FirebaseWebApp", {"project": "other-prod"}),
        fenced("TagsTagKey", {"parent": "projects/other-prod"}),
        fenced("Project", {"folderRef": {"external": "1"}}, name="other-prod"),
        fenced("Project", {"folderRef": {"external": "1"}, "resourceID": "other-prod"}, name="shop-dev"),
        iam("IAMPolicy", "fenced", kind="Project", external="other-prod"),
        iam("IAMPolicy", "fenced", kind="PubSubTopic", external="projects/other-prod/topics/a"),
        iam(
            "IAMPolicy",
            "fenced",
            kind="IAMServiceAccount",
            external="projects/-/serviceAccounts/a@other-prod.iam.gserviceaccount.com",
        ),
        iam("IAMPolicy", "misfenced", kind="Project"),
        resource(namespace="misfenced"),
    ],
)
def test_every_way_of_naming_another_project_is_refused(obj):
    [denial] = judge.outcome(obj).denials
    assert denial.startswith("[kcc.allowed-projects]") and 'this is in project "other-prod"' in denial


def test_a_reference_into_another_namespace_is_refused():
    assert judge.outcome(
        fenced("PubSubSchema", {"projectRef": {"name": "shop-prod", "namespace": "shop"}})
    ).denials == [
        '[kcc.allowed-projects] spec.projectRef.namespace: an object in namespace "shop" may be in any project, and '
        'namespace "fenced" allows only "shop-*, shared-net"; refer to it with `external`, which names its project'
    ]


@pytest.mark.parametrize(
    "obj",
    [
        fenced("PubSubTopic"),
        fenced("PubSubSchema", {"projectRef": {"external": "projects/shared-net"}}),
        fenced("PubSubSchema", {"projectRef": {"name": "anything", "namespace": "fenced"}}),
        fenced("PubSubSchema", annotations={PROJECT: "ignored-by-this-kind"}),
        fenced("KMSCryptoKey", annotations={PROJECT: "ignored-by-this-kind"}),
        fenced("IAMAccessBoundaryPolicy", {"projectRef": {"external": f"{FULL_NAME}%2Fprojects%2Fshop-a"}}),
        fenced("ComputeDisk", {"imageRef": {"external": "projects/debian-cloud/global/images/a"}}),
        fenced("ComputeSubnetwork", {"networkRef": {"name": "shared", "namespace": "network"}}),
        iam("IAMPolicy", "fenced", kind="Project"),
    ],
)
def test_listed_projects_and_references_that_only_read_are_free(obj):
    assert judge.outcome(obj).denials == []


def test_a_resource_from_before_the_fence_can_be_edited_even_when_its_namespace_is_gone():
    for place in ("fenced", "gone"):
        old = resource(annotations={PROJECT: "other-prod"}, namespace=place)
        assert judge.outcome(old | {"spec": {"messageRetentionDuration": "600s"}}, old).denials == []


@pytest.mark.parametrize(
    ("patterns", "project", "admitted"),
    [
        ("a-*", "a-b", True),
        ("a-*", "ba-b", False),
        ("a-*", "a-b.example:other", False),
        ("a-*", "a-b/../other", False),
        ("example.com:*", "example.com:a", True),
        ("example.com:*", "exampleXcom:a", False),
        ("a-?, b-[0-3], c-[!0-3]", "b-2", True),
        ("a-?, b-[0-3], c-[!0-3]", "c-2", False),
        ("*", "example.com:a", True),
        ("", "a", False),
        ("(a|b)*, [z-a]", "a", False),
        ("*a" * 49 + "b", "a" * 100, False),
    ],
)
def test_project_globs(patterns, project, admitted):
    assert AllowList(patterns).admits("project", project) is admitted


def test_a_parent_in_another_namespace_is_refused():
    [denial] = judge.outcome(fenced("TagsTagBinding", {"parentRef": {"name": "a", "namespace": "shop"}})).denials
    assert "spec.parentRef.namespace" in denial


def test_a_placeholder_in_a_reference_that_cannot_be_corrected_is_pointed_out():
    [warning] = judge.outcome(iam(kind="Project", external="projects/${PROJECT_ID?}")).warnings
    assert 'spec.resourceRef.external: "projects/${PROJECT_ID?}" looks like an unexpanded placeholder' in warning


@pytest.mark.parametrize(
    "obj",
    [
        fenced("DialogflowAgent", name="other-prod"),
        fenced("ApigeeSyncAuthorization", {"resourceID": "other-prod"}, name="shop-a"),
        fenced("ApigeeInstance", {"organizationRef": {"external": "organizations/other-prod"}}),
        fenced("HealthcareFHIRStore", {"dataset": "projects/other-prod/locations/us/datasets/a"}),
        fenced("MonitoringMonitoredProject", {"metricsScope": "other-prod"}, name="shop-a"),
        fenced("MonitoringMonitoredProject", {"metricsScope": "shop-a"}, name="other-prod"),
    ],
)
def test_a_project_in_a_name_or_in_a_plain_field_is_confined(obj):
    [denial] = judge.outcome(obj).denials
    assert 'this is in project "other-prod"' in denial
    assert judge.objections(json.loads(json.dumps(obj).replace("other-prod", "shop-prod"))) == []


def test_a_project_that_is_left_out_cannot_be_vouched_for():
    assert judge.outcome(fenced("AppEngineFirewallRule"))[1:] == (
        [],
        [
            "[kcc.allowed-projects] spec.project: this names no project, so the controller may use any that it "
            'reaches, and namespace "fenced" allows only "shop-*, shared-net"; name the project here'
        ],
    )
    assert judge.objections(resource("AppEngineFirewallRule")) == []


@pytest.mark.parametrize(
    "key",
    [
        "gatehouse.io/allowed-projects",
        "gatehose.internal/allowed-projects",
        "gatehouse.internal/allowed_projects",
        "gatehouse.internal/allowedProjects",
        "gatehouse.internal.allowed-projects",
        "cnrm.cloud.google.com/allowed-projects",
        "allowed-projects",
    ],
)
def test_a_misspelt_fence_gets_a_warning(key):
    [warning] = judge.outcome(namespace("new", {key: "shop-*"})).warnings
    assert warning.endswith(f"Gatehouse does not read this key; write {ALLOWED}")


def test_a_fence_as_a_label_gets_a_warning_and_another_products_key_does_not():
    labelled = namespace("new")
    labelled["metadata"]["labels"] = {ALLOWED: "shop-prod"}
    assert judge.objections(labelled) == ["warn kcc.namespace"]
    assert (
        judge.objections(namespace("new", {"argoproj.io/allowed-projects": "a", "gatehouse.internal/owner": "a"})) == []
    )


def test_an_api_version_that_is_written_as_empty_stays():
    assert judge.outcome(empty := iam(kind="PubSubTopic", name="a", apiVersion="")) == (empty, [], [])


def test_a_wrong_version_is_harmless_only_with_external():
    wrong = {"kind": "PubSubTopic", "apiVersion": "pubsub.cnrm.cloud.google.com/v1"}
    assert judge.objections(iam(**wrong, external="projects/shop-prod/topics/a")) == ["warn kcc.iam-reference"]
    assert judge.objections(iam(**wrong, name="a")) == ["deny kcc.iam-reference"]
