"""What `allowed-projects` confines beyond a resource's own project: what it is inside of, and what lies above."""

import gzip

import pytest

from tests.packs.config_connector.objects import judge
from tests.support.commands import gatehouse, in_a_scratch_folder, write  # noqa: F401
from tests.support.judge import with_wrong_values
from tests.support.objects import ALLOWED, CATALOG, FOLDER, KINDS, ORGANIZATION, PROJECT, namespace, resource
from tests.support.paths import ROOT
from webhook.engine.model import Change

DEV = "acme-dev-*"
ACCOUNT = "01AB23-45CD67-89EF01"


def findings(obj, fence=DEV, old=None, *, stored=False):
    """What this rule alone says of the object, in a namespace with this fence."""
    change = Change.at_rest(obj) if stored else Change.of(obj, old)
    found = judge.verdict(change, cluster=[namespace("team", {PROJECT: "acme-dev-1", ALLOWED: fence})]).findings
    return [each for each in found if each.rule == "kcc.allowed-projects"]


def verdict(obj, fence=DEV, old=None):
    found = findings(obj, fence, old)
    return "deny" if any(each.denies for each in found) else "warn" if found else "quiet"


def team(kind, spec=None, annotations=None, name="acme-dev-2"):
    return resource(kind, annotations, spec, namespace="team", name=name)


def inside(kind, field, external):
    return team(kind, {field: {"external": external}})


def grant(kind, external):
    reference = {"kind": kind, "external": external}
    return team("IAMPolicyMember", {"resourceRef": reference, "role": "roles/owner", "member": "user:a@example.com"})


SPELLINGS = [
    (inside, "KMSCryptoKey", "keyRingRef", "projects/{}/locations/us/keyRings/a"),
    (inside, "KMSCryptoKey", "keyRingRef", "{}/us/a"),
    (inside, "KMSCryptoKey", "keyRingRef", "//cloudkms.googleapis.com/projects/{}/locations/us/keyRings/a"),
    (inside, "KMSCryptoKey", "keyRingRef", "projects%2F{}%2Flocations%2Fus%2FkeyRings%2Fa"),
    (inside, "IAMServiceAccountKey", "serviceAccountRef", "deploy@{}.iam.gserviceaccount.com"),
    (inside, "IAMServiceAccountKey", "serviceAccountRef", "deploy@{}.IAM.gServiceAccount.com"),
    (inside, "IAMServiceAccountKey", "serviceAccountRef", "{}@appspot.gserviceaccount.com"),
    (inside, "IAMServiceAccountKey", "serviceAccountRef", "projects/-/serviceAccounts/a@{}.iam.gserviceaccount.com"),
    (inside, "IAMServiceAccountKey", "serviceAccountRef", "projects/{}/serviceAccounts/104857600123"),
    (inside, "IAMServiceAccountKey", "serviceAccountRef", "projects/acme-dev-1/x/a@{}.iam.gserviceaccount.com"),
    (inside, "SQLDatabase", "instanceRef", "projects/{}/instances/main"),
    (inside, "SQLUser", "instanceRef", "{}:us-central1:main"),
    (inside, "SQLAdminBackup", "instanceRef", "https://sqladmin.googleapis.com/v1/projects/{}/instances/main"),
    (inside, "SecureSourceManagerRepository", "instanceRef", "projects/{}/locations/us-central1/instances/a"),
    (inside, "BigQueryTable", "datasetRef", "{}:sales"),
    (inside, "BigQueryTable", "datasetRef", "{}.sales"),
    (inside, "ContainerNodePool", "clusterRef", "projects/{}/locations/us-central1/clusters/a"),
    (inside, "ContainerNodePool", "clusterRef", "projects/acme-dev-1/x/projects/{}/locations/us/clusters/a"),
    (
        inside,
        "ComputeNetworkPeering",
        "networkRef",
        "https://www.googleapis.com/compute/v1/projects/{}/global/networks/a",
    ),
    (inside, "ComputeSnapshot", "sourceDiskRef", "projects/{}/zones/us-central1-a/disks/a"),
    (inside, "ServiceNetworkingConnection", "networkRef", "projects/{}/global/networks/a"),
    (inside, "SecretManagerSecretVersion", "secretRef", "projects/{}/secrets/a"),
    (inside, "ManagedKafkaTopic", "clusterRef", "projects/{}/locations/us/clusters/a"),
    (inside, "BigtableBackup", "clusterRef", "projects/{}/instances/a/clusters/b"),
    (inside, "TagsTagBinding", "parentRef", "{}"),
    (inside, "PubSubSchema", "projectRef", "//cloudresourcemanager.googleapis.com/projects/{}"),
    (grant, "PubSubTopic", "{}/orders"),
    (grant, "SpannerDatabase", "{}/main/orders"),
    (grant, "KMSCryptoKey", "{}/us/ring/key"),
    (grant, "BigQueryTable", "{}/projects/orders"),
    (grant, "BigQueryTable", "projects/{}/datasets/projects/tables/orders"),
]


