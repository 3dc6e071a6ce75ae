from tests.packs.tailscale.objects import connector, ingress, judge, node_ports, proxy_group, service, stored_class

MAPS = {"labels": {"a": "b"}, "annotations": {"a": "b"}}
CONTAINER = {"image": "a/tailscale", "debug": {"enable": True}, "env": [{"name": "TS_HOSTNAME", "value": "a"}]}
SPEC = {
    "statefulSet": MAPS | {"pod": MAPS | {"tailscaleContainer": CONTAINER, "tailscaleInitContainer": CONTAINER}},
    "metrics": {"enable": True, "serviceMonitor": {"enable": True, "labels": {"a": "b"}}},
    "staticEndpoints": node_ports((80, 90), (85,)),
    "useLetsEncryptStagingEnvironment": True,
}
ANNOTATIONS = {
    "tags": "tag:a",
    "hostname": "web",
    "tailnet-ip": "100.64.0.1",
    "tailnet-fqdn": "a.b.ts.net",
    "proxy-class": "other",
    "proxy-group": "",
}


def test_no_wrong_type_crashes_a_rule():
    examples = [
        stored_class("edge", day=2, **SPEC),
        connector(
            subnetRouter={"advertiseRoutes": ["10.0.0.0/8"]},
            appConnector={"routes": ["::/0"]},
            hostname="ab",
            hostnamePrefix="p",
            replicas=2,
            tags=["tag:a"],
            proxyClass="rich",
        ),
        proxy_group("kube-apiserver", proxyClass="rich"),
        service(ANNOTATIONS, labels={"proxy-class": "rich"}, type="LoadBalancer", loadBalancerClass="a", clusterIP=""),
        ingress(ANNOTATIONS, labels={"proxy-class": "rich"}, tls=[{"hosts": ["web"]}]),
        service({"proxy-group": "group", "tailnet-ip": "100.64.0.1", "tag": "a"}, type="ExternalName", ports=[{}]),
        ingress({"proxy-group": "group"}, tls=[{"hosts": ["web"]}], rules=[{"host": "web.a", "http": {}}]),
    ]
    cluster = [stored_class("rich", **SPEC), proxy_group("egress"), ingress({"proxy-group": "group"}, tls=[{}])]
    assert judge.crashes(examples, cluster) == []


def test_upstreams_samples_are_admitted(upstream):
    assert judge.samples(upstream / "tailscale" / "samples") == {}
