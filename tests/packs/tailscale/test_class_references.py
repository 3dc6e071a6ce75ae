import pytest

from tests.packs.tailscale.objects import (
    connector,
    ingress,
    judge,
    node_ports,
    proxy_class,
    proxy_group,
    service,
    stored_class,
)

LABEL = 'metadata.labels["tailscale.com/proxy-class"]'
ANNOTATION = 'metadata.annotations["tailscale.com/proxy-class"]'
FROZEN = "so the proxy is neither created nor updated"
EFFECT = "warn [tailscale.class-effect]"

CLUSTER = [
    stored_class("plain"),
    stored_class("invalid", ready="False"),
    stored_class("edited", observed=0),
    proxy_class("new"),
    stored_class("static", staticEndpoints=node_ports((31000,))),
    stored_class("staging", useLetsEncryptStagingEnvironment=True),
    stored_class("api", statefulSet={"pod": {"tailscaleContainer": {"image": "ghcr.io/tailscale/k8s-proxy:stable"}}}),
    stored_class(
        "full", statefulSet={"pod": {"tailscaleContainer": {"image": "a/tailscale:v1"}, "tailscaleInitContainer": {}}}
    ),
]


@pytest.mark.parametrize(
    ("obj", "path"),
    [
        (connector(proxyClass="later"), "spec.proxyClass"),
        (proxy_group("egress", proxyClass="later"), "spec.proxyClass"),
        (service({"proxy-class": "later"}), ANNOTATION),
        (service({"proxy-class": "later"}, labels={"proxy-class": "later"}), LABEL),
        (ingress(labels={"proxy-class": "later"}), LABEL),
    ],
)
def test_each_kind_names_a_class(obj, path):
    assert judge.admit(obj) == [
        f'warn [tailscale.class-reference] {path}: ProxyClass "later" does not exist, {FROZEN}; '
        "create it, or correct the name"
    ]
    assert judge.admit(obj, cluster=[stored_class("later")]) == judge.admit(obj, complete=False) == []


@pytest.mark.parametrize(
    ("name", "state", "remedy", "said_of_files"),
    [
        ("invalid", "is not Ready", "fix what its ProxyClassReady condition reports", True),
        ("edited", "is not Ready for its current generation", "wait for its ProxyClassReady condition", True),
        ("new", "is not Ready yet", "wait for its ProxyClassReady condition", False),
    ],
)
def test_a_class_that_is_not_ready_blocks_its_users(name, state, remedy, said_of_files):
    obj = connector(proxyClass=name)
    text = f'[tailscale.class-reference] spec.proxyClass: ProxyClass "{name}" {state}, {FROZEN}; {remedy}'
    assert judge.assess(obj, cluster=CLUSTER) == [f"unready {text}"]
    assert judge.admit(obj, cluster=CLUSTER, complete=False) == ([f"warn {text}"] if said_of_files else [])


@pytest.mark.parametrize(
    ("obj", "reason"),
    [
        (
            service({"proxy-class": "later"}, labels={"proxy-class": "plain"}),
            'the label of the same name says "plain"; remove one of the two',
        ),
        (
            ingress({"proxy-class": "later"}, labels={"proxy-class": ""}),
            'the label of the same name says ""; remove one of the two',
        ),
        (
            ingress({"proxy-class": "later", "proxy-group": "shared"}),
            'the proxies belong to ProxyGroup "shared"; set that group\'s spec.proxyClass',
        ),
        (
            connector() | {"metadata": {"name": "router", "annotations": {"tailscale.com/proxy-class": "later"}}},
            "a Connector reads only spec.proxyClass; name the class there",
        ),
    ],
)
def test_an_ignored_reference_is_reported_and_not_looked_up(obj, reason):
    cluster = [*CLUSTER, proxy_group("ingress") | {"metadata": {"name": "shared"}}]
    assert judge.admit(obj, cluster=cluster) == [f'{EFFECT} {ANNOTATION}: "later" is ignored, because {reason}']


STAGING = "sets useLetsEncryptStagingEnvironment, and this proxy requests no certificates; use a class without it"
REFUSES = "so the operator refuses a ProxyGroup of type"


@pytest.mark.parametrize(
    ("obj", "faults"),
    [
        (
            connector(proxyClass="static"),
            ["sets staticEndpoints, which only a ProxyGroup uses; use a class without them"],
        ),
        (proxy_group("egress", proxyClass="static"), []),
        (connector(proxyClass="staging"), [STAGING]),
        (proxy_group("egress", proxyClass="staging"), [STAGING]),
        (proxy_group("ingress", proxyClass="staging"), []),
        (ingress({"proxy-class": "staging"}), []),
        (proxy_group("kube-apiserver", proxyClass="api"), []),
        (proxy_group("ingress", proxyClass="full"), []),
        (
            proxy_group("ingress", proxyClass="api"),
            [f'sets the image "tailscale/k8s-proxy", {REFUSES} "ingress"; use a class with a tailscale image'],
        ),
        (
            proxy_group("kube-apiserver", proxyClass="full"),
            [
                f'sets the image "a/tailscale", {REFUSES} "kube-apiserver"; use a class with a k8s-proxy image',
                f'sets tailscaleInitContainer, {REFUSES} "kube-apiserver"; use a class without it',
            ],
        ),
    ],
)
def test_settings_that_do_not_suit_the_proxy(obj, faults):
    name = obj["spec"].get("proxyClass")
    expected = [f'{EFFECT} spec.proxyClass: ProxyClass "{name}" {fault}' for fault in faults]
    assert judge.admit(obj, cluster=CLUSTER) == expected