@pytest.mark.parametrize("case", SPELLINGS, ids=lambda case: f"{case[1]} {case[-1]}")
def test_a_project_counts_in_every_spelling(case):
    build, *fields, spelling = case
    [refusal] = findings(build(*fields, spelling.format("acme-prod")))
    assert refusal.denies and 'this is in project "acme-prod"' in refusal.message
    assert verdict(build(*fields, spelling.format("acme-dev-7"))) == "quiet"


@pytest.mark.parametrize(
    ("address", "project"),
    [
        ("a@shop-1.example.com.iam.gserviceaccount.com", "example.com:shop-1"),
        ("shop-1.example.com@appspot.gserviceaccount.com", "example.com:shop-1"),
        ("4242-compute@developer.gserviceaccount.com", "4242"),
        ("projects/-/serviceAccounts/4242@cloudbuild.gserviceaccount.com", "4242"),
        ("projects/acme-prod/serviceAccounts/4242-compute@developer.gserviceaccount.com", "acme-prod"),
    ],
)
def test_a_service_account_is_in_the_project_of_its_address(address, project):
    key = inside("IAMServiceAccountKey", "serviceAccountRef", address)
    assert (verdict(key), verdict(key, project)) == ("deny", "quiet")


@pytest.mark.parametrize(
    "obj",
    [
        inside("KMSCryptoKey", "keyRingRef", "projects/acme-dev-1/../acme-prod/locations/us/keyRings/a"),
        inside("SQLDatabase", "instanceRef", "%2E%2E/%2E%2E/acme-prod/instances/a"),
        team("PubSubTopic", {"resourceID": "../../acme-prod/topics/a"}),
        inside("PubSubSchema", "projectRef", "acme-prod/projects/acme-dev-1"),
        grant("Organization", "123/projects/acme-dev-1"),
        inside("CloudIdentityMembership", "groupRef", "groups/admins/projects/acme-dev-1"),
    ],
)
def test_a_listed_project_in_a_crooked_name_vouches_for_nothing(obj):
    assert verdict(obj) == "deny"


def at(dotted, value):
    for step in reversed(dotted.split(".")):
        value = {step: value}
    return value


def test_every_reference_that_places_is_confined_in_both_forms():
    references = [(kind, path) for kind in CATALOG.kinds for path in kind.placed_by if path.endswith("Ref")]
    references = [(kind, path) for kind, path in references if kind.placed_by[path] in ("own", "any")]
    assert len(references) > 110
    for kind, path in references:
        for reference, fault in (
            ({"external": "projects/acme-prod/things/a"}, 'project "acme-prod"'),
            ({"name": "a", "namespace": "prod"}, 'namespace "prod"'),
        ):
            found = findings(team(kind.kind, at(path, reference)))
            assert [each for each in found if each.denies and fault in each.message], (kind.kind, path)
        own = findings(team(kind.kind, at(path, {"name": "a", "namespace": "team"})))
        assert not [each for each in own if path in each.path], (kind.kind, path)


@pytest.mark.parametrize(
    "obj",
    [
        inside("SQLDatabase", "instanceRef", "main"),
        inside("ContainerNodePool", "clusterRef", "main"),
        inside("DNSRecordSet", "managedZoneRef", "zone"),
        team("LoggingLogMetric", {"projectRef": {"external": "acme-dev-1"}, "resourceID": "projects/created..deleted"}),
        inside("BigQueryTable", "datasetRef", "projects"),
        inside("ServiceNetworkingConnection", "networkRef", "global/networks/default"),
        inside("MonitoringServiceLevelObjective", "serviceRef", "canonical-ist:proj-1-shop"),
    ],
)
def test_a_bare_name_that_is_looked_up_in_the_objects_own_project_is_quiet(obj):
    assert verdict(obj) == "quiet"


