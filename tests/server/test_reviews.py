import json

import pytest

from tests.support.apps import App
from tests.support.objects import KCC, POLICY, PROJECT, namespace, resource, tailscale, token
from tests.support.paths import ROOT
from tests.support.reviews import admit, call, patched, review
from webhook.repo.reader import read_objects

APP = App([namespace("shop", {PROJECT: "shop-prod"})])
TOPIC = resource()
TOPIC_KIND = {"group": "pubsub.cnrm.cloud.google.com", "version": "v1beta1", "kind": "PubSubTopic"}


def test_defaults_come_as_a_patch_and_are_recorded_with_their_origin():
    response = call(APP, "/mutate", TOPIC, dryRun=True)
    assert patched(TOPIC, response) == resource(annotations={PROJECT: "shop-prod", POLICY: "none"})
    assert json.loads(response["auditAnnotations"]["defaults"]) == [
        {"field": f"metadata.annotations.{PROJECT}", "value": "shop-prod", "from": "namespace annotation project-id"},
        {"field": f"metadata.annotations.{POLICY}", "value": "none", "from": "built-in default"},
    ]


def test_v1beta1_is_answered_in_kind():
    answer = APP.post("/mutate", json=review(TOPIC) | {"apiVersion": "admission.k8s.io/v1beta1"}).json()
    assert (answer["apiVersion"], answer["kind"]) == ("admission.k8s.io/v1beta1", "AdmissionReview")


def test_the_request_supplies_what_a_generated_object_lacks():
    obj = {"metadata": {"generateName": "topic-"}}
    response = call(APP, "/mutate", obj, kind=TOPIC_KIND, namespace="shop")
    assert patched(obj, response)["metadata"]["annotations"][PROJECT] == "shop-prod"


@pytest.mark.parametrize("route", ["/mutate", "/validate"])
@pytest.mark.parametrize(
    ("obj", "request_fields"),
    [
        (None, {"operation": "DELETE", "oldObject": resource(annotations={POLICY: "bad"})}),
        (resource(annotations={POLICY: "bad"}), {"subResource": "status"}),
        ({"kind": "PodExecOptions"}, {"operation": "CONNECT"}),
        ({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"annotations": {POLICY: "bad"}}}, {}),
    ],
)
def test_what_no_rule_is_about_passes_untouched(route, obj, request_fields):
    assert call(APP, route, obj, **request_fields) == {"uid": "the-uid", "allowed": True}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "it is empty"),
        (b"{", "truncated"),
        (b"[]", "Expected `object`"),
        (b"\xff\xfe", "malformed"),
        (json.dumps(TOPIC).encode(), "$.apiVersion"),
        (b'{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}', "`request`"),
        (json.dumps(review(TOPIC, uid="")).encode(), "$.request.uid"),
        (json.dumps(review(TOPIC, operation="MAKE")).encode(), "$.request.operation"),
        (b"[" * 100_000, "Expected `object`"),
    ],
    ids=range(9),
)
def test_a_body_that_is_no_review_is_a_400_that_names_the_cause(body, cause):
    answer = APP.post("/validate", content=body)
    assert answer.status_code == 400 and cause in answer.json()["detail"]


@pytest.mark.parametrize("route", ["/mutate", "/validate"])
@pytest.mark.parametrize(
    ("obj", "request_fields", "cause"),
    [
        (None, {"kind": TOPIC_KIND}, "request.object must be a map, not null"),
        ("text", {}, 'request.object must be a map, not "text"'),
        ({}, {}, "neither the request nor the object names a kind"),
        (TOPIC, {"operation": "UPDATE"}, "request.oldObject of an UPDATE must be a map"),
        (TOPIC | {"metadata": []}, {}, "metadata: must be a map, not a list"),
        (resource(annotations={KCC + "folder-id": 123}), {}, "must be a string, not 123; quote it"),
        (resource(spec="text"), {}, "spec: must be a map, not this string"),
    ],
)
def test_a_malformed_object_is_denied(route, obj, request_fields, cause):
    status = call(APP, route, obj, **request_fields)["status"]
    assert status["code"] == 403 and cause in status["message"]


@pytest.mark.parametrize("value", ["1e999", r'"\ud800"'])
def test_a_value_that_cannot_be_decoded_is_denied(value):
    body = json.dumps(review(resource(spec={"size": "X"}))).replace('"X"', value)
    assert APP.post("/validate", content=body).json()["response"]["status"]["code"] == 403


def test_what_is_no_review_is_told_by_its_form_and_not_by_the_words_in_it():
    assert APP.post("/validate", json=review(resource()) | {"kind": "surrogate"}).status_code == 400


def test_a_namespace_that_is_not_in_the_files_is_named_once():
    assert admit(APP, resource(namespace="gone")).denial == (
        '[kcc.parent] metadata.namespace: namespace "gone" was not found; create it first'
    )


@pytest.mark.parametrize("phrase", ["field is immutable", "an immutable field", "IS IMMUTABLE FIELD"])
def test_no_denial_holds_the_words_on_which_flux_recreates(phrase):
    denial = admit(APP, resource(annotations={POLICY: phrase})).denial.lower()
    assert "immutable" in denial and "is immutable" not in denial and "immutable field" not in denial


def test_messages_are_capped_and_hold_no_control_characters():
    labels = {f"\x1b[2J\n{number}" + "x" * 2000: "" for number in range(500)}
    env = [{"name": f"TS_\t{number}"} for number in range(500)]
    spec = {"statefulSet": {"labels": labels, "pod": {"tailscaleContainer": {"env": env}}}}
    result = admit(APP, tailscale("ProxyClass", "noisy", spec))
    heading, *lines = result.denial.split("\n  ")
    assert (heading, len(lines)) == ("200 problems, the first 100:", 100)
    assert all(line.isprintable() and len(line) <= 1000 for line in [*lines, *result.warnings])
    assert sum(map(len, result.warnings)) < 4096 and "more" in result.warnings[-1]


def test_a_secret_name_stays_out_of_a_denial_about_malformed_metadata():
    static = token("the-secret", "shop", roles=["Node"])
    static["metadata"]["labels"] = {"the-secret": 1}
    result = admit(APP, static)
    assert not result.allowed and "the-secret" not in result.denial


def test_metric_labels_never_come_from_the_request():
    app = App()
    call(app, "/validate", {"apiVersion": "example.com/v1", "kind": "Invented"})
    labels = {"route": "validate", "kind": "other", "operation": "CREATE", "outcome": "allowed"}
    assert app.registry.get_sample_value("gatehouse_admission_requests_total", labels) == 1


def test_only_post_is_served():
    assert APP.request("GET", "/mutate").status_code == 405


@pytest.mark.parametrize("route", ["/mutate", "/validate"])
def test_the_openapi_examples_are_what_the_example_cluster_answers(route):
    app = App(read_objects([str(ROOT / "examples/cluster")]))
    operation = app.request("GET", "/openapi.json").json()["paths"][route]["post"]
    request, answer = (
        part["content"]["application/json"]["examples"]["create"]["value"]
        for part in (operation["requestBody"], operation["responses"]["200"])
    )
    assert app.post(route, json=request).json() == answer
