"""Decides the next content of the self-managed Secret.

The Secret and the `caBundle` cannot change together, so a CA is replaced in three steps:

1. Halfway through the CA's life a successor is added to the bundle.
2. Once every API server has had time to trust both, the successor signs a new certificate.
3. Once the last certificate of the old CA has expired, that CA leaves the bundle. A slow replica is safe until then.

All state is in the Secret, so any replica can take any step.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from cryptography.x509 import Certificate

from webhook.controller.certificates import pki

BUNDLE, CA_KEY, NEXT_CA_KEY, CERTIFICATE, KEY = "ca.crt", "ca.key", "next-ca.key", "tls.crt", "tls.key"


class Policy(NamedTuple):
    hosts: Sequence[str]
    ca_lifetime: timedelta
    certificate_lifetime: timedelta

    @property
    def settling_time(self) -> timedelta:
        """How long a new bundle must have been registered before anything relies on it."""
        return min(timedelta(minutes=5), self.ca_lifetime / 12)


class State(NamedTuple):
    data: Mapping[str, bytes]
    # When the current step began: when the successor was first seen registered or, if there is none, when the CA
    # last changed.
    since: datetime | None = None


def advance(state: State, policy: Policy, now: datetime, *, registered: bool) -> State:
    """`registered` says that the webhook configurations hold the bundle of `state`."""
    data, since = state
    bundle = [ca for ca in pki.from_pem(data.get(BUNDLE, b"")) if ca.not_valid_after_utc > now]
    ca, successor = (pki.pair_for(data.get(key, b""), bundle) for key in (CA_KEY, NEXT_CA_KEY))
    leaf = _working_leaf(data, bundle, policy, now)

    if successor is None and (ca is None or ca.remaining(now) < policy.ca_lifetime / 2):
        successor, since, registered = pki.new_ca(now, policy.ca_lifetime), None, False
        bundle.append(successor.certificate)
    if successor is not None:
        since = (since or now) if registered else None
        # If neither a CA nor a certificate works, waiting would protect nothing, so the successor starts at once.
        if (since and now - since >= policy.settling_time) or (ca is None and leaf is None):
            ca, successor, since = successor, None, now
    elif ca is not None and (since is None or now - since > policy.certificate_lifetime):
        bundle = [ca.certificate]

    advanced = {BUNDLE: pki.to_pem(bundle), CERTIFICATE: data.get(CERTIFICATE, b""), KEY: data.get(KEY, b"")}
    if ca is not None:
        advanced[CA_KEY] = ca.key_pem
        fresh = leaf is not None and leaf.remaining(now) > policy.certificate_lifetime / 2
        if leaf is None or not fresh or not pki.is_issued_by(leaf.certificate, ca.certificate):
            leaf = pki.issue(ca, policy.hosts, now, policy.certificate_lifetime)
            advanced |= {CERTIFICATE: leaf.certificate_pem, KEY: leaf.key_pem}
    if successor is not None:
        advanced[NEXT_CA_KEY] = successor.key_pem
    return State(advanced, since)


def _working_leaf(
    data: Mapping[str, bytes], bundle: list[Certificate], policy: Policy, now: datetime
) -> pki.Pair | None:
    leaf = pki.pair_for(data.get(KEY, b""), pki.from_pem(data.get(CERTIFICATE, b"")))
    if leaf is None or leaf.remaining(now) <= timedelta(0) or not pki.covers(leaf.certificate, policy.hosts):
        return None
    return leaf if any(pki.is_issued_by(leaf.certificate, ca) for ca in bundle) else None
