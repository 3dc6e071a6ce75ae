"""Traces the output of `helm template` on standard input, by the `# Source:` line above each object."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from msgspec.structs import replace

from webhook.repo import folders
from webhook.repo.files import STDIN_NAME
from webhook.repo.helm import values
from webhook.repo.helm.charts import CHART_FILE, metadata_of
from webhook.repo.helm.origins import Given, RenderedFrom, source_of
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.interface import Failed

# The current folder may be anything, such as a home folder.
_MAX_FOLDERS = 5000


def traced(manifests: Sequence[Manifest]) -> Iterator[Manifest]:
    """Helm names a chart and not its folder, so that is looked for below the current one."""
    charts, given = cache(_charts), cache(_defaults)
    for manifest in manifests:
        source = source_of(manifest.document) if manifest.file == STDIN_NAME else ""
        name, _, inner = source.partition("/")
        steps = inner.split("/")
        if not name or steps[0] not in ("templates", "charts", "crds") or os.pardir in (name, *steps):
            yield manifest
            continue
        found = [each for each in charts().get(name, ()) if _is_file_of(each, inner)]
        file = os.path.normpath(os.path.join(found[0], inner)) if len(found) == 1 else source
        origin = RenderedFrom(file, manifest.object, given(found[0]) if len(found) == 1 else Given())
        yield replace(manifest, origin=origin)


def _charts() -> dict[object, list[str]]:
    charts: dict[object, list[str]] = {}
    for folder, inner, names in islice(os.walk(os.curdir), _MAX_FOLDERS):
        inner[:] = [name for name in inner if not name.startswith(".")]
        if CHART_FILE in names:
            charts.setdefault(str(metadata_of(folder).get("name")), []).append(folder)
    return charts


def _is_file_of(chart: str, path: str) -> bool:
    file = os.path.join(chart, path)
    return os.path.isfile(file) and folders.is_content_of(os.path.realpath(os.curdir), os.path.realpath(file))


def _defaults(chart: str) -> Given:
    """Which other values Helm was given is not known."""
    with suppress(Failed):
        if _is_file_of(chart, "values.yaml"):
            return Given(values.from_file(os.path.normpath(os.path.join(chart, "values.yaml"))))
    return Given()
