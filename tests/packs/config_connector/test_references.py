import pytest

from tests.packs.config_connector.outcomes import admit
from tests.support.objects import PROJECT, resource
from webhook.packs.config_connector.rules.project_patterns import admits

FULL_NAME = "cloudresourcemanager.googleapis.com"


def iam(kind="IAMPolicyMember", namespace="shop", /, **reference):
    return resource(kind, spec={"resourceRef": reference}, namespace=namespace)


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
    outcome = admit(policy)
    assert (outcome.object["spec"]["resourceRef"].get("apiVersion"), outcome.denials) == (api_version, [])


def test_a_wrong_group_is_refused():
    assert admit(iam(kind="PubSubTopic", name="a", apiVersion="v1beta1")).denials == [
        '[kcc.iam-reference] spec.resourceRef.apiVersion: PubSubTopic is not served as "v1beta1"; '
        'use "pubsub.cnrm.cloud.google.com/v1beta1"'
    ]


def test_an_api_version_is_not_restored_to_a_reference_that_changed():
    stored, changed = admit(iam(kind="PubSubTopic", name="a")).object, iam(kind="PubSubTopic", name="b")
    assert admit(changed, stored).object == changed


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
    [denial] = admit(obj).denials
    assert denial.startswith("[kcc.allowed-projects]") and 'this is in project "other-prod"' in denial


def test_a_reference_into_another_namespace_is_refused():
    assert admit(fenced("PubSubSchema", {"projectRef": {"name": "shop-prod", "namespace": "shop"}})).denials == [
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
    assert admit(obj).denials == []


def test_a_resource_from_before_the_fence_can_be_edited_even_when_its_namespace_is_gone():
    for namespace in ("fenced", "gone"):
        old = resource(annotations={PROJECT: "other-prod"}, namespace=namespace)
        assert admit(old | {"spec": {"messageRetentionDuration": "600s"}}, old).denials == []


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
    assert admits(patterns, project) is admitted


def changed(kind, before, after):
    return admit(resource(kind, spec=after), resource(kind, spec=before)).warnings


def test_a_fixed_field_is_named_with_both_values():
    assert changed(
        "ArtifactRegistryRepository", {"location": "EU"}, {"location": "US", "description": "may change"}
    ) == [
        "[kcc.fixed-field] spec.location: this field is fixed at creation, and the update changes it "
        'from "EU" to "US"; keep the old value, or create a new resource'
    ]


def test_a_resource_id_that_only_spells_out_the_name_is_no_change():
    assert changed("PubSubTopic", {}, {"resourceID": "sample"}) == []
    assert len(changed("PubSubTopic", {}, {"resourceID": "other"})) == 1


def test_a_resource_id_that_the_controller_wrote_survives_a_replace():
    for stored, warnings in [
        ("sample", []),
        (
            "123",
            [
                '[kcc.resource-id] spec.resourceID: this field is fixed at creation, so it stays "123"; '
                "add it to the manifest"
            ],
        ),
    ]:
        old = resource(spec={"resourceID": stored})
        assert admit(resource(), old) == (old, [], warnings)


def test_a_changed_key_is_not_shown():
    specs = ({"location": "us-east1-b", "sourceImageEncryptionKey": {"rawKey": key}} for key in ("hush-1", "hush-2"))
    [warning] = changed("ComputeDisk", *specs)
    assert "rawKey" in warning and "hush" not in warning


def test_a_parent_in_another_namespace_is_refused():
    [denial] = admit(fenced("TagsTagBinding", {"parentRef": {"name": "a", "namespace": "shop"}})).denials
    assert "spec.parentRef.namespace" in denial


def test_a_placeholder_in_a_reference_that_cannot_be_corrected_is_pointed_out():
    [warning] = admit(iam(kind="Project", external="projects/${PROJECT_ID?}")).warnings
    assert 'spec.resourceRef.external: "projects/${PROJECT_ID?}" looks like an unexpanded placeholder' in warning


def test_fixed_fields_in_list_items_are_compared_unless_the_items_only_moved():
    first, second = {"networkIp": "10.0.0.1"}, {"networkIp": "10.0.0.2"}
    before = {"networkInterface": [first, second]}
    assert changed("ComputeInstanceTemplate", before, {"networkInterface": [second, first]}) == []
    [warning] = changed("ComputeInstanceTemplate", before, {"networkInterface": [first, first]})
    assert "spec.networkInterface[1].networkIp" in warning