@pytest.mark.parametrize(
    "obj",
    [
        grant("StorageBucket", "prod-backups"),
        grant("StorageBucket", "acme-dev-1/prod-backups"),
        grant("IAMServiceAccount", "projects/-/serviceAccounts/104857600123"),
        inside("StorageBucketAccessControl", "bucketRef", "prod-backups"),
        inside("StorageNotification", "bucketRef", "gs://prod-backups"),
        inside("StorageManagedFolder", "storagebucketRef", "projects/acme-dev-1/buckets/prod-backups"),
        inside("TagsLocationTagBinding", "parentRef", "//storage.googleapis.com/projects/_/buckets/a"),
        inside("TagsTagValue", "parentRef", "tagKeys/123"),
        inside("ComputeNetworkPeering", "networkRef", "default"),
        inside("IAMServiceAccountKey", "serviceAccountRef", "deploy"),
        team("FirebaseHostingChannel", {"siteId": "shop"}),
        team("LoggingLogSink"),
    ],
)
def test_a_project_that_cannot_be_known_gets_a_warning(obj):
    assert (verdict(obj), verdict(obj, "*")) == ("warn", "quiet")


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        ("ComputeDisk", "imageRef"),
        ("ComputeSubnetwork", "networkRef"),
        ("ComputeFirewall", "networkRef"),
        ("ContainerCluster", "subnetworkRef"),
        ("PubSubTopic", "kmsKeyRef"),
        ("PubSubSubscription", "topicRef"),
        ("ComputeNetworkPeering", "peerNetworkRef"),
        ("BigtableBackup", "sourceTableRef"),
        ("DataCatalogTag", "templateRef"),
        ("GKEBackupRestore", "backupRef"),
        ("StorageNotification", "topicRef"),
        ("TagsTagBinding", "tagValueRef"),
        ("EventarcChannelConnection", "channelRef"),
        ("NetworkSecurityFirewallEndpointAssociation", "firewallEndpointRef"),
    ],
)
def test_a_reference_that_only_reads_or_uses_is_free(kind, field):
    assert field in KINDS[kind].object_refs
    parents = {path: {"name": "a"} for path in KINDS[kind].placed_by}
    for reference in ({"external": "projects/acme-prod/things/a"}, {"name": "a", "namespace": "prod"}):
        assert verdict(team(kind, parents | {field: reference})) == "quiet"


@pytest.mark.parametrize(
    ("obj", "entry"),
    [
        (grant("Organization", "123"), "organizations/123"),
        (grant("Organization", "organizations/123"), "organizations/123"),
        (grant("Folder", "folders/123"), "folders/123"),
        (grant("BillingAccount", ACCOUNT), f"billingAccounts/{ACCOUNT}"),
        (team("IAMAuditConfig", {"resourceRef": {"kind": "Folder", "external": "123"}}), "folders/123"),
        (inside("Folder", "folderRef", "123"), "folders/123"),
        (inside("LoggingLogSink", "organizationRef", "123"), "organizations/123"),
        (inside("OrgPolicyPolicy", "folderRef", "folders/123"), "folders/123"),
        (inside("BillingBudgetsBudget", "billingAccountRef", ACCOUNT), f"billingAccounts/{ACCOUNT}"),
        (inside("LoggingLink", "loggingLogBucketRef", "folders/123/locations/us/buckets/a"), "folders/123"),
        (inside("TagsTagBinding", "parentRef", "//cloudresourcemanager.googleapis.com/folders/123"), "folders/123"),
        (team("TagsTagKey", {"parent": "organizations/123"}), "organizations/123"),
        (team("ComputeOrganizationSecurityPolicy", {"parent": "folders/123"}), "folders/123"),
        (team("CloudAssetFolderFeed", {"folder": "123", "folderRef": {"name": "a"}}), "folders/123"),
        (team("Folder", {"resourceID": "123", "folderRef": {"name": "a"}}), "folders/123"),
        (team("BillingAccount", name=ACCOUNT.lower()), f"billingAccounts/{ACCOUNT.lower()}"),
        (team("Folder", annotations={FOLDER: "123"}), "folders/123"),
        (team("IAMCustomRole", annotations={ORGANIZATION: "123"}), "organizations/123"),
        (team("AssuredWorkloadsWorkload", annotations={ORGANIZATION: "123"}), "organizations/123"),
    ],
)
def test_what_lies_above_projects_must_be_named(obj, entry):
    [refusal] = findings(obj)
    assert refusal.denies and f'have "{entry}" added' in refusal.remedy
    collection, _, id_ = entry.partition("/")
    for fence in (f"{DEV}, {entry}", f"{collection}/*", f"{collection}/{id_.upper()}"):
        assert verdict(obj, fence) == "quiet"
    others = [f"{each}/*" for each in ("projects", "folders", "organizations", "billingAccounts") if each != collection]
    for fence in ("*", "*/*", id_, f"{collection}/9", ", ".join(others)):
        assert verdict(obj, fence) == "deny"


