from datetime import UTC, datetime, timedelta

from webhook.controller.certificates import pki
from webhook.controller.certificates.rotation import Policy, State, advance

DAY = timedelta(days=1)
POLICY = Policy(["gatehouse.gatehouse-system.svc"], 730 * DAY, 90 * DAY)
START = datetime(2030, 1, 1, tzinfo=UTC)
FIRST = advance(State({}), POLICY, START, registered=False)


def leaf(state):
    return pki.from_pem(state.data["tls.crt"])[0]


def trusts(bundle_of, served, now):
    cas = [ca for ca in pki.from_pem(bundle_of.data["ca.crt"]) if ca.not_valid_after_utc > now]
    return leaf(served).not_valid_after_utc > now and any(pki.is_issued_by(leaf(served), ca) for ca in cas)


def test_a_sound_secret_is_left_as_it_is():
    assert advance(FIRST, POLICY, START + 44 * DAY, registered=True) == FIRST


def test_over_ten_years_a_bundle_or_a_replica_may_always_lag_a_step():
    states, issuers = [FIRST] * 10, set()
    for step in range(1, 730):
        now = START + 5 * step * DAY
        states.append(state := advance(states[-1], POLICY, now, registered=True))
        assert trusts(states[-2], state, now), "the API server has not seen the new bundle yet"
        assert trusts(state, states[-8], now), "a replica has been paused for a month"
        assert len(pki.from_pem(state.data["ca.crt"])) <= 2
        issuers.add(leaf(state).issuer)
    assert len(issuers) >= 9


def test_the_successor_signs_nothing_until_it_has_been_registered_for_a_while():
    now = START + 366 * DAY
    state = advance(FIRST, POLICY, now, registered=True)
    for minutes, registered in [(60, False), (61, True), (65, True), (67, False), (68, True), (72, True)]:
        state = advance(state, POLICY, now + timedelta(minutes=minutes), registered=registered)
        assert leaf(state).issuer == leaf(FIRST).issuer
    assert leaf(advance(state, POLICY, now + timedelta(minutes=73), registered=True)).issuer != leaf(FIRST).issuer


def test_an_expired_ca_is_replaced_at_once():
    now = START + 800 * DAY
    state = advance(FIRST, POLICY, now, registered=True)
    assert trusts(state, state, now) and len(pki.from_pem(state.data["ca.crt"])) == 1


def test_a_damaged_certificate_is_issued_again_by_the_same_ca():
    state = advance(FIRST._replace(data={**FIRST.data, "tls.key": b"junk"}), POLICY, START, registered=True)
    assert leaf(state) != leaf(FIRST) and trusts(FIRST, state, START)


def test_a_secret_without_its_ca_key_keeps_serving_while_a_new_ca_is_introduced():
    keyless = State({name: value for name, value in FIRST.data.items() if name != "ca.key"})
    state = advance(keyless, POLICY, START, registered=True)
    assert leaf(state) == leaf(FIRST) and len(pki.from_pem(state.data["ca.crt"])) == 2
