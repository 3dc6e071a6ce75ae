"""Finds the Kubernetes objects in a document."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from webhook.engine.model import Object, Path, type_of
from webhook.loader.documents import Document, ReadError
from webhook.loader.limits import TOO_DEEP
from webhook.syntax.nesting import nests_too_deeply

KUSTOMIZE_GROUP = "kustomize.config.k8s.io"


class Manifest(NamedTuple):
    """An object and where it is written. `path` leads to it inside a List."""

    object: Object
    document: Document
    path: Path = ()

    @property
    def file(self) -> str:
        return self.document.file

    def line_of(self, path: Path = ()) -> int:
        return self.document.line_of(self.path + path)

    def place(self, path: Path = ()) -> str:
        return f"{self.file}:{self.line_of(path)}"

    def content(self) -> bytes:
        """For comparing objects, since to `==` 1 and true are the same."""
        return msgspec.json.encode(self.object, order="deterministic")


def is_meant_as_manifest(value: object) -> bool:
    """True also for a manifest that lacks a part. A Chart.yaml or a values file has too few of them."""
    if isinstance(value, list):
        return any(isinstance(item, dict) and {"apiVersion", "kind", "metadata"} <= item.keys() for item in value)
    if not isinstance(value, dict) or type_of(value)[0] == KUSTOMIZE_GROUP:
        return False
    return ("apiVersion" in value or "kind" in value) and (
        "metadata" in value or "items" in value or {"apiVersion", "kind", "spec"} <= value.keys()
    )


def manifests_in(document: Document) -> Iterator[Manifest | ReadError]:
    if isinstance(document.value, dict) and "items" in document.value:
        # An item's depth counts from the item, as it will in the request that creates it.
        too_deep = nests_too_deeply({key: each for key, each in document.value.items() if key != "items"})
        items = document.value["items"]
        too_deep = too_deep or any(map(nests_too_deeply, items if isinstance(items, list) else [items]))
    else:
        too_deep = nests_too_deeply(document.value)
    if too_deep:
        yield ReadError(document.file, document.line_of(), TOO_DEEP)
    else:
        yield from _flatten(document.value, document, ())


def _flatten(value: object, document: Document, path: Path) -> Iterator[Manifest | ReadError]:
    if not isinstance(value, dict):
        remedy = "put objects under `items` of a List" if isinstance(value, list) else "expected a map"
        yield ReadError(document.file, document.line_of(path), f"this is no Kubernetes object; {remedy}")
    elif fault := _type_fault(value):
        yield ReadError(document.file, document.line_of(path), fault)
    elif "items" not in value:
        yield Manifest(value, document, path)
    elif not isinstance(items := value["items"], list | None):
        yield ReadError(document.file, document.line_of((*path, "items")), "the items of a List must be a list")
    else:
        for index, item in enumerate(items or ()):
            # In the API server's own lists, such as a NamespaceList, the items do not repeat their type.
            if isinstance(item, dict) and "kind" not in item and "apiVersion" not in item:
                item = {"apiVersion": value["apiVersion"], "kind": value["kind"].removesuffix("List"), **item}
            yield from _flatten(item, document, (*path, "items", index))


def _type_fault(obj: Object) -> str | None:
    if missing := [field for field in ("apiVersion", "kind") if not (obj.get(field) and isinstance(obj[field], str))]:
        return f"this is no Kubernetes object: it needs {' and '.join(missing)}, as text"
    if type_of(obj)[0] == KUSTOMIZE_GROUP:
        return "this is a kustomization; check what `kustomize build` makes of it"
    return None