@pytest.mark.parametrize(
    ("obj", "with_a_folder"),
    [
        (inside("AccessContextManagerServicePerimeter", "accessPolicyRef", "accessPolicies/1"), "deny"),
        (inside("IAMWorkforcePoolProvider", "workforcePoolRef", "locations/global/workforcePools/a"), "deny"),
        (inside("CloudIdentityMembership", "groupRef", "groups/admins"), "deny"),
        (team("AssuredWorkloadsWorkload", annotations={PROJECT: "acme-dev-1"}), "deny"),
        (grant("AccessContextManagerAccessPolicy", "accessPolicies/1"), "deny"),
        (inside("ComputeFirewallPolicyRule", "firewallPolicyRef", "locations/global/firewallPolicies/1"), "warn"),
    ],
)
def test_what_lies_above_projects_and_does_not_say_where_is_refused_unless_it_may_be_inside(obj, with_a_folder):
    verdicts = [verdict(obj, fence) for fence in (DEV, "*", "folders/1", "organizations/1")]
    assert verdicts == ["deny", "deny", with_a_folder, "warn"]


def test_an_annotation_that_the_kind_does_not_use_counts_for_nothing():
    everywhere = {FOLDER: "1", ORGANIZATION: "2"}
    assert verdict(team("PubSubTopic", annotations=everywhere)) == "quiet"
    assert verdict(team("Folder", {"folderRef": {"name": "a"}}, everywhere)) == "quiet"
    assert verdict(team("IAMDenyPolicy", {"projectRef": {"external": "acme-dev-1"}}, everywhere)) == "quiet"


def test_a_folder_of_another_namespace_is_not_reached_by_a_glob_for_projects():
    theirs = {"name": "a", "namespace": "prod"}
    assert verdict(team("IAMPolicy", {"resourceRef": {"kind": "Folder", **theirs}}), "*") == "deny"
    assert verdict(team("KMSCryptoKey", {"keyRingRef": theirs}), "*") == "quiet"


@pytest.mark.parametrize(
    ("spec", "listed", "expected"),
    [
        ({"folderRef": {"external": "1"}, "billingAccountRef": {"external": ACCOUNT}}, "", "quiet"),
        ({"folderRef": {"name": "a", "namespace": "hierarchy"}}, "", "quiet"),
        ({"organizationRef": {"external": "1"}}, "", "quiet"),
        ({"folderRef": {"external": "1"}, "billingAccountRef": {"external": ACCOUNT}}, "folders/1", "quiet"),
        ({"folderRef": {"external": "2"}}, "organizations/1", "quiet"),
        ({"folderRef": {"external": "2"}}, "folders/1", "deny"),
        ({"organizationRef": {"external": "1"}}, "folders/1", "deny"),
        ({"folderRef": {"external": "1"}, "billingAccountRef": {"external": ACCOUNT}}, "billingAccounts/0", "deny"),
    ],
)
def test_a_projects_parents_are_confined_once_the_list_names_some(spec, listed, expected):
    assert verdict(team("Project", spec), f"{DEV}, {listed}") == expected


def test_the_id_that_the_controller_gave_a_new_folder_is_not_held_against_it():
    stored = team("Folder", {"folderRef": {"external": "1"}, "resourceID": "777"})
    assert findings(stored, "folders/1", stored=True) == []
    assert verdict(stored | {"spec": stored["spec"] | {"displayName": "a"}}, "folders/1", stored) == "quiet"
    assert verdict(stored | {"spec": stored["spec"] | {"folderRef": {"external": "2"}}}, "folders/1", stored) == "deny"


