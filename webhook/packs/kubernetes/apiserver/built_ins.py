"""What the API server makes of an object of one of Kubernetes' own kinds, before any policy sees it.

It decodes the object into Go types, which drops most zero values and respells quantities, and it adds defaults. What
depends on the cluster or its version is `UNKNOWN` here.
"""

import base64
from collections.abc import Mapping
from typing import Any

from webhook.engine.model import Object, Path, type_of, value_at
from webhook.syntax.quantities import normalised

UNKNOWN: Any = object()

# By the name of the field that holds a map, or a list of maps, the values of the fields that such a map lacks.
_Defaults = Mapping[str, Object]


def _unknown(*fields: str) -> Object:
    return dict.fromkeys(fields, UNKNOWN)


_PROBE = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}
_CONTAINER = {"resources": {}, "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
_CLAIM = {"volumeMode": "Filesystem", "resources": {}, **_unknown("dataSource", "dataSourceRef")}
_POD_SPEC = {
    "dnsPolicy": "ClusterFirst",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "terminationGracePeriodSeconds": 30,
}
_IN_A_POD: _Defaults = {
    **dict.fromkeys(("containers", "initContainers"), _CONTAINER),
    **dict.fromkeys(("livenessProbe", "readinessProbe", "startupProbe"), _PROBE),
    **{source: {"defaultMode": 0o644} for source in ("secret", "configMap", "downwardAPI", "projected")},
    "ports": {"protocol": "TCP"},
    "httpGet": {"path": "/", "scheme": "HTTP"},
    "grpc": {"service": ""},
    "fieldRef": {"apiVersion": "v1"},
    "resourceFieldRef": {"divisor": "0"},
    "fileKeyRef": {"optional": False},
    "hostPath": {"type": ""},
    "serviceAccountToken": {"expirationSeconds": 3600},
    "image": _unknown("pullPolicy"),
    "iscsi": _unknown("iscsiInterface"),
    "rbd": _unknown("pool", "user", "keyring"),
    "azureDisk": _unknown("cachingMode", "fsType", "kind", "readOnly"),
    "scaleIO": _unknown("storageMode", "fsType"),
    "template": {"metadata": {}},
    "jobTemplate": {"metadata": {}},
    "volumeClaimTemplate": {"metadata": {}},
    "volumeClaimTemplates": _unknown("apiVersion", "kind", "status"),
    "metadata": _unknown("creationTimestamp"),
}
_HISTORY = {"revisionHistoryLimit": 10}
_ROLLING = {"type": "RollingUpdate", **_unknown("rollingUpdate")}
_RBAC = "rbac.authorization.k8s.io"
_BINDING = {"roleRef": {"apiGroup": _RBAC}, "subjects": _unknown("apiGroup")}
_TEMPLATE = ("spec", "template", "spec")

# The kinds whose defaults are all listed. Of any other, a field that is not written may have any value.
_BY_KIND: dict[tuple[str, str], _Defaults] = {
    ("", "ConfigMap"): {},
    ("", "Namespace"): {"": {"spec": {}}, "spec": _unknown("finalizers")},
    ("", "PersistentVolumeClaim"): {"spec": _CLAIM | _unknown("storageClassName"), "metadata": _unknown("finalizers")},
    ("", "Pod"): {
        "spec": {"enableServiceLinks": True, "serviceAccountName": "default"}
        | _unknown("imagePullSecrets", "overhead", "preemptionPolicy", "priority", "priorityClassName")
    },
    ("", "Secret"): {"": {"type": "Opaque"}},
    ("", "Service"): {
        "spec": {"type": "ClusterIP", "sessionAffinity": "None"}
        | _unknown("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy")
        | _unknown("externalTrafficPolicy", "allocateLoadBalancerNodePorts", "healthCheckNodePort")
        | _unknown("sessionAffinityConfig"),
        "ports": {"protocol": "TCP", **_unknown("targetPort", "nodePort")},
    },
    ("", "ServiceAccount"): {},
    ("apps", "DaemonSet"): {
        "spec": _HISTORY | {"updateStrategy": {}},
        "updateStrategy": _ROLLING,
        "rollingUpdate": _unknown("maxSurge", "maxUnavailable"),
    },
    ("apps", "Deployment"): {
        "spec": _HISTORY | {"replicas": 1, "progressDeadlineSeconds": 600, "strategy": {}},
        "strategy": _ROLLING,
        "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"},
    },
    ("apps", "ReplicaSet"): {"spec": {"replicas": 1}},
    ("apps", "StatefulSet"): {
        "spec": _HISTORY
        | {"replicas": 1, "podManagementPolicy": "OrderedReady", "serviceName": "", "updateStrategy": {}}
        | {"persistentVolumeClaimRetentionPolicy": {}},
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
        "updateStrategy": _ROLLING,
        "rollingUpdate": {"partition": 0, **_unknown("maxUnavailable")},
    },
    ("batch", "CronJob"): {
        "spec": {"concurrencyPolicy": "Allow", "suspend": False}
        | {"successfulJobsHistoryLimit": 3, "failedJobsHistoryLimit": 1}
    },
    ("batch", "Job"): {
        "spec": {"parallelism": 1, "completionMode": "NonIndexed", "suspend": False, "manualSelector": False}
        | _unknown("backoffLimit", "completions", "podReplacementPolicy", "selector"),
        "onPodConditions": {"status": "True"},
    },
    ("networking.k8s.io", "Ingress"): {"spec": _unknown("ingressClassName")},
    ("networking.k8s.io", "NetworkPolicy"): {
        "spec": {"podSelector": {}, **_unknown("policyTypes")},
        "ports": {"protocol": "TCP"},
    },
    ("policy", "PodDisruptionBudget"): {},
    **{(_RBAC, kind): {"": _unknown("rules")} for kind in ("Role", "ClusterRole")},
    **{(_RBAC, kind): _BINDING for kind in ("RoleBinding", "ClusterRoleBinding")},
}
_POD_SPECS: dict[tuple[str, str], Path] = {
    ("", "Pod"): ("spec",),
    ("batch", "CronJob"): ("spec", "jobTemplate", *_TEMPLATE),
    ("batch", "Job"): _TEMPLATE,
    **{("apps", kind): _TEMPLATE for kind in ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet")},
}

_MAPS_OF_TEXT = {
    *("annotations", "binaryData", "data", "labels", "matchLabels", "nodeSelector", "options", "parameters"),
    *("stringData", "volumeAttributes"),
}
_MAPS_OF_QUANTITIES = {
    *("capacity", "default", "defaultRequest", "hard", "limits", "max", "maxLimitRequestRatio", "min", "overhead"),
    *("podFixed", "requests"),
}
_QUANTITIES = {"averageValue", "divisor", "sizeLimit"}
# Whether Go keeps false, 0 or "" depends on how the field is declared. Of the fields in neither set it is unknown.
_KEEPS_ZERO = {
    *("allowPrivilegeEscalation", "automountServiceAccountToken", "backoffLimit", "enableServiceLinks", "fsGroup"),
    *("hostUsers", "immutable", "maxSurge", "maxUnavailable", "minAvailable", "optional", "privileged", "replicas"),
    *("readOnlyRootFilesystem", "revisionHistoryLimit", "runAsGroup", "runAsNonRoot", "runAsUser", "suspend"),
    *("shareProcessNamespace", "terminationGracePeriodSeconds"),
}
_DROPS_ZERO = {
    *("hostIPC", "hostNetwork", "hostPID", "hostPort", "imagePullPolicy", "initialDelaySeconds", "minReadySeconds"),
    *("namespace", "paused", "serviceAccount", "serviceAccountName", "stdin", "tty"),
}
_TOKEN_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"
_JOB_LABELS = ("controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name")


def has_known_defaults(obj: Object) -> bool:
    group, _, kind = type_of(obj)
    return (group, kind) in _BY_KIND


def decoded(obj: Object) -> Object:
    group, _, kind = type_of(obj)
    pod_path = _POD_SPECS.get((group, kind))
    defaults = {**(_IN_A_POD if pod_path else {}), **_BY_KIND.get((group, kind), {})}
    result: Object = _decoded(obj, (), defaults)
    try:
        if pod_path:
            _finish_pod_spec(value_at(result, pod_path), is_pod=kind == "Pod")
        _finish(result, group, kind)
    except (AttributeError, KeyError, TypeError):
        # The API server refuses an object of this shape before it asks any policy.
        return {key: result[key] if key in ("apiVersion", "kind", "metadata") else UNKNOWN for key in result}
    return result


def _decoded(value: Any, path: tuple[str, ...], defaults: _Defaults) -> Any:
    """`path` has no indices, since the items of a list are all of one type."""
    name = path[-1] if path else ""
    if isinstance(value, list):
        return [_decoded(item, path, defaults) for item in value]
    if name in _QUANTITIES or path[-2:] == ("target", "value"):
        return _quantity(value)
    if not isinstance(value, dict):
        return value
    if name in _MAPS_OF_QUANTITIES and (name != "limits" or "resources" in path):
        return {key: _quantity(each) for key, each in value.items()}
    if name in _MAPS_OF_TEXT:
        return {key: "" if each is None else each for key, each in value.items()}
    fields = dict(_defaults_at(path, defaults))
    for key, each in value.items():
        if each is None or each == [] or (each == {} and key in _MAPS_OF_TEXT | _MAPS_OF_QUANTITIES):
            continue
        if each or each == {} or key in _KEEPS_ZERO:
            fields[key] = each
        elif key not in _DROPS_ZERO and (name, key) not in (("volumeMounts", "readOnly"), ("env", "value")):
            fields[key] = UNKNOWN
    return {key: _decoded(each, (*path, key), defaults) for key, each in fields.items()}


def _defaults_at(path: tuple[str, ...], defaults: _Defaults) -> Object:
    """A few names stand for different types in different places."""
    match path:
        case (*_, "volumeClaimTemplate" | "volumeClaimTemplates", "spec"):
            return _CLAIM
        case (_, *_, "spec") | (*_, "sources", "secret" | "configMap" | "downwardAPI"):
            return {}
    return defaults.get(path[-1] if path else "", {})


def _quantity(value: Any) -> Any:
    return normalised(str(value)) or UNKNOWN


def _finish_pod_spec(spec: Any, *, is_pod: bool) -> None:
    """A Pod gets more than a template does, in part from the admission plugins that are on by default."""
    spec |= _POD_SPEC | spec
    if (account := spec.get("serviceAccountName")) in (None, "default") and "serviceAccount" in spec:
        account = UNKNOWN
    if account:
        spec["serviceAccount"] = spec["serviceAccountName"] = account
    for volume in spec.get("volumes", ()):
        if volume.keys() == {"name"}:
            volume["emptyDir"] = {}
    containers = [*spec["containers"], *spec.get("initContainers", ())]
    for container in containers:
        container.setdefault("imagePullPolicy", _pull_policy(container.get("image")))
    if not is_pod:
        return
    spec |= _unknown("tolerations", *(["nodeSelector"] if "runtimeClassName" in spec else []))
    spec |= _unknown("resources") if "resources" in spec else {}
    for container in containers:
        if limits := (resources := container["resources"]).get("limits"):
            resources["requests"] = limits | resources.get("requests", {})
        for port in container.get("ports", ()) if spec.get("hostNetwork") else ():
            port.setdefault("hostPort", port["containerPort"])
    if spec.get("automountServiceAccountToken") is not False:
        _mount_token(spec, containers)


def _mount_token(spec: Object, containers: list[Object]) -> None:
    mounts = [container.setdefault("volumeMounts", []) for container in containers]
    if lacking := [each for each in mounts if all(mount["mountPath"] != _TOKEN_FOLDER for mount in each)]:
        spec.setdefault("volumes", []).append(_unknown("name", "projected"))
    for each in lacking:
        each.append({"name": UNKNOWN, "mountPath": _TOKEN_FOLDER, "readOnly": True})


def _pull_policy(image: object) -> Any:
    if not isinstance(image, str):
        return UNKNOWN
    tag = image.partition("@")[0].rpartition("/")[2].partition(":")[2]
    return "Always" if tag == "latest" or not (tag or "@" in image) else "IfNotPresent"


def _finish(obj: Object, group: str, kind: str) -> None:
    match group, kind:
        case "", "Secret" if texts := obj.pop("stringData", None):
            encoded = {key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}
            obj["data"] = obj.get("data", {}) | encoded
        case "", "Service":
            _finish_service(obj["spec"])
        case "", "ReplicationController":
            obj["metadata"].setdefault("labels", UNKNOWN)
        case "apps", "DaemonSet":
            obj["metadata"].setdefault("annotations", {})["deprecated.daemonset.template.generation"] = UNKNOWN
        case "batch", "Job":
            obj["metadata"].setdefault("labels", UNKNOWN)
            if not obj["spec"]["manualSelector"]:
                obj["spec"]["template"]["metadata"].setdefault("labels", {}).update(_unknown(*_JOB_LABELS))


def _finish_service(spec: Object) -> None:
    if spec.get("selector") == {}:
        del spec["selector"]
    for port in spec.get("ports", ()):
        if spec["type"] == "ClusterIP" and port["nodePort"] is UNKNOWN:
            del port["nodePort"]
