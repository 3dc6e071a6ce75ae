"""A scratch copy of a repository for kustomize to build: links to the files, and kustomizations of our own writing.

Building the real folders would leave no way to learn each object's file, or to keep kustomize off the network.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from webhook.engine.model import Object
from webhook.loader.kustomizations import MEMBERS, NAMES, PLUGINS, Kustomization, Reference


class Mirror:
    def __init__(self, scratch: Path, kustomizations: Iterable[Kustomization], files: Iterable[str]) -> None:
        """`files` are all that the kustomizations refer to."""
        self._scratch = scratch
        self._wrappers: dict[Kustomization, Path] = {}
        folders = {Path(each.folder) for each in kustomizations}
        self._top = Path(os.path.commonpath([*folders, *(Path(file).parent for file in files)]))
        real = {each for folder in folders for each in (folder, *folder.parents) if each.is_relative_to(self._top)}
        for folder in sorted(real):
            self._mirrored(folder).mkdir()
            for entry in folder.iterdir():
                if entry not in real:
                    self._mirrored(entry).symlink_to(entry)

    def folder_of(self, kustomization: Kustomization) -> Path:
        if not kustomization.at:
            return self._mirrored(Path(kustomization.folder))
        # Flux's kustomization has no folder of its own.
        return self._wrappers.setdefault(kustomization, self._scratch / f"flux-{len(self._wrappers)}")

    def write(self, kustomization: Kustomization, fields: Object) -> None:
        folder = self.folder_of(kustomization)
        folder.mkdir(exist_ok=True)

        def redirected(entry: object) -> object:
            """kustomize would follow a link to a folder out of the mirror."""
            if not isinstance(entry, str) or "\n" in entry or Reference(entry, ()).is_remote:
                return entry
            real = Path(kustomization.resolve(Reference(entry, ())))
            moves = (kustomization.at or real.is_dir()) and real.is_relative_to(self._top)
            return f"./{os.path.relpath(self._mirrored(real), folder)}" if moves else entry

        content = {field: value for field, value in fields.items() if value is not None}
        for field in (*MEMBERS, *PLUGINS):
            if isinstance(content.get(field), list):
                content[field] = list(map(redirected, content[field]))
        content["buildmetadata"] = [
            *(entry for entry, _ in kustomization.entries("buildmetadata")),
            "originAnnotations",
        ]
        file = folder / (NAMES[0] if kustomization.at else Path(kustomization.document.file).name)
        # It is a link to the user's own file, which writing would change.
        file.unlink(missing_ok=True)
        file.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")

    def original(self, kustomization: Kustomization, path: str) -> str:
        """The real path of one that kustomize gives relative to a build."""
        mirrored, tree = Path(os.path.normpath(self.folder_of(kustomization) / path)), self._mirrored(self._top)
        return os.path.realpath(self._top / mirrored.relative_to(tree) if mirrored.is_relative_to(tree) else mirrored)

    def unmirrored(self, message: str, top: str) -> str:
        """`top` is how to show the folder that was mirrored."""
        return message.replace(str(self._mirrored(self._top)), top).replace(f"{self._scratch}{os.sep}", "")

    @property
    def top(self) -> str:
        return str(self._top)

    def _mirrored(self, real: Path) -> Path:
        return self._scratch / "tree" / real.relative_to(self._top)