def test_a_place_from_before_the_fence_may_be_named_in_another_way():
    old = team("Folder", annotations={FOLDER: "123"})
    assert verdict(team("Folder", {"folderRef": {"external": "folders/123"}}), old=old) == "quiet"


@pytest.mark.parametrize("kind", ["IAMPolicy", "IAMPartialPolicy"])
def test_a_policy_from_before_the_fence_can_lose_grants_and_gain_none(kind):
    def policy(*bindings):
        return team(kind, {"resourceRef": {"kind": "Organization", "external": "123"}, "bindings": list(bindings)})

    def binding(role, *names, **more):
        members = [f"user:{name}@example.com" for name in names]
        return {"role": role, "members": members if kind == "IAMPolicy" else [{"member": m} for m in members]} | more

    until = {"title": "a", "expression": "request.time < timestamp('2030-01-01T00:00:00Z')"}
    viewers, browser = binding("roles/viewer", "a", "b"), binding("roles/browser", "c", condition=until)
    old = policy(viewers, browser)
    for less in (policy(), policy(browser, binding("roles/viewer", "b")), policy(viewers | {"condition": until})):
        assert verdict(less, old=old) == "quiet"
    for more in (binding("roles/owner", "a"), binding("roles/viewer", "d"), binding("roles/browser", "c")):
        assert verdict(policy(viewers, more), old=old) == "deny"
        assert verdict(policy(viewers, more), "organizations/123", old) == "quiet"


def test_no_wrong_value_crashes_the_rule():
    policy = {
        "resourceRef": {"kind": "Folder", "external": "1"},
        "bindings": [{"role": "a", "members": [{"member": "b"}]}],
    }
    lien = {"parent": {"projectRef": {"name": "a", "namespace": "b"}}, "resourceID": "a"}
    verdicts = set()
    for obj in (team("IAMPartialPolicy", policy), team("ResourceManagerLien", lien)):
        for spec in with_wrong_values(obj["spec"]):
            broken = obj | {"spec": spec}
            verdicts |= {verdict(broken), verdict(broken, old=obj), verdict(obj, old=broken)}
    assert verdicts == {"deny", "warn", "quiet"}


def test_the_messages_say_what_to_do():
    fence = 'and namespace "team" allows only "acme-dev-*"'
    assert [str(findings(each)[0]) for each in (grant("Organization", "1"), grant("StorageBucket", "logs"))] == [
        f'[kcc.allowed-projects] spec.resourceRef.external: this is in organization "1", {fence}; use one of those, '
        f'or have "organizations/1" added to the namespace\'s {ALLOWED}',
        f'[kcc.allowed-projects] spec.resourceRef.external: "logs" does not show which project it is in, {fence}; '
        "make sure that it is in one of those, or refer by `name` to an object of this namespace",
    ]


def test_a_namespace_may_list_what_lies_above_projects():
    assert (
        judge.objections(namespace("new", {ALLOWED: f"{DEV}, folders/12, organizations/*, billingAccounts/{ACCOUNT}"}))
        == []
    )
    for entry in ("folders/dev", "folder/12", "organizations/example.com", "folders/", "*/*", "folders/1/2"):
        [warning] = judge.outcome(namespace("new", {ALLOWED: entry})).warnings
        assert f'"{entry}" matches no project' in warning


@pytest.mark.parametrize("released", ["catalog.json.gz", "catalog-revision-2.json.gz"])
def test_the_fence_holds_with_the_catalog_of_an_earlier_release(released, tmp_path):
    (catalog := tmp_path / "catalog.json").write_bytes(
        gzip.decompress((ROOT / "tests/released" / released).read_bytes())
    )
    outside = [
        inside("KMSCryptoKey", "keyRingRef", "acme-prod/us/a"),
        inside("CloudIdentityMembership", "groupRef", "groups/admins"),
        grant("Organization", "123"),
    ]
    file = write("all.yaml", namespace("team", {PROJECT: "acme-dev-1", ALLOWED: DEV}), *outside)
    report = gatehouse("check", file, f"--catalog={catalog}", "-o", "json").json
    assert [(each["rule"], each["severity"]) for each in report["findings"]] == [("kcc.allowed-projects", "error")] * 3
