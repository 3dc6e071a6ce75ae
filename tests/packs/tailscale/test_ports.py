import pytest

from tests.packs.tailscale.objects import judge, node_ports, proxy_class, stored_class
from tests.support.judge import Judge
from webhook.engine.settings import Settings
from webhook.packs.tailscale.proxy_classes import PROXY_CLASSES, is_ready
from webhook.packs.tailscale.rules import rule_set
from webhook.syntax.values import PortRange

PORTS = "spec.staticEndpoints.nodePort.ports"
DENY = f"deny [tailscale.proxy-class-ports] {PORTS}"


def asking(*ranges):
    return proxy_class(staticEndpoints=node_ports(*ranges))


def holding(name, *ranges, **state):
    return stored_class(name, staticEndpoints=node_ports(*ranges), **state)


def conflict(outcome, index, holder, ports):
    return (
        f'{outcome} [tailscale.proxy-class-port-conflict] {PORTS}[{index}]: ProxyClass "{holder}" holds {ports}, '
        "so this class cannot be Ready; choose other ports, or free them there"
    )


def test_ranges_may_touch():
    assert judge.admit(asking((65535,), (1, 0), (2, 2), (3, 65534))) == []


@pytest.mark.parametrize(
    ("ports", "fault"),
    [
        ((), ".port: no port is given; choose from 1 to 65535"),
        ((0,), ".port: 0 is not a port; choose from 1 to 65535"),
        ((-1, 5), ".port: -1 is not a port; choose from 1 to 65535"),
        ((65536,), ".port: 65536 is not a port; choose from 1 to 65535"),
        ((5, 65536), ".endPort: 65536 is not a port; choose from 1 to 65535"),
        ((5, -1), ".endPort: -1 is not a port; choose from 1 to 65535"),
        ((5, 4), ".endPort: the range ends at 4, before it starts at 5; swap port and endPort"),
        (("5",), '.port: must be an integer, not "5"; write it as an integer'),
    ],
)
def test_bounds(ports, fault):
    assert judge.admit(asking(ports)) == [f"{DENY}[0]{fault}"]


def test_overlaps_are_found_in_any_order():
    assert judge.admit(asking((90,), (10, 100), (20, 30), (101,))) == [
        f"{DENY}[2]: range 20-30 overlaps range 10-100 of this class; merge the two",
        f"{DENY}[0]: port 90 overlaps range 10-100 of this class; merge the two",
    ]


def test_the_clusters_range_applies_when_it_is_known():
    strict = Judge(rule_set(Settings(node_port_range=PortRange("30000-32767"))))
    assert strict.admit(asking((30000, 32767))) == []
    assert strict.admit(asking((29999,), (32000, 32768))) == [
        f"{DENY}[0]: port 29999 is not inside the cluster's NodePort range; choose from 30000 to 32767",
        f"{DENY}[1]: range 32000-32768 is not inside the cluster's NodePort range; choose from 30000 to 32767",
    ]


def test_every_ready_holder_is_named():
    cluster = [holding("a", (100, 200)), holding("b", (1000,)), holding("beside", (201, 202))]
    assert judge.admit(asking((203, 5000), (200,), (50, 100)), cluster=cluster) == [
        conflict("warn", 2, "a", "port 100"),
        conflict("warn", 1, "a", "port 200"),
        conflict("warn", 0, "b", "port 1000"),
    ]


@pytest.mark.parametrize(
    "other",
    [holding("edge", (80,)), holding("a", (80,), ready="False"), holding("a", (80,), observed=0)],
    ids=["itself", "not ready", "stale"],
)
def test_only_another_ready_class_holds_ports(other):
    assert judge.admit(asking((80,)), cluster=[other]) == []


@pytest.mark.parametrize(("winner", "loser"), [(("z", 1), ("a", 2)), (("a", 1), ("z", 1))], ids=["age", "name"])
def test_of_two_ready_classes_exactly_one_gives_way(winner, loser):
    cluster = [holding(name, (80, 90), day=day) for name, day in (winner, loser)]
    assert judge.assess(cluster[0], cluster=cluster) == []
    assert judge.assess(cluster[1], cluster=cluster) == [conflict("unready", 0, winner[0], "range 80-90")]


def test_age_does_not_take_ports_from_a_ready_class():
    younger, waiting, older = holding("b", (80,), day=2), holding("a", (80,), ready="False"), holding("a", (70,))
    assert judge.assess(waiting, cluster=[waiting, younger]) == [conflict("unready", 0, "b", "port 80")]
    assert judge.admit(holding("a", (80,)), old=older, cluster=[older, younger]) == [
        conflict("warn", 0, "b", "port 80")
    ]


@pytest.mark.timeout(10)
def test_an_absurd_stored_range_holds_nothing():
    absurd = holding("a", (-(10**18), 10**18))
    assert not PROXY_CLASSES.index(PROXY_CLASSES.keep(absurd))
    assert judge.admit(asking((80,)), cluster=[absurd]) == []


@pytest.mark.timeout(60)
def test_long_lists_are_not_compared_pair_by_pair():
    odd, even = ([(port,) for port in range(start, 65535, 2)] for start in (1, 2))
    assert judge.admit(asking(*odd), cluster=[holding("a", *even)]) == []


def test_ready_means_true_for_this_generation():
    assert is_ready(stored_class("a"))
    others = [proxy_class(), stored_class("a", ready="Unknown"), stored_class("a", observed=2), {"status": 1}]
    assert not any(map(is_ready, others))
