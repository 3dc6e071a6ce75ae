"""Builds a Flux Kustomization, and substitutes its variables, as Flux's controller does."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from webhook.engine.model import Object, Path, Ref, metadata_map, metadata_text, value_at
from webhook.repo import flux, origins, placeholders
from webhook.repo.kustomizations import has_kustomization
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.fields import list_at, text_at
from webhook.repo.renderers.interface import ANOTHER_REPOSITORY, CannotRender, Delivery, Failed, Mistake, Workshop
from webhook.syntax.envsubst import BadSubstitution, substitute
from webhook.syntax.placeholders import NAME, PLACEHOLDER, is_encrypted
from webhook.syntax.text import quote

_PATH = ("spec", "path")
_POST_BUILD = ("spec", "postBuild")


class FluxKustomization:
    group, kind = flux.GROUP, "Kustomization"

    def paths(self, deployer: Object) -> Iterable[str]:
        return [text_at(deployer, *_PATH)]

    def delivery(self, deployer: Object) -> Delivery:
        prunes = value_at(deployer, ("spec", "prune")) is True
        policy = text_at(deployer, "spec", "deletionPolicy")
        deletes = policy in ("Delete", "WaitForTermination") or (prunes and policy != "Orphan")
        remote = (text_at(deployer, "spec", "kubeConfig", field, "name") for field in ("secretRef", "configMapRef"))
        return Delivery(
            cluster="".join(remote),
            prunes=prunes,
            cascades=deletes and value_at(deployer, ("spec", "suspend")) is not True,
            never_prunes=_is_kept,
            never_cascades_to=_is_kept,
            replaces=partial(_replaces, deployer),
        )

    def render(self, deployer: Manifest, workshop: Workshop) -> list[Manifest]:
        obj = deployer.object
        folder, ignore = _source(obj, workshop)
        variables = _Variables(deployer, workshop)
        edits = flux.edits_of(obj)
        if value_at(obj, ("spec", "ignoreMissingComponents")) is True:
            listed = list_at(obj, "spec", "components")
            edits["components"] = [each for each in listed if workshop.holds(os.path.join(folder, str(each)))]
        if not has_kustomization(folder):
            edits["resources"] = flux.resources_in(folder, workshop.root, ignore)
            if not edits["resources"] and not edits.get("components"):
                return []
        built = [variables.fill(each) for each in workshop.kustomize(folder, edits, ("spec",))]
        if variables.unset:
            names = ", ".join(sorted(variables.unset))
            message = (
                f"nothing sets {names}, so the build fails from kustomize-controller 1.9, and gets empty text before"
            )
            workshop.warn(_POST_BUILD, message, "set each, give it a default, or write $${NAME} to keep the text")
        return [_finished(each, obj) for each in built]


def _source(obj: Object, workshop: Workshop) -> tuple[str, str]:
    """The real folder to build, and the patterns that its source ignores."""
    kind, name, namespace = (text_at(obj, "spec", "sourceRef", field) for field in ("kind", "name", "namespace"))
    path = text_at(obj, *_PATH)
    source = workshop.find(Ref(flux.SOURCE_GROUP, kind, namespace or metadata_text(obj, "namespace"), name))
    url = text_at(source.object, "spec", "url") if source and kind == "GitRepository" else ""
    # An OCI artifact or a bucket may be made from this repository, but only its paths can show that.
    is_known = url or (kind, name) == ("GitRepository", flux.OWN_SOURCE)
    if not (is_known or (path.strip("./") and workshop.holds(os.path.join(workshop.root, path.lstrip("/"))))):
        raise CannotRender(ANOTHER_REPOSITORY)
    if source and any(
        path.strip("./").startswith((text_at(each, "toPath") or text_at(each, "repository", "name")).strip("./"))
        for each in list_at(source.object, "spec", "include")
    ):
        raise CannotRender(ANOTHER_REPOSITORY)
    folder = workshop.locate(path, _PATH, url=url)
    if not os.path.isdir(folder):
        raise Mistake(_PATH, f"{quote(path)} is a file", "name its folder")
    return folder, text_at(source.object, "spec", "ignore") if source else ""


class _Variables:
    def __init__(self, deployer: Manifest, workshop: Workshop) -> None:
        self._workshop = workshop
        self.unset: set[str] = set()
        self._values: dict[str, str] = {}
        # Whether a Secret, or a ConfigMap that the repository does not make, may set any other variable.
        self._is_open = False
        # The variables whose placeholders stand for an unknown value, and are not meant as text.
        self._unknown: set[str] = set()
        obj = deployer.object
        for reference in list_at(obj, *_POST_BUILD, "substituteFrom"):
            ref = Ref("", "ConfigMap", metadata_text(obj, "namespace"), text_at(reference, "name"))
            if found := workshop.find(ref) if text_at(reference, "kind") == ref.kind else None:
                self._add(found, ("data",))
            else:
                # It may override whatever the sources before it have set.
                self._values, self._is_open = {}, True
        stated = value_at(obj, (*_POST_BUILD, "substitute"))
        is_always = text_at(obj, *_POST_BUILD, "substituteStrategy") == "Always"
        self._is_on = bool(self._values or self._is_open or is_always or (isinstance(stated, dict) and stated))
        self._values |= workshop.variables
        self._add(deployer, (*_POST_BUILD, "substitute"))
        for name in self._values:
            if not NAME.fullmatch(name):
                raise Mistake(_POST_BUILD, f"Flux refuses the variable {quote(name)}", "use letters, digits and _")

    def _add(self, manifest: Manifest, at: Path) -> None:
        values = value_at(manifest.object, at)
        for name, value in values.items() if isinstance(values, dict) else ():
            text = f"${{{name}}}" if is_encrypted(str(value)) else str(value).replace("\n", "")
            self._values[name] = text
            if manifest.unknown is None or (*at, name) in manifest.unknown:
                self._unknown.update(each[1] for each in PLACEHOLDER.finditer(text))

    def fill(self, manifest: Manifest) -> Manifest:
        """Flux substitutes in the YAML text of each object, so a value may change an object's structure."""
        obj, text = manifest.object, manifest.document.text
        if "$" not in text or placeholders.opts_out(obj):
            return replace(manifest, unknown=())
        if not self._is_on:
            return replace(placeholders.filled(manifest, self._workshop.variables, defaults=False), unknown=())
        remedy = f"write $${{ to keep the text, or annotate the object with {placeholders.OPT_OUT}: disabled"
        try:
            results = self._workshop.parse(manifest.file, substitute(text, self._lookup))
        except BadSubstitution as error:
            raise Mistake(_POST_BUILD, f"Flux cannot substitute in {manifest.place()}: {error}", remedy) from error
        except Failed as failure:
            message = f"once its variables are substituted, {manifest.place()} cannot be read: {failure}"
            raise Mistake(_POST_BUILD, message, "quote the placeholder or its value") from failure
        filled = results[0].object if results else obj
        origins.take_note(filled)
        unknown = (path for path in placeholders.paths_within(filled) if self._holds_unknown(filled, path))
        return replace(manifest, object=filled, unknown=tuple(unknown))

    def _lookup(self, name: str, has_default: bool) -> str | None:
        if name in self._values:
            return self._values[name]
        # No source can set a name such as `1`, which shell scripts have.
        if not self._is_open or not NAME.fullmatch(name):
            if has_default:
                return ""
            self.unset.add(name)
        self._unknown.add(name)
        return None

    def _holds_unknown(self, obj: Object, path: Path) -> bool:
        return not self._unknown.isdisjoint(re.findall(r"\$\{(\w+)", f"{path[-1]} {value_at(obj, path)}"))


