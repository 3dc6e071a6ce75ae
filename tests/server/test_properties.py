"""Seeded property tests of the whole path from a body to an answer."""

import copy
import json

import jsonpatch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.packs.config_connector.objects import NAMESPACES
from tests.support.apps import App
from tests.support.objects import CATALOG, FOLDER, KCC, ORGANIZATION, POLICY, PROJECT
from tests.support.reviews import call, patched, review

APP = App(NAMESPACES)
STATE = KCC + "state-into-spec"
REFERENCES = ["projectRef", "folderRef", "organizationRef", "billingAccountRef"]
SHAPES = {(kind.engine, kind.containers, kind.parent_references, kind.leasing): kind for kind in CATALOG.kinds}
DEFAULTED = {
    *[("metadata", "annotations", key) for key in (PROJECT, FOLDER, ORGANIZATION, POLICY, STATE)],
    *[("spec", field, leaf) for field in REFERENCES for leaf in ("external", "name", "namespace")],
    ("spec", "resourceRef", "apiVersion"),
    ("spec", "resourceID"),
}

anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("a/~-0", max_size=3), inner, max_size=2),
    max_leaves=4,
)


def objects(kind, namespace, noise):
    def some(**fields):
        return st.fixed_dictionaries({}, optional={key: value | noise for key, value in fields.items()})

    ids = st.sampled_from(["shop-prod", "projects/other-prod", "123", ""])
    reference = st.fixed_dictionaries({"external": ids | noise}) | st.fixed_dictionaries(
        {"name": ids}, optional={"namespace": ids | noise}
    )
    annotations = some(
        **dict.fromkeys(
            [PROJECT, FOLDER, ORGANIZATION, KCC + "reconcile-interval-in-seconds"][: 3 + (not noise.is_empty)], ids
        ),
        **{POLICY: st.just("none"), STATE: st.just("absent"), "a~b/c": st.text(max_size=3)},
    )
    iam = some(
        kind=st.sampled_from(["Project", "PubSubTopic"]), name=ids, external=ids, namespace=ids, apiVersion=st.just("")
    )
    parent = ids | some(projectRef=reference)
    spec = some(
        **dict.fromkeys(REFERENCES, reference),
        resourceRef=iam,
        parent=parent,
        parentRef=reference,
        project=ids,
        resourceID=ids,
        other=anything,
    )
    metadata = some(annotations=annotations | st.none(), name=ids).map(lambda each: each | {"namespace": namespace})
    head = {"apiVersion": st.just(kind.resource.api_version), "kind": st.just(kind.kind), "metadata": metadata | noise}
    return st.fixed_dictionaries(head, optional={"spec": spec | st.none() | noise, "unknown": anything})


@st.composite
def writes(draw, noise):
    kind = draw(st.sampled_from([*SHAPES.values(), *[each for each in CATALOG.kinds if each.engine == "iam"]]))
    strategy = objects(kind, draw(st.sampled_from([each["metadata"]["name"] for each in NAMESPACES])), noise)
    return draw(strategy), draw(st.none() | strategy)


def leaves(value, path=()):
    if isinstance(value, dict):
        return {leaf: each for key, inner in value.items() for leaf, each in leaves(inner, (*path, key)).items()}
    return {} if value is None else {path: json.dumps(value)}


@settings(max_examples=600)
@given(writes(st.nothing()))
def test_a_patch_applies_changes_only_what_is_defaulted_and_is_final(write):
    obj, old = write
    sent = copy.deepcopy(obj)
    first = call(APP, "/mutate", obj, old)
    result = patched(obj, first)
    before, after = leaves(sent), leaves(result)
    for path in before.keys() | after.keys():
        if before.get(path) != after.get(path):
            assert path in DEFAULTED and before.get(path) in (None, '""')
    second = call(APP, "/mutate", result, old)
    assert "patch" not in second and second["allowed"] == first["allowed"]


@settings(max_examples=600)
@given(writes(anything), st.sampled_from(["/mutate", "/validate"]))
def test_a_wrong_type_anywhere_crashes_no_rule_and_breaks_no_patch(write, route):
    response = call(APP, route, *write)
    assert "the rule failed" not in str(response)
    patched(write[0], response)


@settings(max_examples=300)
@given(
    st.sampled_from(["uid", "kind", "namespace", "userInfo", "operation", "subResource", "object", "oldObject"]),
    anything,
)
def test_a_wrong_type_in_the_request_is_answered_or_refused(field, value):
    body = jsonpatch.apply_patch(
        review({"kind": "Namespace"}), [{"op": "add", "path": f"/request/{field}", "value": value}]
    )
    assert APP.post("/validate", json=body).status_code in (200, 400)
