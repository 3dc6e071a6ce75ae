"""Reads manifests from files, folders and standard input, as kubectl would."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from webhook.engine.engine import Engine
from webhook.engine.errors import InputError
from webhook.engine.model import Key, Object, type_of
from webhook.loader import encoding, folders, limits
from webhook.loader.documents import Document, ReadError, read_documents
from webhook.loader.folders import Skipped
from webhook.loader.manifests import Manifest, is_meant_as_manifest, manifests_in
from webhook.syntax.text import format_path

STDIN = "-"
STDIN_NAME = "<stdin>"
_FIRST_READ = 64 * 1024

# Is given the files that are about to be read, and hands them back one by one.
Progress = Callable[[Sequence[str]], Iterable[str]]


@dataclass
class Tree:
    """What some paths hold, in the order it was written. `files` counts those that were not skipped."""

    manifests: list[Manifest] = field(default_factory=list)
    errors: list[ReadError] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    files: int = 0


def read_objects(paths: Sequence[str]) -> list[Object]:
    return [manifest.object for manifest in _read_or_fail(paths)]


def read_facts(paths: Sequence[str], engine: Engine) -> list[Object]:
    """Objects that can stand for a cluster: an API server could hold each of them, and all of them at once."""
    manifests = _read_or_fail(paths)
    seen: dict[tuple[str, str, Key], Manifest] = {}
    for manifest in manifests:
        for finding in engine.undecodable(manifest.object):
            message = f"{format_path(finding.path)}: {finding.message}; {finding.remedy}"
            raise InputError(str(ReadError(manifest.file, manifest.line_of(finding.path), message)))
        (group, _, kind), key = type_of(manifest.object), Key.of(manifest.object)
        first = seen.setdefault((group, kind, key), manifest)
        if key.name and first is not manifest and first.content() != manifest.content():
            raise InputError(f"{manifest.place()}: this {kind} is defined differently at {first.place()}; keep one")
    return [manifest.object for manifest in manifests]


def read_mapping(path: Path) -> dict[str, Any]:
    """The one map that a settings file holds."""
    documents: list[Document] = []
    for document in _documents_of(str(path)):
        if isinstance(document, ReadError):
            raise InputError(str(document))
        if documents or not isinstance(document.value, dict):
            raise InputError(f"{path}:{document.line_of()}: expected one map of settings")
        documents.append(document)
    return documents[0].value if documents else {}


def read_tree(paths: Sequence[str], *, exclude: Sequence[str] = (), progress: Progress = iter) -> Tree:
    """Reads on past every error. A file that is named has to hold manifests; one that is only found may not."""
    tree = Tree()
    files = _list_files(paths, exclude, tree)
    found = {file for file, named in files.items() if not named}
    kustomizations = {file for file in found if file.endswith(folders.KUSTOMIZATIONS) and _is_kustomization(file)}
    patches = {patch for file in kustomizations for patch in _patches_of(file)}
    for file in progress(list(files)):
        if file in kustomizations:
            tree.skipped.append(Skipped(file, "kustomization"))
        elif patches and file in found and os.path.normpath(file) in patches:
            tree.skipped.append(Skipped(file, "kustomize patch"))
        elif isinstance(text := _read_text(file), ReadError):
            tree.errors.append(text)
            tree.files += 1
        elif file in found and folders.is_helm_template(file, text):
            tree.skipped.append(Skipped(file, "Helm template"))
        else:
            add_file(tree, _shown(file), text, named=file not in found)
    return tree


def add_file(tree: Tree, file: str, text: str, *, named: bool) -> None:
    documents = list(_until_too_many_errors(read_documents(file, text)))
    if not any(named or isinstance(each, ReadError) or is_meant_as_manifest(each.value) for each in documents):
        tree.skipped.append(Skipped(file, "no manifest"))
        return
    tree.files += 1
    results = (
        result for each in documents for result in ([each] if isinstance(each, ReadError) else manifests_in(each))
    )
    for result in _until_too_many_errors(results):
        if isinstance(result, ReadError):
            tree.errors.append(result)
        else:
            tree.manifests.append(result)


def _until_too_many_errors(results: Iterable[Any]) -> Iterator[Any]:
    errors = 0
    for result in results:
        if isinstance(result, ReadError) and (errors := errors + 1) > limits.MAX_ERRORS_PER_FILE:
            yield result._replace(message="too many errors; the rest of the file was not read")
            return
        yield result


def _read_or_fail(paths: Sequence[str]) -> list[Manifest]:
    tree = read_tree(paths)
    if tree.errors:
        raise InputError(str(tree.errors[0]))
    return tree.manifests


def _list_files(paths: Sequence[str], exclude: Sequence[str], tree: Tree) -> dict[str, bool]:
    """Each file once, however often it is reached, with whether it was named."""

    globs = [prefix + glob.rstrip("/") for glob in exclude for prefix in ("", "*/")]

    def excluded(path: str) -> bool:
        return any(fnmatchcase(path, glob) for glob in globs)

    files: dict[str, bool] = {}
    first_names: dict[object, str] = {}
    for path in paths:
        named = path == STDIN or not os.path.isdir(path)  # noqa: PTH112 - to Path, "" is the current folder
        for entry in [path] if named else folders.walk(path, excluded):
            if isinstance(entry, ReadError):
                tree.errors.append(entry)
            elif isinstance(entry, Skipped):
                tree.skipped.append(entry)
            else:
                file = first_names.setdefault(_identity(entry), entry)
                files[file] = named or files.get(file, False)
    return files


def _identity(file: str) -> object:
    try:
        status = os.stat(file)  # noqa: PTH116 - making a Path costs more than the call
    except OSError:
        return file
    return (status.st_dev, status.st_ino) if status.st_ino and file != STDIN else file


def _is_kustomization(file: str) -> bool:
    """Flux has an object of the same kind, which people save under the same name."""
    return Path(file).name in folders.KUSTOMIZATIONS and all(
        isinstance(each, Document) and isinstance(each.value, dict) and "spec" not in each.value
        for each in _documents_of(file)
    )


def _patches_of(file: str) -> Iterator[str]:
    for document in _documents_of(file):
        if isinstance(document, Document):
            yield from folders.patches_of(file, document.value)


def _documents_of(file: str) -> Iterable[Document | ReadError]:
    text = _read_text(file)
    return [text] if isinstance(text, ReadError) else read_documents(file, text)


def _shown(file: str) -> str:
    return STDIN_NAME if file == STDIN else file


def _read_text(file: str) -> str | ReadError:
    if file == STDIN and sys.stdin is None:
        return ReadError(STDIN_NAME, None, "cannot read it: it is closed")
    try:
        with nullcontext(sys.stdin.buffer) if file == STDIN else open(file, "rb") as stream:  # noqa: PTH123
            # In two steps, since a read reserves all that it is allowed, and most files are small.
            content = stream.read(_FIRST_READ)
            if len(content) == _FIRST_READ:
                content += stream.read(limits.MAX_FILE_BYTES + 1 - _FIRST_READ)
    except OSError as error:
        return ReadError(_shown(file), None, f"cannot read it: {error.strerror}")
    if len(content) > limits.MAX_FILE_BYTES:
        return ReadError(_shown(file), None, f"it is larger than {limits.MAX_FILE_BYTES // limits.MIB} MiB; split it")
    return as_text(_shown(file), content)


def as_text(file: str, content: bytes) -> str | ReadError:
    try:
        return encoding.decode(content)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        return ReadError(file, line, f"this is {encoding.NOT_TEXT}; save the file as UTF-8")
