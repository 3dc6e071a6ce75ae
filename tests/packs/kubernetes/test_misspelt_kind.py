import pytest

from tests.support.breakage import WIDGET_CRD
from tests.support.commands import gatehouse, in_a_scratch_folder, manifest, write  # noqa: F401

KCC = "cnrm.cloud.google.com"


def reported(api_version, kind, *others):
    result = gatehouse("check", "-o", "json", write("app.yaml", manifest(api_version, kind, "a", "shop"), *others))
    return [(each["severity"], each["remedy"]) for each in result.json["findings"] if each["rule"] == "misspelt-kind"]


@pytest.mark.parametrize(
    ("api_version", "kind", "severity", "meant"),
    [
        (f"pubsub.{KCC}/v1beta1", "PubsubTopic", "error", "PubSubTopic"),
        (f"sql.{KCC}/v1beta1", "SqlInstance", "error", "SQLInstance"),
        ("v1", "Configmap", "error", "ConfigMap"),
        ("v1", "Deployment", "error", "apps"),
        ("extensions/v1beta1", "Ingress", "error", "networking.k8s.io"),
        ("apps/v1", "Service", "error", "v1"),
        (f"pubsub.{KCC}/v1beta1", "PubSubTopics", "warning", "PubSubTopic"),
        (f"storage.{KCC}/v1beta1", "StorageBukcet", "warning", "StorageBucket"),
        ("external-secrets.io/v1", "ExternalSecert", "warning", "ExternalSecret"),
        ("apps/v1", "Deploymnt", "warning", "Deployment"),
        (f"storage.{KCC}/v1beta1", "PubSubTopic", "warning", f"pubsub.{KCC}"),
        (f"{KCC}/v1beta1", "PubSubTopic", "warning", f"pubsub.{KCC}"),
        ("pubsub.cnrm.google.com/v1beta1", "PubsubTopic", "warning", f"pubsub.{KCC}"),
        ("external-secret.io/v1", "SecretStore", "warning", "external-secrets.io"),
        ("tailscale.io/v1alpha1", "Connector", "warning", "tailscale.com"),
        ("teleport.dev/v2", "TeleportProvisionToken", "warning", "resources.teleport.dev"),
        ("rbac.k8s.io/v1", "Role", "warning", "rbac.authorization.k8s.io"),
    ],
)
def test_a_near_miss_gets_a_suggestion(api_version, kind, severity, meant):
    [(given, remedy)] = reported(api_version, kind)
    assert (given, f'"{meant}"' in remedy) == (severity, True)


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [
        (f"pubsub.{KCC}/v1beta1", "PubSubTopic"),
        (f"pubsub.{KCC}/v1beta1", "PubSubTopicPolicy"),
        (f"pubsub.{KCC}/v1beta1", "PubSubTopic2"),
        (f"newer.{KCC}/v1beta1", "Project"),
        ("tailscale.com/v1alpha1", "Recorder"),
        ("serving.knative.dev/v1", "Service"),
        ("apps.kruise.io/v1beta1", "StatefulSet"),
        ("crd.projectcalico.org/v1", "NetworkPolicy"),
        ("kubernetes-client.io/v1", "ExternalSecret"),
        ("authorization.openshift.io/v1", "RoleBinding"),
        ("v1", "Project"),
    ],
)
def test_a_newer_kind_or_another_operators_is_left_alone(api_version, kind):
    assert reported(api_version, kind) == []


def test_a_crd_among_the_files_makes_its_kind_known():
    names = {"group": f"pubsub.{KCC}", "names": {"kind": "PubsubTopic", "plural": "others"}}
    assert reported(f"pubsub.{KCC}/v1", "PubsubTopic", WIDGET_CRD | {"spec": WIDGET_CRD["spec"] | names}) == []
    assert reported("example.com/v1", "Widgte", WIDGET_CRD) == [("warning", 'did you mean "Widget"?')]
