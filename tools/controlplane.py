"""A real etcd and kube-apiserver on loopback. There is no kubelet, so no pod ever runs."""

import json
import os
import secrets
import shutil
import signal
import ssl
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import httpx
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tools.binaries import binary
from tools.processes import Process, free_port, wait_for

Object = dict[str, Any]

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
# The API server dials a webhook's ClusterIP. In this range that is a loopback address which a local process can bind.
_SERVICE_RANGE = "127.77.0.0/16"


class ControlPlane:
    """Starts on entering a `with` block. `api` is an HTTP client with an administrator's token."""

    def __init__(self, folder: Path, *apiserver_flags: str) -> None:
        self.folder = folder
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.ca_file = folder / "pki" / "apiserver.crt"
        self.token = secrets.token_hex(16)
        self._flags = apiserver_flags
        self._etcd_url = f"http://127.0.0.1:{free_port()}"
        self._etcd_peer_url = f"http://127.0.0.1:{free_port()}"
        self._processes: dict[str, Process] = {}

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
        (self.folder / "accounts.key").write_bytes(key)
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        self.kubeconfig = self.write_kubeconfig("kubeconfig", self.token)
        try:
            self._start_etcd()
            self.start_apiserver()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes.values()):
            process.kill()

    def start_apiserver(self) -> None:
        apiserver = self._start(
            "kube-apiserver",
            f"--etcd-servers={self._etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            f"--service-cluster-ip-range={_SERVICE_RANGE}",
            f"--cert-dir={self.ca_file.parent}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            "--allow-privileged",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self.folder / 'accounts.key'}",
            f"--service-account-signing-key-file={self.folder / 'accounts.key'}",
            *self._flags,
        )
        apiserver.wait_until(self.ca_file.with_suffix(".key").exists, "the API server had a certificate")
        self.api = self.client(self.token)
        apiserver.wait_until(self._ready, "the API server was ready")

    def stop_apiserver(self) -> None:
        self._processes.pop("kube-apiserver").kill()

    def back_up(self) -> Path:
        """A copy of etcd's files at one moment, which etcd opens as it would after a crash."""
        etcd = self._processes["etcd"].popen
        etcd.send_signal(signal.SIGSTOP)
        try:
            return Path(shutil.copytree(self.folder / "etcd", self.folder / f"backup-{secrets.token_hex(4)}"))
        finally:
            etcd.send_signal(signal.SIGCONT)

    def restore(self, backup: Path) -> None:
        """The revision goes back too, as it does unless `etcdutl snapshot restore` is told to bump it."""
        self.stop_apiserver()
        self._processes.pop("etcd").kill()
        shutil.rmtree(self.folder / "etcd")
        backup.rename(self.folder / "etcd")
        self._start_etcd()
        self.start_apiserver()

    def start_garbage_collector(self) -> None:
        """Foreground deletion never ends without it."""
        self.start_controller("garbagecollector")

    def start_controller(self, name: str) -> None:
        flags = (f"--controllers={name}", "--leader-elect=false", "--secure-port=0")
        self._start("kube-controller-manager", f"--kubeconfig={self.kubeconfig}", *flags)

    def yield_to_others(self) -> None:
        """From now on it runs only when nothing else on its cores wants to."""
        for process in self._processes.values():
            for thread in Path(f"/proc/{process.popen.pid}/task").iterdir():
                os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))

    def client(self, token: str) -> httpx.Client:
        return httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=self.ca_file),
            timeout=60,
            trust_env=False,
        )

    def write_kubeconfig(self, name: str, token: str, *, url: str = "", namespace: str = "default") -> Path:
        path = self.folder / name
        cluster = {"server": url or self.url, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local", "namespace": namespace}}],
        }
        path.write_text(json.dumps(config))
        return path

    def kubectl(
        self, *arguments: object, stdin: str | Object = "", check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        text = stdin if isinstance(stdin, str) else json.dumps(stdin)
        return self.run("kubectl", f"--cache-dir={self.folder / 'cache'}", *arguments, stdin=text, check=check)

    def run(
        self, program: str, *arguments: object, stdin: str = "", check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        command = [str(part) for part in (binary(program), *arguments)]
        env = os.environ | {"KUBECONFIG": str(self.kubeconfig)}
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, env=env, timeout=200)
        if check and result.returncode:
            raise RuntimeError(f"{program} {' '.join(command[1:])} failed:\n{result.stderr}")
        return result

    def get(self, path: str) -> Object | None:
        response = self.api.get(path)
        return None if response.status_code == 404 else checked(response)

    def create(self, path: str, obj: Object) -> Object:
        return checked(self.api.post(path, json=obj))

    def patch(self, path: str, patch: Object) -> Object:
        return checked(self.api.patch(path, json=patch, headers={"Content-Type": "application/merge-patch+json"}))

    def delete(self, path: str) -> None:
        checked(self.api.delete(path))

    def create_namespace(self, name: str, annotations: dict[str, str] | None = None) -> Object:
        return self.create("/api/v1/namespaces", {"metadata": {"name": name, "annotations": annotations}})

    def install_crds(self, files: Iterable[Path]) -> None:
        crds = [crd for file in files for crd in yaml.load_all(file.read_bytes(), yaml.CSafeLoader) if crd]
        names = [self.create(CRDS, crd)["metadata"]["name"] for crd in crds]
        for name in names:
            self._wait_until_established(name)

    def _wait_until_established(self, name: str) -> None:
        def established() -> bool:
            conditions = checked(self.api.get(f"{CRDS}/{name}"))["status"].get("conditions") or []
            return any(each["type"] == "Established" and each["status"] == "True" for each in conditions)

        wait_for(established, f"the CRD {name}", timeout=200)

    def _start_etcd(self) -> None:
        self._start(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={self._etcd_url}",
            f"--advertise-client-urls={self._etcd_url}",
            f"--listen-peer-urls={self._etcd_peer_url}",
            f"--initial-advertise-peer-urls={self._etcd_peer_url}",
            f"--initial-cluster=default={self._etcd_peer_url}",
            "--unsafe-no-fsync",
        )

    def _start(self, program: str, *flags: str) -> Process:
        self._processes[program] = Process([binary(program), *flags], self.folder / f"{program}.log")
        return self._processes[program]

    def _ready(self) -> bool:
        try:
            return all(self.api.get(path).is_success for path in ("/readyz", "/api/v1/namespaces/default"))
        except httpx.TransportError:
            return False


def checked(response: httpx.Response) -> Object:
    if not response.is_success:
        raise RuntimeError(f"{response.request.method} {response.url.path}: {response.status_code} {response.text}")
    obj: Object = response.json()
    return obj
