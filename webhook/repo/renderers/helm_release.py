"""Flux's HelmRelease, for a chart in this repository."""

import hashlib
import os
from collections.abc import Iterable
from functools import partial

from webhook.engine.fields import Field
from webhook.engine.model import Object, Ref, metadata_map, metadata_text, value_at
from webhook.repo.flux import SOURCE_GROUP
from webhook.repo.helm import releases, values
from webhook.repo.helm.charts import REMOTE_CHART, chart_at
from webhook.repo.helm.releases import CLUSTER_VALUES, Release
from webhook.repo.helm.values import Layer, ValueSetting
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.fields import malformed_as_mistake, text_at
from webhook.repo.renderers.interface import CannotRender, Delivery, Failed, Mistake, Workshop
from webhook.syntax.placeholders import holds_placeholder, holds_placeholder_within
from webhook.syntax.text import quote

_MAX_NAME = 53
_HASH_LENGTH = 12


class HelmRelease:
    group, kind = "helm.toolkit.fluxcd.io", "HelmRelease"

    def paths(self, deployer: Object) -> Iterable[str]:
        is_in_git = text_at(deployer, "spec", "chart", "spec", "sourceRef", "kind") == "GitRepository"
        return [text_at(deployer, "spec", "chart", "spec", "chart")] if is_in_git else []

    def delivery(self, deployer: Object) -> Delivery:
        """A suspended release is not uninstalled when its HelmRelease is deleted."""
        config = partial(text_at, deployer, "spec", "kubeConfig")
        return Delivery(
            cluster=config("secretRef", "name") or config("configMapRef", "name"),
            namespace=text_at(deployer, "spec", "targetNamespace") or metadata_text(deployer, "namespace"),
            cascades=value_at(deployer, ("spec", "suspend")) is not True,
            never_prunes=_outlives_its_release,
            never_cascades_to=_outlives_its_release,
        )

    def render(self, deployer: Manifest, workshop: Workshop) -> list[Manifest]:
        with malformed_as_mistake():
            spec = Field(deployer.object)["spec"]
            release = _release(deployer, spec, self.delivery(deployer.object).namespace, workshop)
            try:
                manifests = releases.render(release, workshop)
            except Failed:
                # The chart may well take the value that Flux will put there.
                if holds_placeholder_within(deployer.object):
                    raise CannotRender(CLUSTER_VALUES) from None
                raise
            return _post_rendered(manifests, spec, workshop)


def _outlives_its_release(obj: Object) -> bool:
    """Helm never deletes what came from crds/. A CRD among the templates is rare, and usually marked to be kept."""
    is_crd = obj["kind"] == "CustomResourceDefinition"
    return is_crd or releases.is_kept(obj) or releases.HOOK in metadata_map(obj, "annotations")


def _release(deployer: Manifest, spec: Field, namespace: str, workshop: Workshop) -> Release:
    chart, url = _chart_source(deployer, spec, workshop)
    # A path of a HelmChart is in another object, so a mistake in it is reported at the reference.
    at = spec["chartRef"].path if spec["chartRef"].present else None
    folder = chart_at(workshop, chart["chart"].text(), at or chart["chart"].path, url)
    defaults: list[Layer] = []
    for file in chart["valuesFiles"].items():
        is_there = workshop.holds(os.path.join(workshop.root, file.text().lstrip("/")))
        if is_there or not chart["ignoreMissingValuesFiles"].flag():
            defaults += values.from_file(workshop.shown(workshop.locate(file.text(), at or file.path)))
    layers, settings = _values(deployer, spec, workshop)
    return Release(
        folder,
        _name(deployer.object, spec),
        namespace,
        deployer.locate(),
        [*defaults, *layers],
        settings,
        crds=spec["install"]["crds"].text() != "Skip" and not spec["install"]["skipCRDs"].flag(),
        checks_schema=not any(spec[each]["disableSchemaValidation"].flag() for each in ("install", "upgrade")),
        has_defaults=not defaults,
    )


