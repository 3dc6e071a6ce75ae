"""The labels, hashes and owners that upstream writes. Ours are the same, so either controller can take over."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime

from webhook.engine.model import DOMAIN, Key, Object, metadata_map

MANAGED = "reconcile.external-secrets.io/managed"
CREATED_BY = "reconcile.external-secrets.io/created-by"
DATA_HASH = "reconcile.external-secrets.io/data-hash"
# The operator has no such annotation. It lists the ExternalSecrets whose merged keys are known to be in the Secret.
MERGED_BY = f"{DOMAIN}/merged-by"

_DECIMAL = [str(byte) for byte in range(256)]


def digest(text: str) -> str:
    """Upstream hashes a value as Go's `%+v` prints it."""
    return hashlib.sha3_224(text.encode()).hexdigest()


def data_hash(data: Mapping[str, bytes]) -> str:
    return digest(_go_map({key: f"[{' '.join([_DECIMAL[byte] for byte in value])}]" for key, value in data.items()}))


def creator(external_secret: Object) -> str:
    return digest("/".join(Key.of(external_secret)))


def version(obj: Object) -> str:
    """Changes with the spec, and with any label or annotation."""
    annotations, labels = (_go_map(metadata_map(obj, field)) for field in ("annotations", "labels"))
    return f"{obj['metadata']['generation']}-{digest(f'{{annotations:{annotations} labels:{labels}}}')}"


def field_manager(name: str) -> str:
    prefix = "externalsecrets.external-secrets.io/"
    return prefix + (name if len(prefix + name) <= 63 else f"sha3/{digest(name)}")


def written_by(obj: Object, manager: str, *path: str) -> set[str]:
    """The keys of the map at `path` that the object's managed fields credit to this manager."""
    keys = set()
    for entry in obj["metadata"].get("managedFields", ()):
        fields = entry.get("fieldsV1", {}) if entry.get("manager") == manager else {}
        for step in path:
            fields = fields.get(f"f:{step}", {})
        keys |= {key.removeprefix("f:") for key in fields if key != "."}
    return keys


def controller_of(obj: Object) -> Object | None:
    return next((each for each in obj["metadata"].get("ownerReferences", ()) if each.get("controller")), None)


def controls(owner: Object, obj: Object) -> bool:
    """Whether `owner` is the object's controller.

    Like the operator, it compares names and not uids, so that an owner which is restored from a backup finds its
    objects.
    """
    controller = controller_of(obj) or {}
    return _identity(controller, controller.get("name")) == _identity(owner, owner["metadata"]["name"])


def reference_to(owner: Object) -> Object:
    named = {field: owner["metadata"][field] for field in ("name", "uid")}
    return {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        **named,
        "controller": True,
        "blockOwnerDeletion": True,
    }


def is_orphaning(owner: Object) -> bool:
    """Whether it was deleted with `--cascade=orphan`."""
    return "orphan" in finalizers(owner)


def finalizers(obj: Object) -> list[str]:
    return list(obj["metadata"].get("finalizers", ()))


def is_deleted(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def seconds_deleted(obj: Object) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(obj["metadata"]["deletionTimestamp"])).total_seconds()


def _identity(typed: Object, name: object) -> tuple[object, ...]:
    return typed.get("apiVersion", "").partition("/")[0], typed.get("kind"), name


def _go_map(entries: Mapping[str, str]) -> str:
    return f"map[{' '.join(f'{key}:{entries[key]}' for key in sorted(entries))}]"
