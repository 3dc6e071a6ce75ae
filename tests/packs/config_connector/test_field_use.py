"""What the descriptions and the service mappings say of single fields."""

import pytest

from tests.packs.config_connector.objects import judge
from tests.support.objects import KCC, KINDS, resource

DIRECT = {"alpha.cnrm.cloud.google.com/reconciler": "direct"}
MERGE = {KCC + "state-into-spec": "merge"}


def said(kind, spec, old=None, **options):
    outcome = judge.outcome(resource(kind, spec=spec, **options), old)
    assert outcome.denials == []
    return outcome.warnings


def stored(kind, spec, **managers):
    """As the API server has it under `merge`. Each manager comes with the fields of the spec that it wrote."""
    obj = judge.outcome(resource(kind, spec=spec, annotations=MERGE)).object
    obj["metadata"]["uid"] = "1"
    obj["metadata"]["managedFields"] = [
        {"manager": name.replace("_", "-"), "fieldsV1": {"f:spec": {f"f:{field}": {} for field in fields}}}
        for name, fields in managers.items()
    ]
    return obj


def with_value(path, value):
    for step in reversed(path.split(".")):
        value = {step.removesuffix("[]"): [value] if step.endswith("[]") else value}
    return value


def test_a_deprecated_field_is_named_with_its_successor():
    assert said("ComputeInstance", {"networkInterface": [{"networkIp": "10.0.0.2"}]}) == [
        "[kcc.field-use] spec.networkInterface[0].networkIp: this field is deprecated; use networkIpRef"
    ]
    assert said("DNSRecordSet", {"name": "a.example.", "type": "A", "rrdatas": ["10.0.0.2"]}) == []


def test_an_output_only_field_is_named_once_and_without_its_value():
    assert said("RedisInstance", {"authString": "hunter2", "maintenanceSchedule": [{"endTime": "a"}, {}]}) == [
        f"[kcc.field-use] spec.{name}: only Google sets this field, so a value here has no effect; remove it"
        for name in ("authString", "maintenanceSchedule")
    ]


def test_every_marked_field_of_the_catalog_is_found():
    marked = [(name, path) for name, kind in KINDS.items() for path in (*kind.deprecated, *kind.output_only)]
    assert len(marked) > 65
    for kind, path in marked:
        assert "warn kcc.field-use" in judge.objections(resource(kind, spec=with_value(path, {"a": "b"}))), path


def test_a_stored_deprecated_field_may_change_without_a_word():
    old = judge.outcome(resource("ComputeFirewall", spec={"enableLogging": True})).object
    assert said("ComputeFirewall", {"enableLogging": False}, old) == []


