from tests.packs.config_connector.objects import judge
from tests.support.cases import recorded
from tests.support.objects import KINDS, resource


def changed(kind, before, after):
    return judge.outcome(resource(kind, spec=after), resource(kind, spec=before)).warnings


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
        assert judge.outcome(resource(), old) == (old, [], warnings)


def test_a_changed_key_is_not_shown():
    specs = ({"location": "us-east1-b", "sourceImageEncryptionKey": {"rawKey": key}} for key in ("hush-1", "hush-2"))
    [warning] = changed("ComputeDisk", *specs)
    assert "rawKey" in warning and "hush" not in warning


def test_fixed_fields_in_list_items_are_compared_unless_the_items_only_moved():
    first, second = {"networkIp": "10.0.0.1"}, {"networkIp": "10.0.0.2"}
    before = {"networkInterface": [first, second]}
    assert changed("ComputeInstanceTemplate", before, {"networkInterface": [second, first]}) == []
    [warning] = changed("ComputeInstanceTemplate", before, {"networkInterface": [first, first]})
    assert "spec.networkInterface[1].networkIp" in warning


def noticed(kind, before, after):
    """Whether the change of a spec is pointed out or undone."""
    outcome = judge.outcome(resource(kind, spec=after), resource(kind, spec=before))
    return outcome.object["spec"] == before or any("[kcc.fixed-field]" in each for each in outcome.warnings)


def nested(path, value):
    for key in reversed(path.split(".")):
        value = {key.removesuffix("[]"): [value] if key.endswith("[]") else value}
    return value


def test_every_field_and_block_that_config_connector_fixes_is_known():
    kinds = recorded("config-connector-fixed")
    assert len(kinds) == 322
    for each in kinds:
        changes = [(nested(path, {"external": "a"}), nested(path, {"external": "b"})) for path in each["fixed"]]
        changes += [(nested(path, None), nested(path, {})) for path in each["blocks"]]
        assert [change for change in changes if not noticed(each["kind"], *change)] == [], each["kind"]


def test_the_recorded_changes_are_judged_as_config_connector_judges_them():
    refused, allowed = [], []
    for change in recorded("config-connector-changes"):
        # Config Connector's webhook allows everything on direct kinds and within lists, which proves nothing.
        if not change["allowed"] or (KINDS[change["kind"]].engine != "direct" and "[]" not in change["field"]):
            verdict = noticed(change["kind"], change["oldSpec"], change["newSpec"])
            (allowed if change["allowed"] else refused).append(verdict)
    assert (len(refused), len(allowed)) == (2766, 4037)
    assert all(refused)
    assert sum(allowed) <= 0.005 * len(allowed)


def test_a_disk_is_judged_by_whether_it_is_zonal():
    def warnings(location):
        return changed("ComputeDisk", {"location": location}, {"location": location, "multiWriter": True})

    assert (len(warnings("us-east1-b")), warnings("us-east1")) == (1, [])
