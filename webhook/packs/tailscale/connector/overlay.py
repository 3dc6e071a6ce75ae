"""Lays a ProxyClass over a StatefulSet. That is built anew each time, so dropping the class drops the overlay."""

import hashlib

from webhook.engine.model import Object
from webhook.packs.tailscale.connector import layout

METRICS_PORT = 9002
_DEBUG_PORT = 9001
# Prometheus copies these from the metrics Service to each series, so dashboards for Tailscale's operator fit.
_JOB_LABEL = "ts_prom_job"
_TARGET_LABELS = ("ts_proxy_parent_name", "ts_proxy_parent_namespace", "ts_proxy_type")
_MAX_LABEL_VALUE = 63

_POD_FIELDS = (
    "affinity",
    "dnsConfig",
    "dnsPolicy",
    "imagePullSecrets",
    "nodeName",
    "nodeSelector",
    "priorityClassName",
    "securityContext",
    "tolerations",
    "topologySpreadConstraints",
)


def apply_class(stateful_set: Object, class_spec: Object) -> None:
    """Changes `stateful_set` in place."""
    settings = class_spec.get("statefulSet", {})
    pod_settings = settings.get("pod", {})
    template = stateful_set["spec"]["template"]
    for metadata, overlay in (stateful_set["metadata"], settings), (template["metadata"], pod_settings):
        # The labels by which children are found always win.
        metadata["labels"] = overlay.get("labels", {}) | metadata["labels"]
        if overlay.get("annotations"):
            metadata["annotations"] = overlay["annotations"]

    pod = template["spec"]
    pod.update({field: pod_settings[field] for field in _POD_FIELDS if field in pod_settings})
    container, container_settings = pod["containers"][0], pod_settings.get("tailscaleContainer", {})
    if container_settings.get("debug", {}).get("enable", metrics_enabled(class_spec)):
        address = layout.variable("TS_DEBUG_ADDR_PORT", f"$(POD_IP):{_DEBUG_PORT}")
        _expose(
            container,
            "debug",
            _DEBUG_PORT,
            address,
            layout.variable("TS_TAILSCALED_EXTRA_ARGS", "--debug=$(TS_DEBUG_ADDR_PORT)"),
        )
    if metrics_enabled(class_spec):
        address = layout.variable("TS_LOCAL_ADDR_PORT", f"$(POD_IP):{METRICS_PORT}")
        _expose(container, "metrics", METRICS_PORT, address, layout.variable("TS_ENABLE_METRICS", "true"))
    _apply_to_container(container, container_settings)
    _apply_to_container(pod["initContainers"][0], pod_settings.get("tailscaleInitContainer", {}))


def metrics_enabled(class_spec: Object) -> bool:
    return bool(class_spec.get("metrics", {}).get("enable"))


def metrics_name(connector: Object) -> str:
    return f"{layout.base_name(connector)}-metrics"


def metrics_service(connector: Object, class_spec: Object) -> Object | None:
    if not metrics_enabled(class_spec):
        return None
    return {
        "metadata": {"name": metrics_name(connector), "labels": _metrics_labels(connector)},
        "spec": {
            "selector": layout.parent_labels(connector),
            "ports": [{"name": "metrics", "protocol": "TCP", "port": METRICS_PORT}],
        },
    }


def service_monitor(connector: Object, class_spec: Object) -> Object | None:
    settings = class_spec.get("metrics", {}).get("serviceMonitor", {})
    if not (metrics_enabled(class_spec) and settings.get("enable")):
        return None
    labels = _metrics_labels(connector)
    return {
        "metadata": {"name": metrics_name(connector), "labels": settings.get("labels", {}) | labels},
        "spec": {
            "selector": {"matchLabels": labels},
            "endpoints": [{"port": "metrics"}],
            "jobLabel": _JOB_LABEL,
            "targetLabels": list(_TARGET_LABELS),
        },
    }


def _metrics_labels(connector: Object) -> dict[str, str]:
    name = connector["metadata"]["name"]
    job = f"ts_connector_{name}"
    if len(job) > _MAX_LABEL_VALUE:
        job = f"{job[: _MAX_LABEL_VALUE - 9]}-{hashlib.sha256(job.encode()).hexdigest()[:8]}"
    # Not the parent labels: Tailscale's operator takes a second Service with those for an error.
    return {
        "tailscale.com/managed": "true",
        "tailscale.com/metrics-target": layout.base_name(connector),
        "ts_proxy_type": "connector",
        "ts_proxy_parent_name": name,
        _JOB_LABEL: job,
    }


def _expose(container: Object, name: str, port: int, *variables: Object) -> None:
    container["env"] += variables
    container.setdefault("ports", []).append({"name": name, "protocol": "TCP", "containerPort": port})


def _apply_to_container(container: Object, settings: Object) -> None:
    container.update({field: settings[field] for field in ("image", "imagePullPolicy") if settings.get(field)})
    if "securityContext" in settings:
        container["securityContext"] = settings["securityContext"]
    for field in ("requests", "limits"):
        if amounts := settings.get("resources", {}).get(field):
            container.setdefault("resources", {})[field] = amounts
    container["env"] = [*container.get("env", []), *settings.get("env", [])]
