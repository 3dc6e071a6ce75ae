from webhook.isolation.allowance import Allowance
from webhook.isolation.limits import ALWAYS_KEPT_BYTES

MIB, SIZE = 1 << 20, 16 * 1024


def fill(allowance, namespaces):
    return [key for number in range(10_000) if allowance.grants(key := (f"ns-{number % namespaces}", number), SIZE)]


def test_one_namespace_gets_half_and_leaves_room_for_the_others():
    allowance = Allowance(16 * MIB)
    assert len(fill(allowance, 1)) * SIZE == 8 * MIB
    assert allowance.grants(("quiet", 0), SIZE)


def test_many_namespaces_do_not_pass_the_limit_and_what_is_small_is_still_kept():
    allowance = Allowance(16 * MIB)
    assert len(fill(allowance, 5000)) * SIZE == 16 * MIB
    assert not allowance.grants(("quiet", 0), SIZE) and allowance.grants(("quiet", 0), ALWAYS_KEPT_BYTES)


def test_a_new_version_takes_the_place_of_the_old_and_a_release_makes_room():
    allowance = Allowance(16 * MIB)
    first, *_ = fill(allowance, 1)
    assert allowance.grants(first, SIZE) and not allowance.grants(("ns-0", "new"), SIZE)
    allowance.release(first)
    assert allowance.grants(("ns-0", "new"), SIZE)
