"""Copies a chart for Helm to render, so that Helm finds nothing to fetch and no way out of the repository."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from webhook.engine.model import Object
from webhook.engine.model import Path as FieldPath
from webhook.repo import folders, limits
from webhook.repo.documents import Document, ReadError
from webhook.repo.files import documents_of
from webhook.repo.renderers.interface import CannotRender, Failed, Mistake, Workshop
from webhook.syntax.text import quote

CHART_FILE = "Chart.yaml"
REMOTE_CHART = "remote chart"
# Links to folders can make a small chart endless.
_MAX_ENTRIES = 50_000
_MAX_BYTES = 256 * limits.MIB
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
# Helm has these built in, and would fetch any other.
_DIALECT = re.compile(r"https?://json-schema\.org/(?:draft-0[467]/|draft/(?:2019-09|2020-12)/)?schema#?")
_KUBE_VERSION = re.compile(rb"^kubeVersion:.*$", re.MULTILINE)


def metadata_of(folder: str) -> Object:
    """Empty for what cannot be read, which Helm will report."""
    file = os.path.join(folder, CHART_FILE)
    document = next(iter(documents_of(file)), None) if os.path.isfile(file) else None
    return document.value if isinstance(document, Document) and isinstance(document.value, dict) else {}


def chart_at(workshop: Workshop, path: str, at: FieldPath, url: str) -> str:
    """The real folder of the chart that a deployer's field names."""
    folder = workshop.locate(path, at, url=url)
    if folder.endswith(".tgz") and os.path.isfile(folder):
        raise CannotRender("packed chart")
    if not workshop.holds(os.path.join(folder, CHART_FILE)):
        raise Mistake(at, f"{quote(path)} holds no {CHART_FILE}", "name the folder of a chart")
    return folder


