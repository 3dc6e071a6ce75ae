"""Reads kustomizations for what they refer to. What they make of it is kustomize's own business."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from webhook.engine.model import Object, Path, value_at
from webhook.repo.documents import Document, ReadError, read_documents
from webhook.repo.files import Read, documents_of, real_path

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
MEMBERS = ("resources", "bases", "components")
PLUGINS = ("generators", "transformers", "validators")
# With the kind that each makes.
GENERATORS = {"secretgenerator": "Secret", "configmapgenerator": "ConfigMap"}
PATCHES = ("patchesstrategicmerge", "patches", "patchesjson6902")
# Where a kustomization, or the configuration of a built-in plugin, names a file that is only read while building.
_FILE_FIELDS = {
    *PATCHES,
    *("configmapgenerator", "secretgenerator", "configurations", "crds", "openapi", "replacements", "helmcharts"),
    *("path", "paths", "files", "env", "envs", "targetfilepath", "valuesfile", "additionalvaluesfiles"),
    *("helmglobals", "helmchartinflationgenerator", "charthome", "values"),
}
GENERATORS_HASH = re.compile(r"-[2456789bcdfghkmt]{10}$")
_URL = re.compile(r"https?:", re.IGNORECASE)
# What kustomize downloads or clones, even if there is a folder of that name.
_REMOTE = re.compile(r"(?:git::)?(?:https?:|ssh://|file://|github\.com[/:]|[a-z][a-z0-9-]*@)", re.IGNORECASE)


class Reference(NamedTuple):
    """A file, a folder or a URL as a kustomization writes it, at the path `at`."""

    text: str
    at: Path

    @property
    def is_remote(self) -> bool:
        return bool(_REMOTE.match(self.text))

    @property
    def is_url(self) -> bool:
        """Where only a file can stand, kustomize clones nothing, and `logo@2x.png` is a file."""
        return bool(_URL.match(self.text))


@dataclass(frozen=True, eq=False)
class Kustomization:
    document: Document
    # The real path of the folder at which its references start.
    folder: str
    # The names of the fields are in lower case, since kustomize takes `Resources` for `resources`.
    fields: Object
    # The path to the fields in the document. A Flux Kustomization has them under `spec`.
    at: Path = ()

    @property
    def is_component(self) -> bool:
        return self.fields.get("kind") == "Component"

    def entries(self, *fields: str) -> Iterator[tuple[Any, Path]]:
        for field in fields:
            listed = self.fields.get(field)
            for index, entry in enumerate(listed if isinstance(listed, list) else ()):
                yield entry, (field, index)

    def references(self, *fields: str) -> Iterator[Reference]:
        """Entries that are a path, or a map with one. Text with a line break is the content itself."""
        for entry, at in self.entries(*fields):
            text = folded(entry).get("path") if isinstance(entry, dict) else entry
            if isinstance(text, str) and text and "\n" not in text:
                yield Reference(text, at)

    @cached_property
    def inputs(self) -> list[Reference]:
        return inputs_in({field: value for field, value in self.fields.items() if field not in PATCHES})

    def joined(self, text: str) -> str:
        """kustomize drops `link/..` before it follows any link."""
        return os.path.normpath(os.path.join(self.folder, text.replace("\0", "")))

    def resolve(self, reference: Reference) -> str:
        if (text := reference.text) not in self._resolved:
            self._resolved[text] = real_path(self.joined(text), self._real_folder)
        return self._resolved[text]

    def _real_folder(self, folder: str) -> str:
        return folder if folder == self.folder else os.path.realpath(folder)

    @cached_property
    def _resolved(self) -> dict[str, str]:
        return {}

    def local(self, references: Iterable[Reference]) -> list[str]:
        return [self.resolve(each) for each in references if not each.is_remote]

    @cached_property
    def members(self) -> list[str]:
        """The local files and folders whose objects it takes in."""
        return self.local(self.references(*MEMBERS))

    @cached_property
    def real_file(self) -> str:
        """For one that is a file of its own."""
        return self.resolve(Reference(os.path.basename(self.document.file), ()))

    @property
    def written(self) -> Object:
        written = value_at(self.document.value, self.at)
        return written if isinstance(written, dict) else {}

    def as_written(self, at: Path) -> Path:
        """The path in the document of a path in `fields`."""
        return (*self.at, next((key for key in self.written if key.casefold() == at[0]), at[0]), *at[1:])

    def error(self, at: Path, message: str) -> ReadError:
        return ReadError(self.document.file, self.document.line_of(self.as_written(at) if at else self.at), message)


class Kustomizations:
    """Reads each folder's kustomization once, when it is first asked for."""

    def __init__(self, *, absolute: bool = False, read: Read = read_documents) -> None:
        self._by_folder: dict[str, Kustomization | ReadError | None] = {}
        self._absolute, self._read = absolute, read
        self._shown = cache(os.path.relpath)
        # As `os.path.realpath`. The many folders of a repository have few parents, which are resolved once.
        self.real = cache(partial(real_path, real_folder=cache(os.path.realpath)))
        # By real path, the manifests that have been read already.
        self.texts: dict[str, str] = {}
        self._included: dict[Kustomization, list[Kustomization]] = {}

    @cached_property
    def _below_here(self) -> str:
        return os.path.join(os.getcwd(), "")

    def read(self, folder: str) -> Kustomization | ReadError | None:
        """Reports will name the file by `folder`, so pass it as the user would write it."""
        real = self.real(folder)
        if real not in self._by_folder:
            self._absolute = self._absolute or os.path.isabs(folder)
            # If two threads read it at once, both must get the same object.
            self._by_folder.setdefault(real, _read(folder, real, self._read))
        return self._by_folder[real]

    def at(self, real_folder: str) -> Kustomization | None:
        found = self._by_folder[real_folder] if real_folder in self._by_folder else self.read(self.shown(real_folder))
        return found if isinstance(found, Kustomization) else None

    def shown(self, real: str) -> str:
        """A path for reports: absolute if the user gave absolute paths, and otherwise relative."""
        if self._absolute:
            return real
        below = real.removeprefix(self._below_here)
        return os.path.normpath(below) if below != real else self._shown(real)

    def included_by(self, kustomization: Kustomization) -> list[Kustomization]:
        if kustomization not in self._included:
            paths = [*kustomization.members, *kustomization.local(kustomization.references(*PLUGINS))]
            self._included[kustomization] = [found for path in filter(os.path.isdir, paths) if (found := self.at(path))]
        return self._included[kustomization]

    def closure(self, tops: Iterable[Kustomization]) -> list[Kustomization]:
        """These and all that they include, the outermost first."""
        found = list(tops)
        seen = set(found)
        for kustomization in found:
            for included in self.included_by(kustomization):
                if included not in seen:
                    seen.add(included)
                    found.append(included)
        return found