@pytest.mark.parametrize(
    ("kind", "spec", "finding"),
    [
        (
            "ContainerNodePool",
            {"initialNodeCount": 1, "nodeCount": 2},
            "spec.initialNodeCount: initialNodeCount and nodeCount",
        ),
        (
            "ComputeURLMap",
            {"pathMatcher": [{}, {"defaultService": {}, "defaultRouteAction": {"weightedBackendServices": [{}]}}]},
            "spec.pathMatcher[1].defaultRouteAction.weightedBackendServices: "
            "defaultRouteAction.weightedBackendServices and defaultService",
        ),
        (
            "ComputeRoute",
            {"nextHopGateway": "a", "nextHopIp": "b"},
            "spec.nextHopGateway: nextHopGateway and nextHopIp",
        ),
        (
            "CloudBuildTrigger",
            {"build": {"source": {"repoSource": {"branchName": "a", "tagName": "b"}}}},
            "spec.build.source.repoSource.branchName: branchName and tagName",
        ),
        (
            "RunService",
            {"template": {"containers": [{"startupProbe": {"httpGet": {}, "tcpSocket": {}}}]}},
            "spec.template.containers[0].startupProbe.httpGet: httpGet and tcpSocket",
        ),
        (
            "MonitoringAlertPolicy",
            {"conditions": [{"conditionAbsent": {"duration": "60s"}, "conditionThreshold": {"duration": "60s"}}]},
            "spec.conditions[0].conditionAbsent: conditionAbsent and conditionThreshold",
        ),
    ],
)
def test_fields_that_exclude_each_other_are_named(kind, spec, finding):
    assert said(kind, spec) == [f"[kcc.field-use] {finding} exclude each other; keep only one"]


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("ContainerNodePool", {"initialNodeCount": 0, "nodeCount": 2}),
        ("ContainerNodePool", {"autoscaling": {"totalMinNodeCount": 1, "totalMaxNodeCount": 2}}),
        ("ComputeRouterNAT", {"enableDynamicPortAllocation": True, "enableEndpointIndependentMapping": False}),
        ("ComputeURLMap", {"defaultService": {}, "defaultRouteAction": {"urlRewrite": {}}}),
        ("PubSubSubscription", {"pushConfig": {"pushEndpoint": ""}, "bigqueryConfig": {"writeMetadata": True}}),
        ("TranscoderJob", {"config": {"spriteSheets": [{"spriteWidthPixels": 64, "spriteHeightPixels": 32}]}}),
        (
            "DLPInspectTemplate",
            {"inspectConfig": {"customInfoTypes": [{"regex": {"pattern": "a"}, "surrogateType": {}}]}},
        ),
        ("BigtableGCPolicy", {"mode": "UNION", "maxAge": [{"duration": "1h"}], "maxVersion": [{"number": 1}]}),
    ],
)
def test_fields_that_go_together_stay_quiet(kind, spec):
    assert said(kind, spec) == []


def test_what_the_controller_filled_in_is_nobodys_fault():
    pool = stored("ContainerNodePool", {"initialNodeCount": 1}, cnrm_controller_manager=["initialNodeCount"])
    assert said("ContainerNodePool", {"initialNodeCount": 1, "nodeCount": 2}, pool, annotations=MERGE) == []

    spec = {"authString": "a"}
    assert judge.assess(stored("RedisInstance", spec, cnrm_controller_manager=spec)) == []
    assert judge.assess(without_managers := stored("RedisInstance", spec)) == []
    assert len(judge.assess(stored("RedisInstance", spec, kubectl=spec))) == 1
    assert len(said("RedisInstance", {"authString": "b"}, without_managers, annotations=MERGE)) == 1


def test_values_that_are_listed_as_bullets_count():
    assert said("ContainerCluster", {"releaseChannel": {"channel": "regular"}}) == [
        '[kcc.listed-value] spec.releaseChannel.channel: "regular" is not among the values that this field\'s '
        'description lists; did you mean "REGULAR"?'
    ]
    assert said("ContainerCluster", {"releaseChannel": {"channel": "EXTENDED"}}) == []


def test_either_opens_a_list_unless_that_is_known_to_be_short():
    assert len(said("SQLInstance", {"settings": {"activationPolicy": "ALWAYS_ON"}})) == 1
    assert said("ComputeSubnetwork", {"purpose": "PRIVATE_NAT"}) == []


def test_every_list_takes_the_value_that_means_not_set():
    assert said("ComputeBackendService", {"protocol": "UNSPECIFIED"}) == []
    assert said("ComputeNetwork", {"routingMode": "ROUTING_MODE_UNSPECIFIED"}) == []


