import base64
import hashlib
import json

import pytest
import yaml

from tests.support.objects import tailscale
from tests.support.paths import ROOT
from webhook.packs.tailscale.connector import layout, node_secret, overlay


def connector(name="test", **spec):
    return tailscale("Connector", name, spec, uid="the-uid")


@pytest.mark.parametrize(
    ("routes", "exit_node", "auth_key", "digest"),
    [
        (["10.40.0.0/14"], True, "secret-authkey", "93216602"),
        (["10.40.0.0/14"], False, "secret-authkey", "57d92233"),
        (["10.44.0.0/20", "10.40.0.0/14", "10.40.0.0/14"], True, "", "fb6c4daf"),
        ([], True, "", "7c421a99"),
    ],
)
def test_the_config_is_byte_for_byte_tailscales_in_the_fields_that_its_tests_hash(routes, exit_node, auth_key, digest):
    obj = connector(subnetRouter={"advertiseRoutes": routes}, exitNode=exit_node)
    config = node_secret.config(obj, {}, 0, server="", auth_key=auth_key)
    hashed = ("Version", "Locked", "AuthKey", "Hostname", "acceptDNS", "AdvertiseRoutes")
    text = json.dumps({key: value for key, value in config.items() if key in hashed}, separators=(",", ":"))
    assert hashlib.sha256(text.encode()).hexdigest().startswith(digest)


def test_only_the_newer_file_knows_app_connectors_and_the_pods_state_stays():
    obj = connector(appConnector={})
    config = node_secret.config(obj, {"tailscale": {"acceptRoutes": True}}, 0, server="", auth_key="")
    data = node_secret.secret(obj, "name", config, {"data": {"profile": "c3RhdGU="}})["data"]
    newer, older = (json.loads(base64.b64decode(data[f"cap-{version}.hujson"])) for version in (107, 95))
    assert newer == older | {"AppConnector": {"Advertise": True}} and "AppConnector" not in older
    assert (older["acceptRoutes"], data["profile"]) == (True, "c3RhdGU=")


def test_long_names_stay_apart_and_within_the_limit():
    names = {layout.base_name(connector("a" * 62 + last)) for last in "xy"}
    assert len(names) == 2 and {len(name) for name in names} == {52}


def test_a_class_replaces_what_it_names_but_not_the_labels_that_children_are_found_by():
    container = {
        "image": "other:1",
        "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
        "resources": {"limits": {"memory": "1Gi"}},
        "env": [{"name": "LAST", "value": "wins"}],
    }
    pod = {"labels": {"app": "hijacked", "team": "net"}, "nodeSelector": {"a": "b"}, "tailscaleContainer": container}
    stateful_set = layout.stateful_set(connector(), "base:1")
    overlay.apply_class(stateful_set, {"statefulSet": {"pod": pod}, "metrics": {"enable": True}})
    template = stateful_set["spec"]["template"]
    [main], [init] = template["spec"]["containers"], template["spec"]["initContainers"]
    assert {"app": "the-uid", "team": "net"}.items() <= template["metadata"]["labels"].items()
    assert (main["image"], init["image"], template["spec"]["nodeSelector"]) == ("other:1", "base:1", {"a": "b"})
    assert main["securityContext"] == container["securityContext"] and main["env"][-1]["name"] == "LAST"
    assert main["resources"] == {"requests": {"cpu": "1m", "memory": "1Mi"}, "limits": {"memory": "1Gi"}}
    assert {port["name"]: port["containerPort"] for port in main["ports"]} == {"debug": 9001, "metrics": 9002}


def test_a_service_monitor_selects_the_metrics_service():
    class_spec = {"metrics": {"enable": True, "serviceMonitor": {"enable": True, "labels": {"release": "prom"}}}}
    monitor, service = (
        overlay.service_monitor(connector(), class_spec),
        overlay.metrics_service(connector(), class_spec),
    )
    assert monitor["spec"]["selector"]["matchLabels"] == service["metadata"]["labels"]
    assert monitor["metadata"]["labels"]["release"] == "prom"
    labels = service["metadata"]["labels"]
    assert labels[monitor["spec"]["jobLabel"]] == "ts_connector_test"
    copied = {label: labels.get(label) for label in monitor["spec"]["targetLabels"]}
    assert copied == {"ts_proxy_parent_name": "test", "ts_proxy_parent_namespace": None, "ts_proxy_type": "connector"}


def test_the_jobs_of_long_names_stay_apart_and_fit_a_label():
    services = [overlay.metrics_service(connector("a" * 62 + last), {"metrics": {"enable": True}}) for last in "xy"]
    jobs = {service["metadata"]["labels"]["ts_prom_job"] for service in services}
    assert len(jobs) == 2 and {len(job) for job in jobs} == {63}


def crds_in(*files):
    crds = (crd for file in files for crd in yaml.load_all(file.read_bytes(), yaml.CSafeLoader))
    return {crd["metadata"]["name"]: crd["spec"] for crd in crds}


def meaning(schema):
    """What decides how a value is stored, as opposed to whether it is accepted."""
    immutable = any("oldSelf" in each["rule"] for each in schema.get("x-kubernetes-validations", []))
    return schema.get("type"), schema.get("default"), schema.get("x-kubernetes-list-map-keys"), immutable


def differences(theirs, ours, path):
    if ours is None or meaning(theirs) != meaning(ours):
        yield path
    elif not ours.get("x-kubernetes-preserve-unknown-fields"):
        for name, field in theirs.get("properties", {}).items():
            yield from differences(field, ours.get("properties", {}).get(name), f"{path}.{name}")
        for members in {"items", "additionalProperties"} & theirs.keys():
            yield from differences(theirs[members], ours.get(members), f"{path}[]")


def test_our_crds_store_every_field_as_tailscales_do(upstream):
    real = crds_in(*(upstream / "tailscale/crds").iterdir())
    for name, ours in crds_in(ROOT / "manifests/crds/tailscale.yaml").items():
        theirs = real[name]
        assert (ours["scope"], ours["names"].get("shortNames")) == (theirs["scope"], theirs["names"].get("shortNames"))
        for versions in zip(theirs["versions"], ours["versions"], strict=True):
            assert versions[0]["name"] == versions[1]["name"]
            for part in ("spec", "status"):
                schemas = (version["schema"]["openAPIV3Schema"]["properties"][part] for version in versions)
                assert list(differences(*schemas, f"{name} {part}")) == []
