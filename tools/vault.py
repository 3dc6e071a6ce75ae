"""A real Vault in dev mode on loopback, with KV version 2 at `secret` and version 1 at `kv`."""

import os
import secrets
from pathlib import Path

import httpx

from tools.binaries import binary
from tools.controlplane import Object
from tools.processes import Process, free_port


class Vault(Process):
    def __init__(self, folder: Path) -> None:
        self.port, self.token = free_port(), secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(base_url=f"{self.url}/v1", headers={"X-Vault-Token": self.token}, trust_env=False)
        flags = ["-dev", "-dev-no-store-token", f"-dev-root-token-id={self.token}"]
        command = [binary("vault"), "server", *flags, f"-dev-listen-address=127.0.0.1:{self.port}"]
        super().__init__(command, folder / "vault.log", os.environ | {"CHECKPOINT_DISABLE": "1", "HOME": str(folder)})

    def prepare(self) -> None:
        self.wait_until(self._ready, "Vault was ready")
        self.write("sys/mounts/kv", type="kv", options={"version": "1"})

    def write(self, path: str, /, **body: object) -> Object:
        response = self.api.post(path, json=body).raise_for_status()
        return response.json() if response.content else {}

    def put(self, key: str, /, **data: object) -> None:
        self.write(f"secret/data/{key}", data=data)

    def get(self, key: str) -> Object | None:
        response = self.api.get(f"secret/data/{key}")
        return None if response.status_code == 404 else response.raise_for_status().json()["data"]["data"]

    def _ready(self) -> bool:
        try:
            return self.api.get("secret/config").is_success
        except httpx.TransportError:
            return False
