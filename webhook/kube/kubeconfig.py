"""Picks the current context out of one or more kubeconfigs, as kubectl does.

The library's own merge takes `current-context` from the last file and not the first, looks for a user's certificate
beside the cluster's file, and quotes whole entries, with their tokens, in its errors.
"""

import os
from pathlib import Path
from typing import NamedTuple

import yaml

from webhook.engine.errors import InputError
from webhook.engine.model import Object
from webhook.isolation.files import read_bounded
from webhook.syntax.text import quote

_FILE_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class KubeContext(NamedTuple):
    """Paths in the cluster and the user are absolute, and fields that were empty are left out."""

    cluster: Object
    user: Object
    namespace: str

    def as_kubeconfig(self) -> Object:
        return {
            "current-context": "current",
            "contexts": [{"name": "current", "context": {"cluster": "current", "user": "current"}}],
            "clusters": [{"name": "current", "cluster": self.cluster}],
            "users": [{"name": "current", "user": self.user}],
        }


def current_context(paths: str) -> KubeContext:
    """`paths` is as in KUBECONFIG. The first file to define a name, or `current-context`, decides."""
    files = [file for path in paths.split(os.pathsep) if (file := Path(path).expanduser()).is_file()]
    if not files:
        raise InputError("it does not exist")
    configs = {file.absolute(): yaml.safe_load(read_bounded(file)) or {} for file in files}
    name = next(filter(None, (config.get("current-context") for config in configs.values())), None)
    if name is None:
        raise InputError("it has no current-context")
    context = _entry(configs, "context", name)
    user = _entry(configs, "user", context["user"]) if "user" in context else {}
    return KubeContext(
        _entry(configs, "cluster", context.get("cluster", "")), user, context.get("namespace", "default")
    )


def _entry(configs: dict[Path, Object], kind: str, name: str) -> Object:
    for file, config in configs.items():
        for named in config.get(f"{kind}s") or ():
            if named.get("name") == name:
                return _resolved(named.get(kind) or {}, file.parent)
    raise InputError(f"it has no {kind} {quote(name)}")


def _resolved(entry: Object, folder: Path) -> Object:
    entry = {field: value for field, value in entry.items() if value not in (None, "")}
    entry |= {field: str(folder / entry[field]) for field in _FILE_FIELDS if field in entry}
    for field in entry.keys() & _FILE_FIELDS:
        # The library reads these files with no limit, so one that is too large is refused first. A pipe reads once.
        if (file := Path(entry[field])).exists() and not file.is_fifo():
            read_bounded(file)
    # A command without a slash is looked up in the PATH.
    if os.sep in (command := entry.get("exec", {}).get("command", "")):
        entry["exec"] = entry["exec"] | {"command": str(folder / command)}
    return entry