@dataclass
class Chart:
    copy: Path
    # The real path of each file, by its path in the copy.
    files: dict[Path, str] = field(default_factory=dict)
    # A packed subchart may hold a schema that refers to anything.
    has_archives: bool = False

    def defaults(self, folder: Path, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
        """Each values.yaml at or below a folder of the copy, with the keys that lead to it. A parent's comes last."""
        for inner in sorted(filter(Path.is_dir, (folder / "charts").glob("*"))):
            name = metadata_of(str(inner)).get("name")
            alias = next((each.get("alias") for each in _dependencies(str(folder)) if each.get("name") == name), None)
            yield from self.defaults(inner, (*keys, str(alias or name)))
        if (folder / "values.yaml").is_file():
            yield keys, self.files[folder / "values.yaml"]

    def original(self, source: str) -> str | None:
        """The file that Helm calls `source`. It names a subchart by its name or alias, and not by its folder."""
        folder, steps = self.copy, source.split("/")[1:]
        while len(steps) > 2 and steps[0] == "charts":
            aliases = {each.get("alias"): each.get("name") for each in _dependencies(str(folder))}
            inner = _subchart(folder, aliases.get(steps[1]) or steps[1])
            if inner is None or inner.is_file():
                return self.files.get(inner) if inner else None
            folder, steps = inner, steps[2:]
        return self.files.get(folder.joinpath(*steps))


def copy_chart(real: str, copy: Path, root: str, shown: Callable[[str], str]) -> Chart:
    """Raises `Failed` or `CannotRender`. Nothing outside the real folder `root` is read."""
    copier = _Copier(Chart(copy), root, shown)
    copier.add_chart(real, copy, ())
    return copier.chart


@dataclass
class _Copier:
    chart: Chart
    root: str
    shown: Callable[[str], str]
    entries: int = 0
    size: int = 0

    def add_chart(self, real: str, copy: Path, parents: tuple[str, ...]) -> None:
        """Argo CD and Flux both run the like of `helm dependency build` first."""
        self._add_folder(real, copy)
        for index, dependency in enumerate(_dependencies(str(copy))):
            repository = str(dependency.get("repository") or "")
            if not repository or _subchart(copy, dependency.get("name")):
                continue
            if not repository.startswith("file://"):
                raise CannotRender(REMOTE_CHART)
            inner = os.path.realpath(os.path.join(real, repository.removeprefix("file://").replace("\0", "")))
            if not folders.is_content_of(self.root, inner) or not os.path.isfile(os.path.join(inner, CHART_FILE)):
                raise self._fault(os.path.join(real, CHART_FILE), f"{quote(repository)} is no chart of this repository")
            if inner in (*parents, real):
                raise self._fault(os.path.join(real, CHART_FILE), f"{quote(repository)} depends on this chart in turn")
            self.add_chart(inner, copy / "charts" / f"dependency-{index}", (*parents, real))

    def _add_folder(self, top: str, top_copy: Path) -> None:
        """Follows links as Helm does."""
        pending: list[tuple[str, Path, tuple[str, ...]]] = [(top, top_copy, ())]
        while pending:
            path, copy, above = pending.pop()
            real = os.path.realpath(path)
            if not folders.is_content_of(self.root, real):
                raise self._fault(path, "it is a link that leads outside the repository, or into its .git; remove it")
            self.entries += 1
            self.size += os.path.getsize(real) if os.path.isfile(real) else 0
            if self.entries > _MAX_ENTRIES or self.size > _MAX_BYTES:
                limit = f"{_MAX_ENTRIES:,} files or {_MAX_BYTES // limits.MIB} MiB"
                raise self._fault(top, f"this chart has more than {limit}; move what it does not need elsewhere")
            if os.path.isfile(real):
                self._add_file(real, copy)
            elif os.path.isdir(real) and real not in above:
                copy.mkdir(parents=True, exist_ok=True)
                names = (name for name in os.listdir(real) if name.casefold() != ".git")
                pending += [(os.path.join(real, name), copy / name, (*above, real)) for name in names]

    def _add_file(self, real: str, copy: Path) -> None:
        self.chart.files[copy] = real
        self.chart.has_archives |= copy.suffix.casefold() == ".tgz"
        if copy.name == CHART_FILE:
            # Helm would hold the chart to its own version of Kubernetes, and the cluster's is not known here.
            copy.write_bytes(_KUBE_VERSION.sub(b"", Path(real).read_bytes()))
        elif copy.name.casefold() != "values.schema.json" or _stands_alone(Path(real).read_bytes()):
            shutil.copyfile(real, copy)

    def _fault(self, real: str, message: str) -> Failed:
        return Failed(ReadError(self.shown(real), None, message))


def _dependencies(folder: str) -> Iterator[Object]:
    """A chart with `apiVersion: v1` lists them in a file of their own."""
    for file in filter(os.path.isfile, (os.path.join(folder, name) for name in (CHART_FILE, "requirements.yaml"))):
        for document in documents_of(file):
            value = document.value if isinstance(document, Document) else None
            listed = value.get("dependencies") if isinstance(value, dict) else None
            yield from (each for each in listed if isinstance(each, dict)) if isinstance(listed, list) else ()


def _subchart(folder: Path, name: object) -> Path | None:
    archive = re.compile(rf"{re.escape(str(name))}(?:-v?[0-9].*)?\.tgz")
    inner = sorted((folder / "charts").glob("*"))
    return next((each for each in inner if archive.fullmatch(each.name) or _is_named(each, name)), None)


def _is_named(folder: Path, name: object) -> bool:
    return name is not None and metadata_of(str(folder)).get("name") == name


def _stands_alone(schema: bytes) -> bool:
    """Whether Helm can apply a schema without reading a URL or a file that it names."""
    pairs: list[tuple[str, object]] = []
    try:
        json.loads(schema, object_pairs_hook=pairs.extend)
    except (ValueError, RecursionError):
        return False
    texts = [(key, value) for key, value in pairs if isinstance(value, str)]
    are_local = all(value.startswith("#") for key, value in texts if key in _REFERENCES)
    return are_local and all(_DIALECT.fullmatch(value) for key, value in texts if key == "$schema")