def _finished(manifest: Manifest, deployer: Object) -> Manifest:
    obj, unknown = manifest.object, manifest.unknown or ()
    if "sops" in obj and text_at(deployer, "spec", "decryption", "provider"):
        unknown = (
            *unknown,
            *(path for path in placeholders.paths_within(obj) if is_encrypted(str(value_at(obj, path)))),
        )
        obj = {key: value for key, value in obj.items() if key != "sops"}
    for field in ("labels", "annotations"):
        common = value_at(deployer, ("spec", "commonMetadata", field))
        if common and isinstance(common, dict) and isinstance(obj.get("metadata"), dict):
            obj = {**obj, "metadata": {**obj["metadata"], field: {**metadata_map(obj, field), **common}}}
            unknown = (*unknown, *placeholders.paths_within(common, ("metadata", field)))
    return replace(manifest, object=obj, unknown=unknown)


def _is_kept(obj: Object) -> bool:
    return _is_marked(obj, prune="disabled", reconcile="disabled", ssa="ignore")


def _replaces(deployer: Object, versions: Sequence[Object], changes_fixed_field: bool) -> bool:
    """Flux reads the marks of the stored object as well as those of the new one."""
    is_marked = any(_is_marked(each, force="enabled") for each in versions)
    is_skipped = any(_is_marked(each, reconcile="disabled", ssa="ignore") for each in versions)
    return changes_fixed_field and not is_skipped and (is_marked or value_at(deployer, ("spec", "force")) is True)


def _is_marked(obj: Object, **marks: str) -> bool:
    return any(
        str(metadata_map(obj, field).get(f"{flux.GROUP}/{key}")).casefold() == value
        for field in ("labels", "annotations")
        for key, value in marks.items()
    )
