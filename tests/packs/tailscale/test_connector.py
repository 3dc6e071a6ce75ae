import pytest

from tests.packs.tailscale.objects import connector, judge

ROUTER = {"advertiseRoutes": ["10.0.0.0/8"]}
ROUTES = "deny [tailscale.connector-routes] spec.subnetRouter.advertiseRoutes"
VIA = "; use the route that `tailscale debug via SITE_ID IPV4_PREFIX` prints"
NO_PREFIX = 'is not an IP prefix; write an address and a length, such as "10.40.0.0/14"'
HALF = "is half a default route, which Tailscale refuses without"


def routing(*routes):
    return connector(subnetRouter={"advertiseRoutes": list(routes)})


@pytest.mark.parametrize(
    "obj",
    [
        connector(subnetRouter=ROUTER, hostname="ab", replicas=1, tags=["tag:K8s-1"]),
        connector(exitNode=False, appConnector={}),
        connector("r" * 63, hostname="h" * 63),
        connector("r" * 53, replicas=0),
        connector(hostnamePrefix="p" * 61, replicas=10),
        routing("0.0.0.0/0", "::/0", "10.0.0.1/32", "10.0.0.1/32", "FD00::/8", "fd7a:115c:a1e0::/48"),
        routing("fd7a:115c:a1e0:b1a:0:ffff::/96", "fd7a:115c:a1e0:b1a:0:7:10.1.1.0/120"),
    ],
)
def test_valid_connectors(obj):
    assert judge.admit(obj) == []


@pytest.mark.parametrize(
    ("spec", "fault"),
    [
        ({"exitNode": False}, ": the Connector has no role; set subnetRouter, appConnector or exitNode: true"),
        (
            {"appConnector": {}},
            ".exitNode: an app connector cannot also have exitNode; give that role a Connector of its own",
        ),
        (
            {"appConnector": {}, "exitNode": False, "subnetRouter": ROUTER},
            ".subnetRouter: an app connector cannot also have subnetRouter; give that role a Connector of its own",
        ),
        (
            {"hostname": "ab", "hostnamePrefix": "p"},
            '.hostnamePrefix: "p" cannot be combined with a hostname; remove one of the two',
        ),
        (
            {"hostname": "ab", "replicas": 2},
            '.hostname: 2 replicas cannot share the hostname "ab"; use hostnamePrefix instead',
        ),
        ({"replicas": -1}, ".replicas: -1 is negative; use 0 or more"),
        ({"tags": ["prod"]}, '.tags[0]: "prod" is not a Tailscale tag; write "tag:prod"'),
    ],
)
def test_contradictions(spec, fault):
    assert judge.admit(connector(**spec)) == [f"deny [tailscale.connector] spec{fault}"]


@pytest.mark.parametrize(
    ("route", "fault"),
    [
        ("10.0.0.1/24", '"10.0.0.1/24" has bits set beyond its length; write "10.0.0.0/24"'),
        ("fd00::1/64", '"fd00::1/64" has bits set beyond its length; write "fd00::/64"'),
        ("010.0.0.0/8", '"010.0.0.0/8" is not an IP prefix; write "10.0.0.0/8"'),
        ("10.0.0.0/08", '"10.0.0.0/08" is not an IP prefix; write "10.0.0.0/8"'),
        ("10.0.0.1", '"10.0.0.1" is not an IP prefix; write "10.0.0.1/32"'),
        ("fd00::1", '"fd00::1" is not an IP prefix; write "fd00::1/128"'),
        *((route, f'"{route}" {NO_PREFIX}') for route in ("", "10.0.0.0/33", "10.0.0.0/255.0.0.0", "fe80::%eth0/64")),
        ("0.0.0.0/0", f'"0.0.0.0/0" {HALF} "::/0"; remove it and set spec.exitNode: true'),
        ("0::/0", f'"0::/0" {HALF} "0.0.0.0/0"; remove it and set spec.exitNode: true'),
        ("fd7a:115c:a1e0:b1a::/95", f'the 4via6 route "fd7a:115c:a1e0:b1a::/95" is shorter than /96{VIA}'),
        (
            "fd7a:115c:a1e0:b1a:1::/96",
            f'the 4via6 route "fd7a:115c:a1e0:b1a:1::/96" has site ID 65536, above 65535{VIA}',
        ),
    ],
)
def test_routes(route, fault):
    assert judge.admit(routing("10.0.0.0/8", route)) == [f"{ROUTES}[1]: {fault}"]


def test_a_list_of_routes_is_not_empty():
    assert judge.admit(routing()) == [f"{ROUTES}: the subnet router has no route; list one, or remove subnetRouter"]
    assert judge.admit(connector(exitNode=False, appConnector={"routes": []})) == [
        "deny [tailscale.connector-routes] spec.appConnector.routes: the list is empty; "
        "list a route, or remove the field"
    ]


def test_an_app_connectors_routes_are_checked():
    assert judge.admit(connector(exitNode=False, appConnector={"routes": ["::/0"]})) == [
        f'deny [tailscale.connector-routes] spec.appConnector.routes[0]: "::/0" {HALF} "0.0.0.0/0"; '
        "remove it and set spec.exitNode: true on another Connector"
    ]


def test_an_update_is_denied_only_for_the_route_it_adds():
    assert judge.admit(routing("10.1.0.1/16", "10.0.0.1/24"), old=routing("10.0.0.1/24")) == [
        f'{ROUTES}[0]: "10.1.0.1/16" has bits set beyond its length; write "10.1.0.0/16"'
    ]


@pytest.mark.timeout(60)
def test_the_last_of_very_many_routes_is_reached():
    routes = [f"10.{n >> 16}.{n >> 8 & 255}.{n & 255}/32" for n in range(100_000)]
    assert judge.admit(routing(*routes, "x")) == [f'{ROUTES}[100000]: "x" {NO_PREFIX}']


@pytest.mark.parametrize(
    ("obj", "fault"),
    [
        (
            connector("r" * 64),
            f'metadata.name: "{"r" * 64}" has 64 characters, too many for a label on the proxy; shorten it to 63',
        ),
        (
            connector("eu.west"),
            'metadata.name: "eu.west" has a dot, which the name of the proxy\'s Service cannot have; write "eu-west"',
        ),
        (
            connector(hostname="Web"),
            'spec.hostname: "Web" is not a hostname; '
            'use 2 to 63 lower-case letters, digits and "-", with no "-" at either end',
        ),
        (
            connector(hostnamePrefix="-p"),
            'spec.hostnamePrefix: "-p" cannot start a hostname; '
            'use lower-case letters, digits and "-", with no "-" first',
        ),
        (
            connector(hostnamePrefix="p" * 62),
            f'spec.hostnamePrefix: the hostname "{"p" * 62}-0" would have 64 characters; shorten the prefix to 61',
        ),
        (
            connector(hostnamePrefix="p" * 61, replicas=11),
            f'spec.hostnamePrefix: the hostname "{"p" * 61}-10" would have 64 characters; shorten the prefix to 60',
        ),
    ],
)
def test_names(obj, fault):
    assert judge.admit(obj) == [f"deny [tailscale.connector-name] {fault}"]


def test_awkward_default_hostnames_neither_deny_nor_block_readiness():
    assert judge.assess(connector("r" * 54, replicas=2)) == [
        "remark [tailscale.connector] spec.replicas: all 2 replicas will ask for the same hostname; "
        "set hostnamePrefix to number them",
        f'remark [tailscale.connector-name] spec.hostname: the default hostname "{"r" * 54}-connector" is longer than '
        "63 characters; set a shorter one",
    ]


def test_only_edited_tags_warn():
    tagged = connector(tags=["tag:a", "tag:b"])
    assert judge.admit(tagged) == judge.assess(tagged) == []
    assert judge.admit(connector(tags=["tag:b", "tag:a"]), old=tagged) == []
    assert judge.admit(connector(), old=tagged) == [
        'warn [tailscale.connector-tags] spec.tags: devices that already joined keep "tag:a,tag:b" and do not get '
        "the default tags; retag them in the admin console, or recreate the Connector"
    ]


def test_a_dot_is_harmless_beyond_the_part_of_the_name_that_the_service_gets():
    assert judge.admit(connector("r" * 43 + ".eu")) == []
    assert len(judge.admit(connector("r" * 42 + ".eu"))) == 1