def _chart_source(deployer: Manifest, spec: Field, workshop: Workshop) -> tuple[Field, str]:
    """The spec of the HelmChart, and the URL of its repository. That is empty where it was applied from outside."""

    def find(reference: Field, holder: Manifest) -> Manifest | None:
        namespace = reference["namespace"].text() or metadata_text(holder.object, "namespace")
        return workshop.find(Ref(SOURCE_GROUP, reference["kind"].text(), namespace, reference["name"].text()))

    chart, holder = spec["chart"]["spec"], deployer
    if spec["chartRef"]["kind"].text() == "HelmChart" and (found := find(spec["chartRef"], deployer)):
        chart, holder = Field(found.object.get("spec"), spec["chartRef"].path), found
    if chart["sourceRef"]["kind"].text() != "GitRepository":
        raise CannotRender(REMOTE_CHART)
    if holds_placeholder(chart["chart"].text()):
        raise CannotRender(CLUSTER_VALUES)
    if source := find(chart["sourceRef"], holder):
        return chart, text_at(source.object, "spec", "url")
    # `flux bootstrap` gives this name to the repository's own source. Any other may be anywhere.
    is_here = workshop.holds(os.path.join(workshop.root, chart["chart"].text().lstrip("/")))
    if not is_here and chart["sourceRef"]["name"].text() != "flux-system":
        raise CannotRender(REMOTE_CHART)
    return chart, ""


def _name(obj: Object, spec: Field) -> str:
    usual = "-".join(filter(None, [spec["targetNamespace"].text(), metadata_text(obj, "name")]))
    if len(name := spec["releaseName"].text() or usual) <= _MAX_NAME:
        return name
    return f"{name[: _MAX_NAME - _HASH_LENGTH - 1]}-{hashlib.sha256(name.encode()).hexdigest()[:_HASH_LENGTH]}"


def _values(deployer: Manifest, spec: Field, workshop: Workshop) -> tuple[list[Layer], list[ValueSetting]]:
    layers: list[Layer] = []
    settings: list[ValueSetting] = []
    for reference in spec["valuesFrom"].items():
        kind, key = reference["kind"].text(), reference["valuesKey"].text() or "values.yaml"
        holder = workshop.find(Ref("", kind, metadata_text(deployer.object, "namespace"), reference["name"].text()))
        # A Secret's values would end up in findings, so they count as unknown even where they can be read.
        if holder and (kind != "ConfigMap" or "sops" in holder.object):
            raise CannotRender(CLUSTER_VALUES)
        text = value_at(holder.object, ("data", key)) if holder else None
        if not holder or not isinstance(text, str):
            if reference["optional"].flag():
                continue
            if not holder:
                raise CannotRender(CLUSTER_VALUES)
            raise Mistake(
                reference.path, f"this ConfigMap has no key {quote(key)}", "name one of its keys in valuesKey"
            )
        if not (target := reference["targetPath"].text()):
            layers += values.from_text(text, holder, ("data", key))
        elif target not in spec["values"].mapping():
            is_quoted = text[:1] in ("'", '"') and text.endswith(text[0])
            written, flag = (text.strip("'\""), "set-string") if is_quoted else (text, "set")
            settings.append(ValueSetting(target, written, partial(holder.locate, ("data", key)), flag))
    return [*layers, values.from_field(spec["values"].mapping(), deployer, spec["values"].path)], settings


def _post_rendered(manifests: list[Manifest], spec: Field, workshop: Workshop) -> list[Manifest]:
    for renderer in spec["postRenderers"].items():
        edits = {key: each for key, each in renderer["kustomize"].mapping().items() if key in ("patches", "images")}
        if edits and manifests:
            manifests = workshop.patch(manifests, edits, renderer["kustomize"].path)
    for field in ("labels", "annotations"):
        for manifest in manifests if (common := spec["commonMetadata"][field].mapping()) else ():
            if isinstance(metadata := manifest.object.get("metadata"), dict):
                metadata[field] = {**metadata_map(manifest.object, field), **common}
    return manifests
