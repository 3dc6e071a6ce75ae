"""The Service and the StatefulSet of a Connector, before any ProxyClass is laid over them."""

import hashlib

from webhook.engine.model import Object

SERVICE_ACCOUNT = "proxies"
CONFIG_ROOT = "/etc/tsconfig"

_FORWARD_PACKETS = (
    "echo 1 > /proc/sys/net/ipv4/ip_forward && "
    "if [ -e /proc/sys/net/ipv6/conf/all/forwarding ]; then echo 1 > /proc/sys/net/ipv6/conf/all/forwarding; fi"
)


def base_name(connector: Object) -> str:
    """At most 52 characters, which leaves room for a pod's revision label.

    It looks like a generated name but follows from the Connector's, so a create that is repeated after a crash cannot
    make a second child, and a Connector that is made anew finds the children that were kept.
    """
    name = connector["metadata"]["name"]
    return f"ts-{name}"[:46].rstrip("-.") + "-" + hashlib.sha256(name.encode()).hexdigest()[:5]


def replicas(connector: Object) -> int:
    count: int = connector["spec"].get("replicas", 1)
    return count


def secret_names(connector: Object) -> list[str]:
    """Each is also the name of the pod that keeps its state in it."""
    return [f"{base_name(connector)}-{ordinal}" for ordinal in range(replicas(connector))]


def parent_labels(connector: Object) -> dict[str, str]:
    return {
        "tailscale.com/managed": "true",
        "tailscale.com/parent-resource": connector["metadata"]["name"],
        "tailscale.com/parent-resource-ns": "",
        "tailscale.com/parent-resource-type": "connector",
    }


def selector(connector: Object) -> dict[str, str]:
    return {"app": connector["metadata"]["uid"]}


def service(connector: Object) -> Object:
    return {
        "metadata": {"name": base_name(connector), "labels": parent_labels(connector)},
        "spec": {"clusterIP": "None", "ipFamilyPolicy": "PreferDualStack", "selector": selector(connector)},
    }


def stateful_set(connector: Object, image: str) -> Object:
    volumes = {f"tailscaledconfig-{ordinal}": secret for ordinal, secret in enumerate(secret_names(connector))}
    sysctler = {
        "name": "sysctler",
        "image": image,
        "command": ["/bin/sh", "-c"],
        "args": [_FORWARD_PACKETS],
        "securityContext": {"privileged": True},
    }
    tailscale = {
        "name": "tailscale",
        "image": image,
        "imagePullPolicy": "Always",
        "securityContext": {"privileged": True},
        "resources": {"requests": {"cpu": "1m", "memory": "1Mi"}},
        "env": [
            variable("TS_USERSPACE", "false"),
            _from_pod("POD_IP", "status.podIP"),
            _from_pod("POD_NAME", "metadata.name"),
            _from_pod("POD_UID", "metadata.uid"),
            variable("TS_KUBE_SECRET", "$(POD_NAME)"),
            variable("TS_EXPERIMENTAL_SERVICE_AUTO_ADVERTISEMENT", "false"),
            variable("TS_EXPERIMENTAL_VERSIONED_CONFIG_DIR", f"{CONFIG_ROOT}/$(POD_NAME)"),
            variable("TS_DEBUG_ACME_FORCE_RENEWAL", "true"),
            variable("TS_INTERNAL_APP", "k8s-operator-connector-resource"),
        ],
        "volumeMounts": [
            {"name": volume, "mountPath": f"{CONFIG_ROOT}/{secret}", "readOnly": True}
            for volume, secret in volumes.items()
        ],
    }
    pod = {
        "serviceAccountName": SERVICE_ACCOUNT,
        "initContainers": [sysctler],
        "containers": [tailscale],
        "volumes": [{"name": volume, "secret": {"secretName": secret}} for volume, secret in volumes.items()],
    }
    return {
        "metadata": {"name": base_name(connector), "labels": parent_labels(connector)},
        "spec": {
            "replicas": replicas(connector),
            "serviceName": base_name(connector),
            "selector": {"matchLabels": selector(connector)},
            "template": {"metadata": {"labels": parent_labels(connector) | selector(connector)}, "spec": pod},
        },
    }


def variable(name: str, value: str) -> Object:
    return {"name": name, "value": value}


def _from_pod(name: str, field: str) -> Object:
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": field}}}
