"""What Kubernetes' own kinds use and make, and those of the tools that most clusters have."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from webhook.engine.fields import Field
from webhook.engine.links import NAME_PATH, Finder, Link, Made, Use, fields_at, ref_to, uses_at
from webhook.engine.model import Change, Resource, metadata_map, metadata_text
from webhook.engine.resources import CHART_RELEASE, CONFIG_MAP, INFLATED_CHART, SECRET
from webhook.engine.secret_fields import SecretFields
from webhook.packs.kubernetes import secret_spellings
from webhook.packs.kubernetes.kinds import BUILT_IN_KINDS
from webhook.repo.documents import Document, read_documents
from webhook.syntax.nesting import nests_too_deeply
from webhook.syntax.placeholders import holds_placeholder


def _kind(group: str, kind: str) -> Resource:
    """Whoever lists one of these kinds asks the cluster for its version and plural."""
    return Resource(group, "", kind, "")


_SERVICE = Resource("", "v1", "Service", "services")
_INGRESS = _kind("networking.k8s.io", "Ingress")
_KUSTOMIZATION = _kind("kustomize.toolkit.fluxcd.io", "Kustomization")
_HELM_RELEASE = _kind("helm.toolkit.fluxcd.io", "HelmRelease")
_VALUES = {each.kind: each for each in (SECRET, CONFIG_MAP)}
_POD_SPECS = {
    _kind("", "Pod"): "spec",
    _kind("", "PodTemplate"): "template.spec",
    _kind("", "ReplicationController"): "spec.template.spec",
    _kind("batch", "Job"): "spec.template.spec",
    _kind("batch", "CronJob"): "spec.jobTemplate.spec.template.spec",
    **{_kind("apps", kind): "spec.template.spec" for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")},
}
# With one of these annotations, a controller copies a Secret or a ConfigMap to other namespaces.
_COPYING = (
    "reflector.v1.k8s.emberstack.com/reflection-allowed",
    "replicator.v1.mittwald.de/replicate-to",
    "replicator.v1.mittwald.de/replicate-to-matching",
    "kubed.appscode.com/sync",
)
# With one of these, a controller fills it from another.
_COPIED = ("reflector.v1.k8s.emberstack.com/reflects", "replicator.v1.mittwald.de/replicate-from")
# Where the kinds of other secret managers name the Secrets that they make.
_SYNCING = {
    _kind("secrets-store.csi.x-k8s.io", "SecretProviderClass"): "spec.secretObjects[].secretName",
    _kind("secrets.hashicorp.com", "VaultStaticSecret"): "spec.destination.name",
    _kind("secrets.hashicorp.com", "VaultDynamicSecret"): "spec.destination.name",
    _kind("isindir.github.com", "SopsSecret"): "spec.secretTemplates[].name",
}
# With one of these on an Ingress, cert-manager makes its Secrets.
_ISSUING = ("cert-manager.io/cluster-issuer", "cert-manager.io/issuer", "kubernetes.io/tls-acme")
_CERTIFICATE_KEYS = frozenset({"tls.crt", "tls.key", "ca.crt"})
# Operators that make a Secret or a Service whose name starts with their object's.
_OPERATED = (
    _kind("postgresql.cnpg.io", "Cluster"),
    _kind("postgres-operator.crunchydata.com", "PostgresCluster"),
    _kind("objectbucket.io", "ObjectBucketClaim"),
    _kind("onepassword.com", "OnePasswordItem"),
)

# In a chart's values, these fields hold the name of a Secret although their own names suggest a credential.
NAMING_FIELDS = SecretFields(
    ("HelmRelease.helm.toolkit.fluxcd.io", "Application.argoproj.io", f"{INFLATED_CHART.kind}."),
    ("!*.existing*Secret", "!*.envFromSecret", "!*.envFrom.secret", "!*.imagePullSecrets", "!*.tlsSecret"),
)


def links() -> Iterator[Link | Finder]:
    for kind, path in _POD_SPECS.items():
        yield Finder(kind, uses=partial(_of_pod, path))
    yield Link(_kind("", "ServiceAccount"), "imagePullSecrets[]", SECRET, advisory=True)
    yield Link(_INGRESS, "spec.tls[].secretName", SECRET, advisory=True)
    yield Finder(_INGRESS, uses=_backends, makes=_issued)
    yield Link(None, "", _SERVICE)
    yield Finder(_SERVICE, makes=_ports)
    yield from (Finder(kind, makes=_own_keys) for kind in _VALUES.values())
    yield Finder(_kind("cert-manager.io", "Certificate"), makes=_certified)
    yield Finder(_kind("bitnami.com", "SealedSecret"), makes=_unsealed)
    yield from (Finder(kind, uses=_of_any_spec, makes=_operated) for kind in _OPERATED)
    yield from (Finder(kind, makes=partial(_synced, path)) for kind, path in _SYNCING.items())
    yield Finder(_kind("kyverno.io", "ClusterPolicy"), makes=_generated_by_policy)
    for name in ("ReplicationSource", "ReplicationDestination"):
        yield Link(_kind("volsync.backube", name), "spec.restic.repository", SECRET, advisory=True)
    yield from (Link(kind, "spec.dependsOn[]", kind, advisory=True) for kind in (_KUSTOMIZATION, _HELM_RELEASE))
    yield Link(_KUSTOMIZATION, "spec.postBuild.substituteFrom[]", None, _VALUES, advisory=True)
    yield Link(_KUSTOMIZATION, "spec.decryption.secretRef", SECRET, advisory=True, may_be_outside=True)
    yield Finder(_HELM_RELEASE, uses=_of_helm_release, makes=_released_by_flux)
    yield Finder(_kind("argoproj.io", "Application"), uses=_of_application, makes=_released_by_argo)
    yield Finder(INFLATED_CHART, uses=_of_inflated_chart, makes=_operated)
    yield Finder(CONFIG_MAP, uses=_of_values_file)
    yield Finder(None, uses=_of_any_spec)


def _of_pod(path: str, change: Change) -> Iterator[Use]:
    for spec in fields_at(Field(change.new), path):
        yield from secret_spellings.in_pod(spec, change.namespace)


def _of_any_spec(change: Change) -> Iterable[Use]:
    # What an ApplicationSet holds is only a template.
    if (change.group, change.kind) in BUILT_IN_KINDS or change.kind == "ApplicationSet":
        return ()
    # Its kind may have no namespaces, and then looks for Secrets in that of its operator.
    is_placed = metadata_text(change.new, "namespace") and not re.match("Cluster[A-Z]", change.kind)
    return secret_spellings.guessed(Field(change.new)["spec"], change.namespace if is_placed else "")


def _backends(change: Change) -> Iterator[Use]:
    for path in ("spec.defaultBackend.service", "spec.rules[].http.paths[].backend.service"):
        for service in fields_at(Field(change.new), path):
            port = service["port"]["name"].text()
            # To the AWS Load Balancer Controller, this port means that the name is one of its actions.
            if port != "use-annotation":
                link = Link(None, "", _SERVICE, key="port.name" if port else "port.number", advisory=True)
                yield from uses_at(service, link, change.namespace)


def _issued(change: Change) -> Iterator[Made]:
    if any(key in change.annotations for key in _ISSUING):
        for name in fields_at(Field(change.new), "spec.tls[].secretName"):
            yield Made(name.path, ref_to(SECRET, change.namespace, name.text()), is_guess=True)


def _ports(change: Change) -> Iterator[Made]:
    spec = Field(change.new)["spec"]
    ports = (port[field].value for port in spec["ports"].items() for field in ("name", "port"))
    # An ExternalName Service is only a name, behind which any port may answer.
    yield Made(NAME_PATH, change.ref, None if spec["type"].text() == "ExternalName" else _known(filter(None, ports)))


def _own_keys(change: Change) -> Iterator[Made]:
    """SOPS leaves the keys readable. Kubernetes itself fills the Secret of a service account."""
    obj = Field(change.new)
    keys = _known(key for field in ("data", "stringData", "binaryData") for key in obj[field].mapping())
    is_copy = any(key in change.annotations for key in _COPIED)
    is_filled_later = is_copy or obj["type"].value == "kubernetes.io/service-account-token"
    yield from _with_copies(Made(NAME_PATH, change.ref, None if is_filled_later else keys), obj)


def _certified(change: Change) -> Iterator[Made]:
    spec = Field(change.new)["spec"]
    name, has_more = spec["secretName"], spec["keystores"].present or spec["additionalOutputFormats"].present
    made = Made(name.path, ref_to(SECRET, change.namespace, name.text()), None if has_more else _CERTIFICATE_KEYS)
    yield from _with_copies(made, Field({"metadata": spec["secretTemplate"].value}))


def _unsealed(change: Change) -> Iterator[Made]:
    spec = Field(change.new)["spec"]
    keys = _known([*spec["encryptedData"].mapping(), *spec["template"]["data"].mapping()])
    wipes = change.annotations.get("sealedsecrets.bitnami.com/patch") != "true"
    keys = keys if wipes else None
    yield from _with_copies(
        Made(NAME_PATH, ref_to(SECRET, change.namespace, change.name), keys, wipes=wipes), spec["template"]
    )


def _synced(path: str, change: Change) -> Iterator[Made]:
    for name in fields_at(Field(change.new), path):
        yield Made(name.path, ref_to(SECRET, change.namespace, name.text()))


def _generated_by_policy(change: Change) -> Iterator[Made]:
    for rule in fields_at(Field(change.new), "spec.rules[].generate"):
        if kind := _VALUES.get(rule["kind"].text()):
            yield Made(rule["name"].path, ref_to(kind, "", rule["name"].text()), is_guess=True)


def _with_copies(made: Made, obj: Field) -> Iterator[Made]:
    yield made
    if any(key in metadata_map(obj.mapping(), "annotations") for key in _COPYING):
        yield replace(made, target=made.target._replace(namespace=""), is_guess=True)


def _known(keys: Iterable[object]) -> frozenset[str] | None:
    """An object with no keys is a placeholder that something else fills, or is recorded by its name alone."""
    known = frozenset(map(str, keys))
    return known if known and not any(map(holds_placeholder, known)) else None


def _operated(change: Change) -> Iterator[Made]:
    yield Made(NAME_PATH, ref_to(CHART_RELEASE, change.namespace, change.name), is_guess=True)


def _release_namespace(change: Change) -> str:
    return Field(change.new)["spec"]["targetNamespace"].text() or change.namespace


def _release_name(change: Change) -> str:
    spec = Field(change.new)["spec"]
    return spec["releaseName"].text() or "-".join(filter(None, [spec["targetNamespace"].text(), change.name]))


def _of_helm_release(change: Change) -> Iterator[Use]:
    spec = Field(change.new)["spec"]
    for reference in spec["valuesFrom"].items():
        for use in uses_at(reference, Link(None, "", None, _VALUES, key="valuesKey", advisory=True), change.namespace):
            yield use._replace(keys=use.keys or (("values.yaml", use.path),))
    yield from secret_spellings.guessed(spec["values"], _release_namespace(change), _release_name(change))


def _released_by_flux(change: Change) -> Iterator[Made]:
    yield Made(NAME_PATH, ref_to(CHART_RELEASE, _release_namespace(change), _release_name(change)), is_guess=True)


def _sources(change: Change) -> Iterator[tuple[Field, str]]:
    spec = Field(change.new)["spec"]
    namespace = spec["destination"]["namespace"].text()
    return ((source, namespace) for source in spec["sources"].items() or [spec["source"]])


def _of_application(change: Change) -> Iterator[Use]:
    for source, namespace in _sources(change):
        yield from secret_spellings.guessed(source["helm"]["valuesObject"], namespace)
        yield from _in_text(source["helm"]["values"], namespace)


def _of_inflated_chart(change: Change) -> Iterator[Use]:
    for field in ("valuesInline", "values"):
        yield from secret_spellings.guessed(Field(change.new)[field], change.namespace)


def _of_values_file(change: Change) -> Iterator[Use]:
    """A HelmRelease reads this key by default. Its chart may be released in another namespace."""
    return _in_text(Field(change.new)["data"]["values.yaml"], "")


def _in_text(text: Field, namespace: str) -> Iterator[Use]:
    for document in read_documents("", text.value) if isinstance(text.value, str) else ():
        if isinstance(document, Document) and not nests_too_deeply(document.value):
            for use in secret_spellings.guessed(Field(document.value), namespace):
                yield use._replace(path=text.path, keys=tuple((key, text.path) for key, _ in use.keys))


def _released_by_argo(change: Change) -> Iterator[Made]:
    for source, namespace in _sources(change):
        if source["chart"].present:
            name = source["helm"]["releaseName"].text() or change.name
            yield Made(NAME_PATH, ref_to(CHART_RELEASE, namespace, name), is_guess=True)
