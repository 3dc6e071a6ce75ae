"""An exec plugin's client certificates on the real API server, which checks their expiry at every request."""

import asyncio
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta

import pytest
import uvloop
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from tests.kube.stand_in import connected, exec_credential, exec_user, write_kubeconfig, write_plugin
from tests.support.tools import require_binary
from tools.controlplane import ControlPlane
from tools.replica import GATEHOUSE
from webhook.controller.certificates import pki
from webhook.engine.model import Resource
from webhook.engine.resources import NAMESPACE

REVIEWS = Resource("authentication.k8s.io", "v1", "SelfSubjectReview", "selfsubjectreviews")
CA = pki.new_ca(datetime.now(UTC), timedelta(days=1))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require_binary("kube-apiserver")
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "clients.crt").write_bytes(pki.to_pem([CA.certificate]))
    with ControlPlane(folder, f"--client-ca-file={folder / 'clients.crt'}") as control_plane:
        yield control_plane


def issue(folder, name, *, seconds, says_when=False):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    expires = now + timedelta(seconds=seconds)
    subject = x509.Name.from_rfc4514_string(f"CN={name},O=system:masters")
    builder = x509.CertificateBuilder(
        CA.certificate.subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(hours=1),
        expires,
    )
    pair = pki.Pair(key=key, certificate=builder.sign(CA.key, hashes.SHA256()))
    status = {"clientCertificateData": pki.to_pem([pair.certificate]).decode(), "clientKeyData": pair.key_pem.decode()}
    if says_when:
        status["expirationTimestamp"] = now.isoformat()
    (folder / "issued").write_text(exec_credential(**status))


def kubeconfig_with_plugin(cluster, folder, script):
    write_plugin(folder / "login", script)
    server = {"server": cluster.url, "certificate-authority": str(cluster.ca_file)}
    return write_kubeconfig(folder / "config", server, exec_user("./login"))


async def username(client):
    review = await client.create(REVIEWS, {"apiVersion": REVIEWS.api_version, "kind": REVIEWS.kind, "metadata": {}})
    return review["status"]["userInfo"]["username"]


def test_a_certificate_that_runs_out_is_replaced_and_no_call_fails(cluster, tmp_path):
    async def main():
        issue(tmp_path, "first", seconds=3)
        async with connected(kubeconfig_with_plugin(cluster, tmp_path, "cat issued")) as client, asyncio.timeout(60):
            issue(tmp_path, "second", seconds=3600)
            while (name := await username(client)) == "first":
                await asyncio.sleep(0.1)
            return name

    assert uvloop.run(main()) == "second"


def test_a_renewal_leaves_open_watches_alone_and_old_keys_are_deleted(cluster, tmp_path, monkeypatch):
    async def main():
        issue(tmp_path, "first", seconds=3600, says_when=True)
        async with connected(kubeconfig_with_plugin(cluster, tmp_path, "cat issued")) as client, asyncio.timeout(60):
            version = cluster.get("/api/v1/namespaces")["metadata"]["resourceVersion"]
            cluster.create_namespace("earlier")
            events = client.watch(NAMESPACE, "", {"resourceVersion": version}, seconds=60)
            await anext(events)
            issue(tmp_path, "second", seconds=3600)
            while await username(client) != "second":
                await asyncio.sleep(0.1)
            assert len(list(tmp_path.glob("gatehouse-*/*"))) == 1
            cluster.create_namespace("later")
            while (await anext(events))[1]["metadata"].get("name") != "later":
                pass
            await events.aclose()

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    uvloop.run(main())


def test_a_plugin_that_fails_stops_the_start_with_one_line(cluster, tmp_path):
    kubeconfig = kubeconfig_with_plugin(cluster, tmp_path, "echo 'your session has ended' >&2; exit 1")
    command = [*GATEHOUSE, "serve", f"--kubeconfig={kubeconfig}", "--bind-address=127.0.0.1", f"--cert-dir={tmp_path}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=100)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2 and line.endswith("failed with exit code 1: your session has ended")
