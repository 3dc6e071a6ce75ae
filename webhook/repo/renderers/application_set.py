"""Argo CD's ApplicationSet, with the list and git generators."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from webhook.engine.fields import Field
from webhook.engine.model import Object, metadata_text, value_at
from webhook.repo.argocd import generators
from webhook.repo.argocd.sources import merge_patched
from webhook.repo.argocd.templates import Style, flattened
from webhook.repo.documents import Document, read_documents
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.application import FINALIZER, GROUP, Application, has_finalizer
from webhook.repo.renderers.fields import Within, list_at, malformed_as_mistake, text_at
from webhook.repo.renderers.interface import ANOTHER_REPOSITORY, CannotRender, Delivery, Mistake, Workshop
from webhook.syntax.text import quote

_ACTION = re.compile(r"\{\{(.*?)\}\}")


class ApplicationSet:
    group, kind = GROUP, "ApplicationSet"

    def paths(self, deployer: Object) -> Iterable[str]:
        """A parameter stands for anything, unless it is one of `values` and all generators give it the same text."""
        maps = list(_maps_in(list_at(deployer, "spec", "generators")))

        def guess(action: re.Match[str]) -> str:
            name = action[1].strip().removeprefix(".")
            texts = {text_at(each, *path) for each in maps for path in ([name], name.split("."))} - {""}
            return texts.pop() if name.startswith("values.") and len(texts) == 1 else "*"

        template = value_at(deployer, ("spec", "template"))
        written = Application().paths(template) if isinstance(template, dict) else ()
        folders = (
            each for git in maps for each in list_at(git, "directories") if value_at(each, ("exclude",)) is not True
        )
        paths = [*(_ACTION.sub(guess, path) for path in written), *(text_at(each, "path") for each in folders)]
        return [path for path in paths if path.strip("*/")]

    def delivery(self, deployer: Object) -> Delivery:
        """Its Applications go with their owner, unless a finalizer gives Argo CD time to disown them."""
        deletes = text_at(deployer, "spec", "syncPolicy", "applicationsSync") not in ("create-only", "create-update")
        return Delivery(
            namespace=metadata_text(deployer, "namespace"),
            prunes=deletes,
            cascades=deletes or not has_finalizer(deployer),
        )

    def render(self, deployer: Manifest, workshop: Workshop) -> list[Manifest]:
        applications: dict[str, Object] = {}
        with malformed_as_mistake():
            spec = Field(deployer.object)["spec"]
            for generator in spec["generators"].items():
                try:
                    generated = list(_generated(generator, spec, workshop))
                except CannotRender as unknown:
                    workshop.leave_out(unknown.cause)
                    continue
                for application in generated:
                    if (name := metadata_text(application, "name")) in applications:
                        message = f"two Applications get the name {quote(name)}, which Argo CD refuses"
                        raise Mistake(
                            spec["template"]["metadata"]["name"].path, message, "add a parameter that differs"
                        )
                    # Whatever the template says, an Application is in the namespace of its set.
                    application["metadata"].pop("namespace", None)
                    if namespace := metadata_text(deployer.object, "namespace"):
                        application["metadata"]["namespace"] = namespace
                    applications[name] = application
        origin = Within(deployer, spec["template"].path)
        return [replace(deployer, object=each, origin=origin) for each in applications.values()]


def _maps_in(value: object) -> Iterator[Object]:
    if isinstance(value, dict):
        yield value
    for member in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _maps_in(member)


def _generated(generator: Field, spec: Field, workshop: Workshop) -> Iterator[Object]:
    style = Style.of(spec)
    for name, fields in generator.entries():
        if name == "selector" or not fields.present:
            continue
        if name == "list":
            found = generators.from_list(fields, style)
        elif name != "git":
            raise CannotRender(f"{name} generator" if name.isalpha() and len(name) < 30 else "unknown generator")
        elif workshop.is_ours(fields["repoURL"].text()):
            found = generators.from_git(fields, style, workshop.root, workshop.shown)
        else:
            raise CannotRender(ANOTHER_REPOSITORY)
        template = merge_patched(spec["template"].mapping(), _stated(fields["template"].mapping()))
        selector = generator["selector"].selector()
        for parameters in found:
            if not selector.requirements or selector.matches(dict(flattened(parameters))):
                yield _application(template, parameters, spec, style)


def _stated(value: Any) -> Any:
    """A generator's own template must spell out required fields, and overrides nothing where it leaves them empty."""
    return {key: _stated(each) for key, each in value.items() if each} if isinstance(value, dict) else value


def _application(template: Object, parameters: Object, spec: Field, style: Style) -> Object:
    filled = Field(style.filled(template, parameters, spec["template"].path), spec["template"].path)
    metadata = filled["metadata"].mapping()
    if not filled["metadata"]["finalizers"].items() and not spec["syncPolicy"]["preserveResourcesOnDeletion"].flag():
        metadata = metadata | {"finalizers": [FINALIZER]}
    application = {"metadata": metadata, "spec": filled["spec"].mapping()}
    patch = spec["templatePatch"]
    for document in read_documents("", style.filled(patch.text(), parameters, patch.path)):
        if not isinstance(document, Document) or not isinstance(document.value, dict):
            raise Mistake(patch.path, "once it is filled in, this is no YAML map", "check its indentation and quotes")
        application = merge_patched(application, document.value)
    metadata = dict(Field(application, patch.path)["metadata"].mapping())
    return {
        "apiVersion": f"{GROUP}/v1alpha1",
        "kind": "Application",
        "metadata": metadata,
        "spec": application.get("spec"),
    }
