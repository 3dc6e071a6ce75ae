"""The defaults that policies most often count on in Kubernetes' own kinds. A cluster has many more."""

from typing import Any

from webhook.engine.model import Object, type_of

_EACH = "*"
_TEMPLATE = ("spec", "template", "spec")
_POD_SPECS = {
    ("", "Pod"): ("spec",),
    ("batch", "CronJob"): ("spec", "jobTemplate", *_TEMPLATE),
    ("batch", "Job"): _TEMPLATE,
    **{("apps", kind): _TEMPLATE for kind in ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet")},
}
_IN_A_POD: dict[tuple[str, ...], Object] = {
    (): {
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    },
    **{(field, _EACH): {"resources": {}} for field in ("containers", "initContainers")},
    **{(field, _EACH, "ports", _EACH): {"protocol": "TCP"} for field in ("containers", "initContainers")},
}
_BY_KIND: dict[tuple[str, str], dict[tuple[str, ...], Object]] = {
    ("", "Secret"): {(): {"type": "Opaque"}},
    ("", "Service"): {("spec",): {"type": "ClusterIP"}, ("spec", "ports", _EACH): {"protocol": "TCP"}},
    **{("apps", kind): {("spec",): {"replicas": 1}} for kind in ("Deployment", "ReplicaSet", "StatefulSet")},
}


def with_built_in_defaults(obj: Object) -> Object:
    group, _, kind = type_of(obj)
    defaults = dict(_BY_KIND.get((group, kind), {}))
    if pod := _POD_SPECS.get((group, kind)):
        defaults |= {(*pod, *path): each for path, each in _IN_A_POD.items()}
    for path, fields in defaults.items():
        obj = _filled(obj, path, fields)
    return obj


def _filled(value: Any, path: tuple[str, ...], fields: Object) -> Any:
    if path[:1] == (_EACH,):
        return [_filled(item, path[1:], fields) for item in value] if isinstance(value, list) else value
    if not isinstance(value, dict) or (path and path[0] not in value):
        return value
    if path:
        return value | {path[0]: _filled(value[path[0]], path[1:], fields)}
    # A field of a built-in kind that is null is absent.
    given = {key: each for key, each in value.items() if each is not None}
    return fields | _pull_policy(given) | given


def _pull_policy(container: Object) -> Object:
    if not isinstance(image := container.get("image"), str):
        return {}
    tag = image.partition("@")[0].rpartition("/")[2].partition(":")[2]
    return {"imagePullPolicy": "Always" if tag == "latest" or not (tag or "@" in image) else "IfNotPresent"}
