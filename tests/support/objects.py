"""Builders for the objects that many tests need."""

from webhook.packs.config_connector.catalog import Catalog

CATALOG = Catalog.load()
KINDS = {kind.kind: kind for kind in CATALOG.kinds}

KCC = "cnrm.cloud.google.com/"
PROJECT, FOLDER, ORGANIZATION = (f"{KCC}{name}-id" for name in ("project", "folder", "organization"))
POLICY = f"{KCC}management-conflict-prevention-policy"
ALLOWED = "gatehouse.internal/allowed-projects"

TOPICS = "/apis/pubsub.cnrm.cloud.google.com/v1beta1/namespaces/{}/pubsubtopics"
CLASSES = "/apis/tailscale.com/v1alpha1/proxyclasses"
CONNECTORS = "/apis/tailscale.com/v1alpha1/connectors"


def namespace(name, annotations=None):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "annotations": annotations or {}}}


def resource(kind="PubSubTopic", annotations=None, spec=None, *, namespace="shop", name="sample", **metadata):
    """A Config Connector resource, with no more in it than is asked for."""
    metadata |= {"name": name, "namespace": namespace} | ({"annotations": annotations} if annotations else {})
    obj = {"apiVersion": KINDS[kind].resource.api_version, "kind": kind, "metadata": metadata}
    return obj if spec is None else obj | {"spec": spec}


def tailscale(kind, name, spec=None, **metadata):
    metadata = {"name": name, **metadata}
    return {"apiVersion": "tailscale.com/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec or {}}


def external_secret(name, namespace, store="vault", **spec):
    spec = {"secretStoreRef": {"name": store}, "data": [{"secretKey": "a", "remoteRef": {"key": "a"}}], **spec}
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "external-secrets.io/v1", "kind": "ExternalSecret", "metadata": metadata, "spec": spec}


def token(name, namespace, **spec):
    metadata = {"name": name, "namespace": namespace}
    return {
        "apiVersion": "resources.teleport.dev/v2",
        "kind": "TeleportProvisionToken",
        "metadata": metadata,
        "spec": spec,
    }


def condition(obj, type_):
    """The condition if it speaks of the object's current generation, and else an empty one."""
    current = (each for each in obj.get("status", {}).get("conditions", []) if each["type"] == type_)
    return next((each for each in current if each.get("observedGeneration") == obj["metadata"]["generation"]), {})


def schemaless_crd(resource):
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": anything, "status": anything}}}
    version = {"name": resource.version, "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{resource.plural}.{resource.group}"},
        "spec": {
            "group": resource.group,
            "names": {"kind": resource.kind, "plural": resource.plural},
            "scope": "Namespaced" if resource.namespaced else "Cluster",
            "versions": [version | {"schema": schema}],
        },
    }
