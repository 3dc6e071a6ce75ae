"""The parameters that an ApplicationSet's list and git generators give, one map for each Application."""

import os
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Object
from webhook.repo.argocd import globs
from webhook.repo.argocd.templates import Style, flattened, normalized
from webhook.repo.documents import Document, ReadError, read_documents
from webhook.repo.files import documents_of
from webhook.repo.renderers.interface import Failed


def from_list(generator: Field, style: Style) -> Iterator[Object]:
    for element in generator["elements"].items():
        if style.is_go:
            yield element.mapping()
        else:
            texts = {key: each.text() for key, each in element.entries() if key != "values"}
            yield texts | {f"values.{key}": each.text() for key, each in element["values"].entries()}
    written = generator["elementsYaml"]
    for document in read_documents("", written.text()):
        if not isinstance(document, Document) or not _is_list_of_maps(document.value):
            raise Malformed(written.finding("this is no YAML list of maps", "write one map for each Application"))
        yield from document.value


def from_git(generator: Field, style: Style, root: str, shown: Callable[[str], str]) -> Iterator[Object]:
    """Raises `Failed` for a file that holds no parameters."""
    found: list[tuple[Object, str, str]]
    if generator["directories"].items():
        found = [({}, folder, "") for folder in _selected(generator["directories"], root, _folders_for)]
    elif generator["files"].items():
        files = _selected(generator["files"], root, _files_for)
        found = [(each, *os.path.split(file)) for file in files for each in _read(shown(os.path.join(root, file)))]
    else:
        raise Malformed(generator.finding("this generator selects nothing", "give it directories or files"))
    for content, folder, name in found:
        path = _path_parameters(folder or ".", name, style)
        prefix = generator["pathParamPrefix"].text()
        parameters = content | ({prefix: path} if prefix else path)
        parameters = parameters if style.is_go else dict(flattened(parameters))
        if values := style.filled(generator["values"].mapping(), parameters, generator["values"].path):
            parameters |= {"values": values} if style.is_go else dict(flattened(values, "values"))
        yield parameters


def _selected(entries: Field, root: str, matching: Callable[[str, str], set[str]]) -> list[str]:
    """An exclusion wins, wherever it stands."""
    included: set[str] = set()
    excluded: set[str] = set()
    for entry in entries.items():
        (excluded if entry["exclude"].flag() else included).update(matching(root, entry["path"].text()))
    return sorted(included - excluded)


def _files_for(root: str, glob: str) -> set[str]:
    return {file for file in globs.files_for(root, glob) if globs.matches_file(glob, file)}


def _folders_for(root: str, glob: str) -> set[str]:
    """git has no empty folders, and Argo CD passes over hidden ones."""
    folders = {folder for file in globs.files_for(root, glob) for folder in PurePosixPath(file).parents[:-1]}
    visible = (str(folder) for folder in folders if not any(name.startswith(".") for name in folder.parts))
    return {folder for folder in visible if globs.matches_folder(glob, folder)}


def _read(file: str) -> list[Object]:
    document = next(iter(documents_of(file)), None) or Document(file, 1, "", {})
    if isinstance(document, ReadError):
        raise Failed(document)
    listed = document.value if isinstance(document.value, list) else [document.value]
    if not _is_list_of_maps(listed):
        raise Failed(
            ReadError(file, document.line_of(), "an ApplicationSet reads this, and needs a map or a list of maps")
        )
    return listed


def _path_parameters(folder: str, file: str, style: Style) -> Object:
    names = {"basename": os.path.basename(folder)} | ({"filename": file} if file else {})
    names |= {f"{key}Normalized": normalized(name) for key, name in names.items()}
    if style.is_go:
        return {"path": {"path": folder, "segments": folder.split("/"), **names}}
    segments = {f"path[{index}]": name for index, name in enumerate(folder.split("/"))}
    return {"path": folder, **segments, **{f"path.{key}": name for key, name in names.items()}}


def _is_list_of_maps(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
