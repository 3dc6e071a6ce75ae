from webhook.engine import patch
from webhook.engine.model import Edit


def test_an_edit_creates_the_maps_above_it_or_removes_its_field_and_touches_nothing_else():
    shared = {"a/b": "", "kept": "1"}
    obj = {"metadata": {"labels": shared, "annotations": shared}, "spec": None}
    edits = [Edit(("metadata", "annotations", "a/b"), None, ""), Edit(("spec", "ref", "name"), "x", "")]
    assert patch.apply(obj, edits) == {
        "metadata": {"labels": {"a/b": "", "kept": "1"}, "annotations": {"kept": "1"}},
        "spec": {"ref": {"name": "x"}},
    }
    assert obj == {"metadata": {"labels": shared, "annotations": {"a/b": "", "kept": "1"}}, "spec": None}
