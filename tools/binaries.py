"""Finds etcd, kube-apiserver and their companions, installing them from conda-forge on first use."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_PREFIX = ROOT / ".tools" / "env"
_PACKAGES = ("kubernetes-server=1.34", "kubernetes-client=1.34", "etcd", "kubernetes-helm")


class Unavailable(Exception):
    pass


def binary(name: str) -> Path:
    assets = os.environ.get("KUBEBUILDER_ASSETS")
    if assets and (found := shutil.which(name, path=assets) or shutil.which(name)):
        return Path(found)
    _install(name)
    return _PREFIX / "bin" / name


def _install(wanted: str) -> None:
    marker = _PREFIX / "installed.txt"
    _PREFIX.parent.mkdir(exist_ok=True)
    # Parallel test workers all arrive here at once.
    with (_PREFIX.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if marker.exists() and marker.read_text() == " ".join(_PACKAGES):
            return
        installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if installer is None:
            raise Unavailable(
                f"{wanted} is missing: install micromamba, mamba or conda, or set KUBEBUILDER_ASSETS to a folder "
                "with etcd, kube-apiserver, kube-controller-manager, kubectl and helm"
            )
        print(f"Installing {', '.join(_PACKAGES)} into {_PREFIX}", file=sys.stderr)
        shutil.rmtree(_PREFIX, ignore_errors=True)
        command = [installer, "create", "-y", "-q", "-p", str(_PREFIX), "--override-channels", "-c", "conda-forge"]
        subprocess.run([*command, *_PACKAGES], check=True, stdout=subprocess.DEVNULL)
        marker.write_text(" ".join(_PACKAGES))


if __name__ == "__main__":
    try:
        binary("kube-apiserver")
    except Unavailable as unavailable:
        print(unavailable, file=sys.stderr)
