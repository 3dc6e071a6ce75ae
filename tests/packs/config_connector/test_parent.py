import pytest

from tests.packs.config_connector.objects import NAMESPACES, RULES, at, judge
from tests.support.judge import Judge
from tests.support.objects import CATALOG, FOLDER, KCC, ORGANIZATION, POLICY, PROJECT, resource
from webhook.engine.model import Change
from webhook.engine.rule import Stage

STATE = f"{KCC}state-into-spec"


def test_the_namespaces_name_is_announced_and_can_be_forbidden():
    message = (
        f'[kcc.namespace-name] {at(PROJECT)}: no project is named, so the namespace\'s name, "sandbox", is taken as '
        f'the project; to choose one, run: kubectl annotate namespace "sandbox" {PROJECT}=ID'
    )
    topic = resource(namespace="sandbox")
    assert judge.outcome(topic)[1:] == ([], [message])
    assert Judge(RULES, "kcc.namespace-name=enforce", cluster=NAMESPACES).outcome(topic).denials == [message]
    assert judge.outcome(resource(annotations={PROJECT: "sandbox"}, namespace="sandbox")).warnings == []


@pytest.mark.parametrize("kind", [kind.kind for kind in CATALOG.kinds if kind.requires_project][::20])
def test_a_direct_kind_takes_its_own_annotation_then_the_namespaces_and_never_its_name(kind):
    assert judge.outcome(resource(kind, {PROJECT: "its-own"})).object["spec"] == {"projectRef": {"external": "its-own"}}
    assert judge.outcome(resource(kind, {PROJECT: ""})).object["spec"] == {"projectRef": {"external": "shop-prod"}}
    assert judge.outcome(resource(kind, namespace="sandbox")).denials == [
        f'[kcc.parent] spec: neither this {kind} nor namespace "sandbox" names its project; set spec.projectRef, '
        f'or run: kubectl annotate namespace "sandbox" {PROJECT}=ID'
    ]


@pytest.mark.parametrize("kind", ["AppHubApplication", "LoggingLogSink", "ComputeSharedVPCServiceProject"])
def test_a_reference_that_is_optional_or_no_parent_is_left_alone(kind):
    assert judge.outcome(resource(kind, spec={})).object["spec"] == {}


def test_ambiguity_names_both_sides_and_every_other_finding():
    assert judge.outcome(resource("Folder", {POLICY: "resource"}, namespace="torn")).denials == [
        f'[kcc.parent] metadata.annotations: namespace "torn" has {FOLDER} and {ORGANIZATION}, so the parent of this '
        "Folder is ambiguous; say on the object which it is, with spec.folderRef or spec.organizationRef",
        f'[kcc.conflict-policy] {at(POLICY)}: "resource" needs a lease, which Folder cannot hold; use "none"',
    ]
    both = {"folderRef": {"external": "1"}, "organizationRef": {"external": "2"}}
    assert judge.outcome(resource("Folder", spec=both)).denials == [
        "[kcc.parent] spec: folderRef and organizationRef are set, and a resource has one parent; keep one"
    ]


@pytest.mark.parametrize("kind", ["PubSubTopic", "PubSubSchema", "BigQueryDataset", "RedisCluster", "SQLInstance"])
@pytest.mark.parametrize("annotations", [None, {PROJECT: ""}])
def test_replacing_a_manifest_keeps_the_stored_parent_whatever_the_namespace_says_today(kind, annotations):
    stored = judge.outcome(resource(kind, annotations)).object
    stored["metadata"]["namespace"] = "sandbox"
    stored["metadata"]["annotations"] = stored["metadata"].get("annotations", {}) | {STATE: "absent"}
    assert judge.outcome(resource(kind, annotations, namespace="sandbox"), stored) == (stored, [], [])


def test_a_parent_of_another_type_replaces_the_stored_one():
    stored = resource("Project", spec={"folderRef": {"external": "1"}})
    moved = resource("Project", spec={"organizationRef": {"external": "2"}})
    assert judge.outcome(moved, stored) == (moved, [], [])


