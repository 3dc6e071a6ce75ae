import signal
import socket
import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes

from tests.support.objects import resource
from tests.support.paths import ROOT
from tests.support.reviews import admit, review
from tools.processes import wait_for
from tools.replica import Replica
from webhook.controller.certificates import pki

FACTS = ("--facts", ROOT / "examples/cluster")
DAY = timedelta(days=1)


def served_serial(gatehouse):
    pem = ssl.get_server_certificate(("127.0.0.1", gatehouse.port), timeout=30)
    return x509.load_pem_x509_certificate(pem.encode()).serial_number


def test_a_new_pair_is_picked_up_and_a_broken_one_is_not(tmp_path):
    ca = pki.new_ca(datetime.now(UTC), DAY)
    pair = pki.issue(ca, ["127.0.0.1"], datetime.now(UTC), DAY)
    with Replica(tmp_path, *FACTS) as gatehouse:
        first = served_serial(gatehouse)
        assert (gatehouse.cert_dir / "tls.key").stat().st_mode & 0o077 == 0
        (gatehouse.cert_dir / "tls.crt").write_bytes(pair.certificate_pem)
        wait_for(lambda: "the old one stays" in gatehouse.log.read_text(), "the mismatch to be noticed")
        assert served_serial(gatehouse) == first
        (gatehouse.cert_dir / "tls.key").write_bytes(pair.key_pem)
        wait_for(lambda: served_serial(gatehouse) == pair.certificate.serial_number, "the new certificate")
        expiry = gatehouse.metric("gatehouse_certificate_expiry_timestamp_seconds")
        assert expiry == pair.certificate.not_valid_after_utc.timestamp()


def client_pair(folder, ca):
    key, now = pki.new_ca(datetime.now(UTC), DAY).key, datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=kube-apiserver")
    builder = x509.CertificateBuilder(ca.certificate.subject, name, key.public_key(), 1, now - DAY, now + DAY)
    pair = pki.Pair(builder.sign(ca.key, hashes.SHA256()), key)
    (folder / "client.pem").write_bytes(pair.certificate_pem + pair.key_pem)
    return folder / "client.pem"


def test_a_client_ca_lets_in_only_its_own_certificates(tmp_path):
    trusted, other = (pki.new_ca(datetime.now(UTC), DAY) for _ in range(2))
    (tmp_path / "clients.crt").write_bytes(trusted.certificate_pem)

    def call_as(ca):
        context = gatehouse.tls_context()
        if ca:
            context.load_cert_chain(client_pair(tmp_path, ca))
        return httpx.post(
            f"{gatehouse.url}/mutate", json=review(resource()), verify=context, trust_env=False, timeout=30
        )

    with Replica(tmp_path, *FACTS, "--client-ca-file", tmp_path / "clients.crt") as gatehouse:
        assert call_as(trusted).status_code == 200
        for ca in (None, other):
            with pytest.raises(httpx.TransportError):
                call_as(ca)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tls_1_2_is_the_oldest_version(tmp_path):
    def handshake(version):
        context = gatehouse.tls_context()
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = version
        with context.wrap_socket(
            socket.create_connection(("127.0.0.1", gatehouse.port)), server_hostname="localhost"
        ) as tls:
            return tls.version()

    with Replica(tmp_path, *FACTS) as gatehouse:
        assert handshake(ssl.TLSVersion.TLSv1_2) == "TLSv1.2"
        with pytest.raises(OSError):
            handshake(ssl.TLSVersion.TLSv1_1)


def test_sigterm_turns_unready_and_keeps_serving_before_it_exits_cleanly(tmp_path):
    with Replica(tmp_path, *FACTS, "--shutdown-delay=5s") as gatehouse, gatehouse.client() as client:
        gatehouse.popen.send_signal(signal.SIGTERM)
        wait_for(lambda: gatehouse.probe("/readyz").status_code == 503, "the replica to turn unready")
        wait_for(
            lambda: client.post("/mutate", json=review(resource())).headers.get("connection") == "close", "draining"
        )
        assert admit(client, resource()).allowed
        assert gatehouse.popen.wait(30) == 0