def test_a_region_is_no_zone_and_the_reverse():
    assert said("ComputeInstance", {"zone": "us-east1"}) + said("SQLInstance", {"region": "us-east1-b"}) == [
        '[kcc.listed-value] spec.zone: "us-east1" is a region, and this field takes a zone; name one of its zones',
        '[kcc.listed-value] spec.region: "us-east1-b" is a zone, and this field takes a region; write "us-east1"',
    ]
    for kind in ("ComputeAddress", "ComputeTargetTCPProxy", "RunService"):
        assert len(said(kind, {"location": "us-east1-b"})) == 1
    assert len(said("RedisInstance", {"locationId": "us-east1"})) == 1
    assert len(said("ContainerCluster", {"nodeLocations": ["us-east1-b", "us-east1"]})) == 1


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("ComputeAddress", {"location": "global"}),
        ("ContainerCluster", {"location": "us-east1-b"}),
        ("PubSubLiteTopic", {"zone": "us-east1"}),
        ("EdgeNetworkNetwork", {"zone": "us-east1-edge-a"}),
    ],
)
def test_a_field_that_takes_both_and_a_name_of_neither_shape_stay_quiet(kind, spec):
    assert said(kind, spec) == []


def test_an_external_has_the_form_of_its_slot_in_the_id():
    assert said("SQLDatabase", {"instanceRef": {"external": "projects/shop-prod/instances/a"}}) == [
        '[kcc.dead-reference] spec.instanceRef.external: "projects/shop-prod/instances/a" is a path, and this '
        "reference takes a bare name or id; write only its last part"
    ]
    assert said("KMSCryptoKey", {"keyRingRef": {"external": "a"}}) == [
        '[kcc.dead-reference] spec.keyRingRef.external: "a" is a bare name, and this reference takes a path; '
        "write it as projects/PROJECT/locations/LOCATION/keyRings/NAME"
    ]


@pytest.mark.parametrize(
    ("kind", "field", "external", "annotations"),
    [
        ("KMSCryptoKey", "keyRingRef", "shop-prod/us/a", {}),
        ("KMSCryptoKey", "keyRingRef", "${KEY_RING}", {}),
        ("BigtableTable", "instanceRef", "projects/shop-prod/instances/a", {}),
        ("PubSubSubscription", "topicRef", "a", {}),
        ("RunService", "projectRef", "projects/shop-prod", {}),
        ("BigQueryTable", "datasetRef", "projects/shop-prod/datasets/a", DIRECT),
        ("BigQueryTable", "datasetRef", "projects/shop-prod/datasets/a", {KCC + "unmanaged": ""}),
    ],
)
def test_an_external_that_the_controller_can_read_stays_quiet(kind, field, external, annotations):
    assert said(kind, {field: {"external": external}}, annotations=annotations) == []


def granting_on(kind, external):
    grant = {"member": "user:a@example.com", "role": "roles/viewer"}
    return said("IAMPolicyMember", grant | {"resourceRef": {"kind": kind, "external": external}})


def test_iam_needs_the_path_of_what_is_in_a_project():
    assert granting_on("PubSubTopic", "a") == [
        '[kcc.dead-reference] spec.resourceRef.external: "a" is a bare name, and this reference takes a path; '
        "write it as projects/PROJECT/.../NAME"
    ]
    assert len(granting_on("IAMServiceAccount", "builder@shop-prod.iam.gserviceaccount.com")) == 1


@pytest.mark.parametrize(
    ("kind", "external"),
    [
        ("PubSubTopic", "shop-prod/a"),
        ("StorageBucket", "shop-assets"),
        ("Project", "shop-prod"),
        ("Folder", "123"),
        ("BigQueryTable", "shop-prod:a.b"),
    ],
)
def test_iam_takes_a_name_that_is_whole(kind, external):
    assert granting_on(kind, external) == []


def removing(kind, before, after, **options):
    return said(kind, after, judge.outcome(resource(kind, spec=before, **options)).object, **options)


def test_a_removed_block_is_named_at_any_depth():
    kept = "removing this does not remove it from the cloud resource, although the object will say UpToDate"
    assert removing("StorageBucket", {"cors": [{"origin": ["*"]}]}, {}) == [
        f"[kcc.removed-block] spec.cors: {kept}; write [] in its place, or also remove it in Google Cloud"
    ]
    before = {"addonsConfig": {"dnsCacheConfig": {"enabled": True}, "httpLoadBalancing": {"disabled": True}}}
    assert removing("ContainerCluster", before, {"addonsConfig": {"dnsCacheConfig": {"enabled": True}}}) == [
        f"[kcc.removed-block] spec.addonsConfig.httpLoadBalancing: {kept}; keep it with values that turn it off, or "
        "also remove it in Google Cloud"
    ]
    assert len(removing("CloudSchedulerJob", {"retryConfig": {"retryCount": 1}}, {})) == 1