def _read(folder: str, real: str, read: Read) -> Kustomization | ReadError | None:
    for name in NAMES:
        file = os.path.normpath(os.path.join(folder, name))
        if not os.path.isfile(file):
            continue
        document = next(iter(documents_of(file, read)), None) or Document(file, 1, "", {})
        if isinstance(document, ReadError):
            return document
        if not isinstance(document.value, dict):
            return ReadError(file, document.line_of(), "this is no kustomization; expected a map")
        # Flux has an object of the same kind, which people save under the same name.
        if "spec" not in document.value:
            return Kustomization(document, real, folded(document.value))
    return None


def has_kustomization(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in NAMES)


def folded(value: object) -> Object:
    """Of several spellings of a key, kustomize takes the one that sorts last."""
    return {key.casefold(): value[key] for key in sorted(value)} if isinstance(value, dict) else {}


def with_files(value: Any, convert: Callable[[str, str], str], key: str = "") -> Any:
    """A copy in which each text that may name a file is converted. `convert` is also given the key in lower case."""
    if isinstance(value, dict):
        return {
            name: with_files(member, convert, name.casefold()) if name.casefold() in _FILE_FIELDS else member
            for name, member in value.items()
        }
    if isinstance(value, list):
        return [with_files(item, convert, key) for item in value]
    if not isinstance(value, str) or not value:
        return value
    # A generator's file may be written KEY=PATH.
    name, equals, path = value.partition("=") if key == "files" and "=" in value else ("", "", value)
    return name + equals + convert(path, key)


def inputs_in(fields: Object) -> list[Reference]:
    found: list[Reference] = []

    def note(text: str, _key: str) -> str:
        found.append(Reference(text, ()))
        return text

    with_files(fields, note)
    return found


def fragments(kustomizations: Iterable[Kustomization]) -> dict[str, str]:
    """The files that go into builds but are no objects of a cluster, each with what it is."""
    roles: dict[str, str] = {}
    members: set[str] = set()
    for each in kustomizations:
        roles |= dict.fromkeys(each.local([*each.inputs, *each.references(*PLUGINS)]), "kustomize input")
        roles |= dict.fromkeys(each.local(each.references(*PATCHES)), "kustomize patch")
        if not each.at:
            roles[each.real_file] = "kustomization"
        members.update(each.members)
    return {file: role for file, role in roles.items() if file not in members}
