"""One source of an Application, with what the `.argocd-source` files in its folder change in it."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from webhook.engine.fields import Field
from webhook.engine.model import ABSENT, Path, metadata_text, value_at
from webhook.repo.helm import values
from webhook.repo.helm.values import Layer, Place
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.interface import Workshop

_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|(\$|\w+))", re.ASCII)
# No commit holds the change yet, so any hash will do.
_REVISION = "f" * 40


class ApplicationSource(NamedTuple):
    # It locates a field of the source in the file that set it.
    application: Manifest
    fields: Field
    # The real folder of its path.
    folder: str
    variables: Mapping[str, str]

    @classmethod
    def of(cls, application: Manifest, written: Field, workshop: Workshop) -> "ApplicationSource":
        folder = workshop.locate(written["path"].text() or ".", written["path"].path, url=written["repoURL"].text())
        name, spec = metadata_text(application.object, "name"), Field(application.object)["spec"]
        files = (os.path.join(folder, each) for each in (".argocd-source.yaml", f".argocd-source-{name}.yaml"))
        present = [file for file in files if os.path.isfile(file) and workshop.holds(file)]
        overrides = [layer for file in present for layer in values.from_file(workshop.shown(file))]
        fields = written.mapping()
        for override in overrides:
            fields = merge_patched(fields, override.values)
        variables = {
            "NAME": name,
            "NAMESPACE": spec["destination"]["namespace"].text(),
            "PROJECT_NAME": spec["project"].text(),
            "REVISION": _REVISION,
            "REVISION_SHORT": _REVISION[:7],
            "REVISION_SHORT_8": _REVISION[:8],
            "SOURCE_REPO_URL": written["repoURL"].text(),
            "SOURCE_PATH": written["path"].text(),
            "SOURCE_TARGET_REVISION": written["targetRevision"].text(),
        }
        return cls(
            replace(application, origin=_Overridden(application, written.path, overrides)),
            Field(fields, written.path),
            folder,
            {f"ARGOCD_APP_{key}": value for key, value in variables.items()} | {"$": "$"},
        )

    def expanded(self, text: str) -> str:
        """With Argo CD's build environment filled in. Any other variable is empty."""
        return _VARIABLE.sub(lambda match: self.variables.get(match[1] or match[2], ""), text)


@dataclass(frozen=True, eq=False)
class _Overridden:
    application: Manifest
    at: Path
    overrides: Sequence[Layer]

    @property
    def file(self) -> str:
        return self.application.file

    def locate(self, path: Path) -> Place:
        inner = path[len(self.at) :] if path[: len(self.at)] == self.at else ()
        for override in reversed(self.overrides) if inner else ():
            if value_at(override.values, inner) is not ABSENT:
                return override.locate(inner)
        return self.application.locate(path)


def merge_patched(target: Any, patch: Any) -> Any:
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    old = target if isinstance(target, dict) else {}
    new = old | {key: merge_patched(old.get(key), each) for key, each in patch.items()}
    return {key: each for key, each in new.items() if key not in patch or each is not None}
