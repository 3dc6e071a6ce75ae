import json

import pytest

from tests.support.commands import gatehouse, in_a_scratch_folder, write  # noqa: F401
from tests.support.objects import KINDS, PROJECT, namespace, resource, schemaless_crd
from webhook.engine.model import Resource
from webhook.packs.config_connector.catalog import Catalog

GADGET = Resource("gadgets.cnrm.cloud.google.com", "v1beta1", "Gadget", "gadgets")
TOPIC = {"group": "pubsub.cnrm.cloud.google.com", "kind": "PubSubTopic", "engine": "terraform"}


def crd(of, **fields):
    definition = schemaless_crd(of)
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] = {"properties": fields}
    return definition


def text(description):
    return {"type": "string", "description": description}


def test_a_new_kind_is_checked_by_what_its_crd_says(tmp_path):
    fields = {
        "resourceID": text("Immutable."),
        "parent": text("Format: projects/{project}/locations/{location}."),
        "tier": text('The tier. Possible values: ["BASIC", "PREMIUM"].'),
        "ttl": text("A duration in seconds, terminated by 's'."),
        "networkRef": {"properties": {"name": {}, "namespace": {}, "external": {}}},
    }
    (tmp_path / "new.json").write_text(gatehouse("catalog", write("crd.yaml", crd(GADGET, **fields))).out)
    spec = {"resourceID": "a", "parent": "projects/a/b", "tier": "BASC", "ttl": "1d", "networkRef": {"name": "a/b"}}
    gadget = {"apiVersion": GADGET.api_version, "kind": "Gadget", "spec": spec}
    gadgets = [gadget | {"metadata": {"name": name, "namespace": "shop"}} for name in ("a", "b")]
    file = write("all.yaml", namespace("shop", {"gatehouse.internal/allowed-projects": "shop-*"}), *gadgets)

    findings = gatehouse("check", file, "--catalog", str(tmp_path / "new.json"), "-o", "json").json["findings"]

    rules = ("allowed-projects", "dead-reference", "duplicate-resource", "duration", "listed-value")
    assert {finding["rule"] for finding in findings} == {f"kcc.{rule}" for rule in rules}


def reference(kind):
    return {"properties": {"name": {}, "external": text(f"A reference to an externally managed {kind} resource.")}}


def test_a_new_kind_without_a_project_is_inside_what_it_refers_to_in_its_own_service():
    part = GADGET._replace(kind="GadgetPart", plural="gadgetparts")
    crds = [
        crd(part, holderRef=reference("Gadget"), keyRef=reference("KMSCryptoKey"), otherRef=reference("Unheard")),
        crd(GADGET, folderRef=reference("Folder"), spareRef=reference("GadgetPart")),
    ]
    gadget, built = gatehouse("catalog", write("crds.yaml", *crds)).json["kinds"]
    assert built["refKinds"] == {"holderRef": "Gadget", "keyRef": "KMSCryptoKey"}
    assert (built["placedBy"], "aboveProjects" in built) == ({"holderRef": "any"}, False)
    assert (gadget["placedBy"], gadget["aboveProjects"]) == ({"folderRef": "folder"}, "folder")


@pytest.mark.parametrize("field", ["projectRef", "folderRef", "parentRef"])
def test_a_kind_that_only_an_earlier_catalog_knows_is_placed_by_the_usual_fields(field, tmp_path):
    kinds = [{"group": GADGET.group, "kind": "Gadget", "plural": "gadgets", "versions": ["v1beta1"]}]
    (path := tmp_path / "old.json").write_text(json.dumps({"format": 1, "revision": 2, "kinds": kinds}))
    gadget = {"apiVersion": GADGET.api_version, "kind": "Gadget", "metadata": {"name": "a", "namespace": "shop"}}
    gadget["spec"] = {field: {"external": "123" if field == "folderRef" else "projects/123"}}
    file = write("all.yaml", namespace("shop", {"gatehouse.internal/allowed-projects": "shop-*"}), gadget)
    assert (
        f"[kcc.allowed-projects] spec.{field}.external: this is in" in gatehouse("check", file, f"--catalog={path}").out
    )


@pytest.mark.parametrize(
    "description", ["Possible values include A, B.", "Valid values are A, or a number.", "For example A or B."]
)
def test_a_list_that_may_not_be_whole_is_not_used(description):
    built = gatehouse("catalog", write("crd.yaml", crd(GADGET, tier=text(description)))).json
    assert "values" not in built["kinds"][0]


def test_a_catalog_of_the_first_revision_keeps_its_facts_and_takes_the_rest_from_the_shipped_one(tmp_path):
    kinds = [TOPIC | {"plural": "pubsubtopics", "versions": ["v1beta1"], "containers": ["project"]}]
    kinds += [{"group": GADGET.group, "kind": "Gadget", "plural": "gadgets", "versions": ["v1beta1"]}]
    (path := tmp_path / "old.json").write_text(json.dumps({"format": 1, "kinds": kinds}))
    gadget, topic = Catalog.load(path).kinds
    assert (gadget.kind, topic.leasing, KINDS["PubSubTopic"].leasing) == ("Gadget", False, True)

    file = write("all.yaml", namespace("shop", {PROJECT: "shop-prod"}), resource(labels={"Tier": "a"}))
    assert "[kcc.labels]" in gatehouse("check", file, "--catalog", str(path)).out


def test_facts_written_for_the_first_revision_lose_none_of_the_later_ones(tmp_path):
    (facts := tmp_path / "facts.jsonl").write_text(json.dumps(TOPIC))
    crds = write("crd.yaml", crd(KINDS["PubSubTopic"].resource))
    [built] = gatehouse("catalog", crds, "--kind-facts", str(facts)).json["kinds"]
    assert (built["labels"], "leasing" in built) == ("metadata", False)
