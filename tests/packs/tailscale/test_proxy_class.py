import pytest

from tests.packs.tailscale.objects import judge, proxy_class

SYNTAX = 'is not valid; use letters, digits, "-", "_" and ".", with a letter or digit at each end'
MONITORED = proxy_class(metrics={"enable": True, "serviceMonitor": {"enable": True}})


def with_pod(**pod):
    return proxy_class(statefulSet={"pod": pod})


def with_maps(entries):
    maps = {"labels": entries, "annotations": entries}
    return proxy_class(
        statefulSet=maps | {"pod": maps | {"nodeSelector": entries}},
        metrics={"serviceMonitor": {"labels": entries}},
        staticEndpoints={"nodePort": {"selector": entries}},
    )


def crd(name):
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}}


def test_every_map_is_checked_at_once():
    assert judge.admit(with_maps({"example.com/team": "a"})) == []
    assert judge.admit(with_maps({"a b": "c"})) == [
        f'deny [tailscale.proxy-class-metadata] spec.{path}["a b"]: {noun} key "a b" {SYNTAX}'
        for path, noun in [
            ("statefulSet.labels", "label"),
            ("statefulSet.annotations", "annotation"),
            ("statefulSet.pod.labels", "label"),
            ("statefulSet.pod.annotations", "annotation"),
            ("statefulSet.pod.nodeSelector", "label"),
            ("metrics.serviceMonitor.labels", "label"),
            ("staticEndpoints.nodePort.selector", "label"),
        ]
    ]


def test_an_old_bad_key_may_keep_changing_its_value_but_not_to_a_bad_one():
    old = with_pod(labels={"a b": "one"})
    assert judge.admit(with_pod(labels={"a b": "two"}), old=old) == []
    assert judge.admit(with_pod(labels={"a b": "a b"}), old=old) == [
        f'deny [tailscale.proxy-class-metadata] spec.statefulSet.pod.labels["a b"]: label value "a b" {SYNTAX}'
    ]


def test_containers():
    good = {"image": "ghcr.io/tailscale/tailscale:v1.64"}
    assert judge.admit(with_pod(tailscaleContainer=good | {"debug": {}}, tailscaleInitContainer=good)) == []
    prefix = "deny [tailscale.proxy-class-containers] spec.statefulSet.pod"
    fault = (
        '"a@b" is not an image reference: its digest is not a whole sha256, sha384 or sha512 in lower case; '
        'write one such as "ghcr.io/tailscale/tailscale:stable"'
    )
    bad = {"image": "a@b", "debug": {}}
    assert judge.admit(with_pod(tailscaleContainer=bad, tailscaleInitContainer=bad)) == [
        f"{prefix}.tailscaleContainer.image: {fault}",
        f"{prefix}.tailscaleInitContainer.image: {fault}",
        f"{prefix}.tailscaleInitContainer.debug: the init container has no debug endpoints; "
        "move this to tailscaleContainer.debug",
    ]


def test_a_service_monitor_needs_its_crd():
    assert judge.assess(MONITORED, cluster=[crd("podmonitors.monitoring.coreos.com")]) == [
        "unready [tailscale.proxy-class-service-monitor] spec.metrics.serviceMonitor.enable: the CRD "
        "servicemonitors.monitoring.coreos.com is not installed, so this class cannot be Ready; "
        "install the Prometheus Operator's CRDs, or set this to false"
    ]
    assert judge.assess(MONITORED, cluster=[crd("servicemonitors.monitoring.coreos.com")]) == []
    assert judge.admit(MONITORED, complete=False) == []


FATAL = "stops the pod of any Connector that uses this class from booting"
MILD = "overrides a setting that belongs to the operator; remove it, or test it again with each operator upgrade"


@pytest.mark.parametrize(
    ("name", "value", "fault"),
    [
        ("TS_EXTRA_ARGS", "--ssh", f"{FATAL}; remove it"),
        ("TS_AUTHKEY", 123456, f"{FATAL}; remove it, since each proxy is given an auth key of its own"),
        ("TS_ROUTES", "", f"{FATAL}; set the Connector's spec.subnetRouter.advertiseRoutes instead"),
        ("TS_HOSTNAME", "", MILD),
        ("TS_DEBUG_MTU", "1200", MILD),
        ("experimental_ts_configfile_path", "/etc", MILD),
    ],
)
def test_tailscales_variables_are_remarked_on_without_their_values(name, value, fault):
    env = [{"name": "ts_lower_case", "value": "x"}, {"name": name, "value": value}]
    assert judge.assess(with_pod(tailscaleContainer={"env": env}, tailscaleInitContainer={"env": env})) == [
        f'remark [tailscale.proxy-class-env] spec.statefulSet.pod.tailscaleContainer.env[1]: "{name}" {fault}'
    ]


def test_a_variable_that_becomes_fatal_warns_again():
    old, new = (with_pod(tailscaleContainer={"env": [{"name": "TS_HOSTNAME", "value": value}]}) for value in ("", "a"))
    assert judge.admit(new, old=old) == judge.admit(new) != []