def test_an_annotation_that_is_all_that_places_an_old_object_comes_back():
    stored = resource("BigQueryDataset", {PROJECT: "old-one"})
    assert judge.outcome(resource("BigQueryDataset"), stored) == (stored, [], [])


def test_a_second_reference_is_refused_before_the_schema_can_answer_with_a_422():
    one = {"folderRef": {"external": "1"}}
    both = resource("Project", spec=one | {"organizationRef": {"external": "2"}})
    assert not judge.verdict(Change.of(both, resource("Project", spec=one)), stages=frozenset({Stage.DEFAULT})).allowed
    assert judge.verdict(Change.of(both | {"status": {}}, both), stages=frozenset({Stage.DEFAULT})).allowed


def test_an_empty_annotation_beside_the_inherited_one_goes():
    once = judge.outcome(resource("IAMCustomRole", {ORGANIZATION: ""})).object
    assert once["metadata"]["annotations"] == {PROJECT: "shop-prod", POLICY: "none"}
    exported = resource("IAMCustomRole", {ORGANIZATION: "", PROJECT: "shop-prod"})
    assert judge.outcome(once) == judge.outcome(exported) == judge.outcome(exported, once) == (once, [], [])
    assert judge.outcome(resource("IAMCustomRole", {ORGANIZATION: "", PROJECT: "another"})).denials


def test_a_container_annotation_cannot_change():
    assert judge.outcome(
        resource(annotations={PROJECT: "new-one"}), resource(annotations={PROJECT: "old-one"})
    ).denials == [
        f'[kcc.parent-change] {at(PROJECT)}: "old-one" cannot change to "new-one"; keep "old-one", '
        "and create a new object for another parent"
    ]


def test_removal_is_refused_when_nothing_restores_the_annotation():
    without_parent = Judge(RULES, "kcc.parent=off", cluster=NAMESPACES)
    [denial] = without_parent.outcome(resource(), resource(annotations={PROJECT: "old-one"})).denials
    assert '"old-one" cannot be removed' in denial


@pytest.mark.parametrize(
    ("account", "exempt"),
    [
        ("cnrm-system:cnrm-controller-manager", True),
        ("cnrm-system:cnrm-controller-manager-shop", True),
        ("cnrm-system:cnrm-deletiondefender", True),
        ("shop:cnrm-controller-manager", False),
        ("cnrm-system:cnrm-controller-managers", False),
    ],
)
def test_config_connector_is_known_by_account_and_namespace(account, exempt):
    old, new = resource(annotations={PROJECT: "old-one"}), resource(annotations={PROJECT: "new-one"})
    assert (not judge.outcome(new, old, user=f"system:serviceaccount:{account}").denials) is exempt


def test_a_dropped_policy_is_defaulted_again_but_never_traps_the_object():
    def replaced(namespace, **metadata):
        old = resource(annotations={PROJECT: "shop-prod", POLICY: "none"}, namespace=namespace, **metadata)
        outcome = judge.outcome(resource(namespace=namespace), old)
        assert outcome.denials == []
        return outcome.annotations.get(POLICY)

    assert replaced("leased") == "resource"
    assert replaced("broken") == replaced("gone") == "none"
    assert replaced("gone", deletionTimestamp="2026-01-01T00:00:00Z") is None


def test_a_bad_policy_on_the_namespace_is_blamed_on_the_namespace():
    assert judge.outcome(resource(namespace="broken")).denials == [
        f'[kcc.conflict-policy] {at(POLICY)}: namespace "broken" passes on "Resource", which is no conflict policy; '
        'change the namespace\'s annotation to "none" or "resource"'
    ]


def test_changing_state_into_spec_warns():
    assert judge.outcome(resource(annotations={STATE: "merge"}), resource(annotations={STATE: "absent"}))[1:] == (
        [],
        [
            f'[kcc.state-into-spec] {at(STATE)}: Config Connector refuses a change to "merge" after creation; '
            'keep "absent"'
        ],
    )