def test_a_list_of_references_is_a_block():
    [line] = removing("ComputeRouterNAT", {"drainNatIps": [{"name": "a"}]}, {})
    assert line.startswith("[kcc.removed-block] spec.drainNatIps:")


PUSH = {"pushConfig": {"pushEndpoint": "https://a.example"}}
TABLE = {"bigqueryConfig": {"writeMetadata": True}}
RULE = {"evaluationMode": "ALWAYS_DENY"}


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("StorageBucket", {"storageClass": "NEARLINE", "versioning": {"enabled": False}}, {}),
        ("StorageBucket", {"cors": [{"origin": ["*"]}]}, {"cors": []}),
        ("SQLUser", {"password": {"value": "a"}}, {"password": {"valueFrom": {"secretKeyRef": {"name": "a"}}}}),
        ("DNSRecordSet", {"rrdatasRefs": [{"name": "a"}]}, {"rrdatas": ["10.0.0.2"]}),
        ("PubSubTopic", {"kmsKeyRef": {"name": "a"}}, {}),
        ("SQLInstance", {"settings": {"maintenanceWindow": {"day": 1}}}, {"settings": {}}),
        ("BigtableAppProfile", {"singleClusterRouting": {"clusterId": "a"}}, {"multiClusterRoutingUseAny": True}),
        ("CloudSchedulerJob", {"pubsubTarget": {"data": "a"}}, {"httpTarget": {"uri": "https://a.example"}}),
        ("PubSubSubscription", PUSH | TABLE, PUSH),
        ("HealthcareHL7V2Store", {"notificationConfig": {"pubsubTopic": "a"}}, {}),
        (
            "ContainerCluster",
            {"clusterAutoscaling": {"enabled": True, "resourceLimits": [{"maximum": 1}]}},
            {"clusterAutoscaling": {"enabled": False}},
        ),
        (
            "BinaryAuthorizationPolicy",
            {"clusterAdmissionRules": {"a": RULE, "b": RULE}},
            {"clusterAdmissionRules": {"a": RULE}},
        ),
    ],
)
def test_a_removal_that_works_or_does_not_matter_stays_quiet(kind, before, after):
    assert [line for line in removing(kind, before, after) if "removed-block" in line] == []


def test_most_terraform_kinds_cannot_switch_between_blocks():
    assert len(removing("PubSubSubscription", PUSH, TABLE)) == 1
    assert removing("PubSubSubscription", PUSH, TABLE, annotations=DIRECT) == []


def test_a_new_value_that_is_no_rival_does_not_switch_a_block_off():
    assert len(removing("CloudSchedulerJob", {"retryConfig": {"retryCount": 1}}, {"description": "a"})) == 1
    assert removing("CloudBuildTrigger", {"build": {"timeout": "60s"}}, {"filename": "a.yaml"}) == []


def test_a_block_that_only_the_controller_wrote_may_go():
    spec = {"softDeletePolicy": {"retentionDurationSeconds": 604800}}
    assert said("StorageBucket", {}, stored("StorageBucket", spec, cnrm_controller_manager=spec)) == []
    assert len(said("StorageBucket", {}, stored("StorageBucket", spec, cnrm_controller_manager=spec, flux=spec))) == 1


def test_a_removed_block_that_is_fixed_gets_one_message():
    [line] = removing("ContainerNodePool", {"placementPolicy": {"type": "COMPACT"}}, {})
    assert line.startswith("[kcc.fixed-field]")
