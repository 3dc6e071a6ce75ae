"""Objects that stand for what a kustomization would make if it could be built, so that their links can be followed."""

import os
from collections.abc import Iterator
from pathlib import Path as FilePath
from typing import NamedTuple

from webhook.engine.model import Object, Path, Ref
from webhook.engine.resources import INFLATED_CHART
from webhook.repo.documents import Document
from webhook.repo.files import documents_of
from webhook.repo.inventory import Entry
from webhook.repo.kustomizations import GENERATORS, NAMES, Kustomization, Kustomizations, folded
from webhook.repo.manifests import Manifest
from webhook.repo.reader import Tree
from webhook.syntax.nesting import nests_too_deeply


class _ValuesFile(NamedTuple):
    """The chart is in the kustomization `file`, and its `values` are a whole other file."""

    file: str
    values: Document

    def locate(self, path: Path) -> tuple[str, int]:
        return self.values.file, self.values.line_of(path[1:])


def generated(tree: Tree) -> Iterator[Entry]:
    """For files that are not built. Keys from an `envs` file, or on top of a base's, are left unknown."""
    for kustomization in tree.kustomizations:
        for written, at in kustomization.entries(*GENERATORS):
            generator, kind = folded(written), GENERATORS[str(at[0])]
            sources = (each for field in ("literals", "files") for each in _texts(generator.get(field)))
            keys = [each.partition("=")[0] if "=" in each else os.path.basename(each) for each in sources]
            is_known = generator.keys().isdisjoint({"env", "envs", "behavior"})
            if isinstance(name := generator.get("name"), str):
                obj = _object("v1", kind, name, data=dict.fromkeys(keys if is_known else ()))
                manifest = Manifest(obj, kustomization.document, kustomization.as_written(at))
                yield Entry(tree.labelled(manifest), Ref("", kind, "", name), tree, placed=False)


def charts(tree: Tree, entries: list[Entry]) -> Iterator[Entry]:
    """Each item of `helmCharts` that is not rendered, once for each of its sources of values."""
    lines = {(each.file, each.line) for each in tree.unrendered if os.path.basename(each.file) in NAMES}
    found = (Kustomizations().read(os.path.dirname(file) or ".") for file in sorted({file for file, _ in lines}))
    # A kustomization further out may set another namespace, which then shows in the objects beside the chart.
    namespaces = {each.ref.namespace for each in entries if each.ref.namespace} if lines else set()
    namespace = namespaces.pop() if len(namespaces) == 1 else ""
    for kustomization in (each for each in (*found, *tree.kustomizations) if isinstance(each, Kustomization)):
        for written, at in kustomization.entries("helmcharts"):
            chart, place = folded(written), kustomization.error(at, "")[:2]
            name = chart.get("releasename") or chart.get("name")
            if isinstance(name, str) and (place in lines or not tree.build):
                own = namespace if chart.get("namespace") in (None, namespace) else ""
                ref = Ref(INFLATED_CHART.group, INFLATED_CHART.kind, own, name)
                for manifest in _with_values(name, kustomization, chart, kustomization.as_written(at)):
                    yield Entry(tree.labelled(manifest), ref, tree, placed=False)


def _with_values(name: str, kustomization: Kustomization, chart: Object, at: Path) -> Iterator[Manifest]:
    identity = (INFLATED_CHART.api_version, INFLATED_CHART.kind, name)
    yield Manifest(_object(*identity, valuesInline=chart.get("valuesinline")), kustomization.document, at)
    for text in _texts([chart.get("valuesfile")]) + _texts(chart.get("additionalvaluesfiles")):
        # Only what kustomize itself would be allowed to read.
        real = os.path.realpath(kustomization.joined(text))
        if FilePath(real).is_relative_to(kustomization.folder) and os.path.isfile(real):
            inside = os.path.relpath(real, kustomization.folder)
            file = os.path.join(os.path.dirname(kustomization.document.file), inside)
            for document in (each for each in documents_of(file) if isinstance(each, Document)):
                if nests_too_deeply(document.value):
                    continue
                origin = _ValuesFile(kustomization.document.file, document)
                yield Manifest(_object(*identity, values=document.value), document, origin=origin)


def _object(api_version: str, kind: str, name: str, **fields: object) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def _texts(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []
