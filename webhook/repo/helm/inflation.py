"""The releases that a kustomization's `helmCharts` stand for, where the chart is in the repository.

We run Helm, and kustomize is given the output. Left to itself it would download a chart that it does not find.
"""

import os
from collections.abc import Callable

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Path
from webhook.repo.helm import releases, values
from webhook.repo.helm.charts import CHART_FILE
from webhook.repo.helm.releases import Release
from webhook.repo.helm.values import Layer
from webhook.repo.kustomizations import Kustomization, Reference, folded
from webhook.repo.manifests import Manifest
from webhook.repo.mirror import Bounds, Refused
from webhook.repo.renderers.interface import CannotRender, Failed, Workshop


def render(kustomization: Kustomization, at: Path, bounds: Bounds, workshop: Workshop) -> list[Manifest] | None:
    """None where the entry at `at` cannot be rendered here. Raises `Failed`."""
    entry = next((entry for entry, each in kustomization.entries("helmcharts") if each == at), None)
    if not (path := _chart_of(kustomization, entry)):
        return None

    def file(text: str) -> str:
        # kustomize reads a chart's own values wherever the chart is.
        real = (bounds.locate if os.path.isabs(text) else bounds.admit)(kustomization, text)
        return workshop.shown(real)

    try:
        release = _release(kustomization, entry, at, bounds.locate(kustomization, path), file)
        return releases.render(release, workshop)
    except CannotRender:
        return None
    except Refused as refusal:
        raise Failed(kustomization.error(at, str(refusal))) from refusal
    except Malformed as malformed:
        raise Failed(kustomization.error(at, f"{malformed.finding.path[-1]}: {malformed}")) from malformed


def _chart_of(kustomization: Kustomization, entry: object) -> str | None:
    """The path of an entry's chart from the kustomization, if it is there."""
    fields, home = folded(entry), folded(kustomization.fields.get("helmglobals")).get("charthome") or "charts"
    name = fields.get("name")
    if not isinstance(home, str) or not isinstance(name, str) or fields.get("nametemplate"):
        return None
    version = f"{name}-{fields['version']}" if fields.get("version") and fields.get("repo") else ""
    path = os.path.join(home, version, name)
    files = (fields.get("valuesfile"), *(more if isinstance(more := fields.get("additionalvaluesfiles"), list) else ()))
    is_remote = any(Reference(str(each), ()).is_url for each in files)
    return path if not is_remote and os.path.isfile(kustomization.joined(os.path.join(path, CHART_FILE))) else None


def _release(kustomization: Kustomization, entry: object, at: Path, chart: str, file: Callable[[str], str]) -> Release:
    """`chart` is a real folder, and `file` admits a path of the kustomization. Raises `Malformed` or `Failed`."""
    document, written = kustomization.document, kustomization.as_written(at)
    fields = Field(folded(entry), written)
    inline = Layer(
        fields["valuesinline"].mapping(),
        lambda path: (document.file, document.line_of((*written, "valuesInline", *path))),
    )
    own = values.from_file(file(fields["valuesfile"].text())) if fields["valuesfile"].text() else []
    if inline.values and fields["valuesmerge"].text() == "merge":
        defaults = os.path.join(chart, "values.yaml")
        layers = [inline, *(own or (values.from_file(file(defaults)) if os.path.isfile(defaults) else ()))]
    else:
        layers = [inline] if inline.values and fields["valuesmerge"].text() == "replace" else [*own, inline]
    for more in fields["additionalvaluesfiles"].items():
        layers += values.from_file(file(more.text()))
    return Release(
        chart,
        fields["releasename"].text() or "release-name",
        fields["namespace"].text() or Field(kustomization.fields.get("namespace"), ("namespace",)).text(),
        (document.file, document.line_of(written)),
        layers,
        crds=fields["includecrds"].flag(),
        hooks=not fields["skiphooks"].flag(),
        kube_version=fields["kubeversion"].text(),
        api_versions=[each.text() for each in fields["apiversions"].items()],
    )
