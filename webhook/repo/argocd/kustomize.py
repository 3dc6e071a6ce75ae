"""A source that is a kustomization, which Argo CD edits before it builds it."""

import os

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Object
from webhook.repo.argocd.sources import ApplicationSource
from webhook.repo.kustomizations import NAMES
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.interface import Mistake, Workshop


def is_in(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in NAMES)


def render(source: ApplicationSource, workshop: Workshop) -> list[Manifest]:
    options = source.fields["kustomize"]
    if not is_in(source.folder):
        raise Mistake(options.path, "the source's path holds no kustomization", "add one, or remove this field")
    labels = {key: source.expanded(each.text()) for key, each in options["commonLabels"].entries()}
    expand = source.expanded if options["commonAnnotationsEnvsubst"].flag() else str
    edits: Object = {field: options[field].text() for field in ("namePrefix", "nameSuffix", "namespace")} | {
        "images": [_image(source.expanded(each.text())) for each in options["images"].items()],
        "replicas": [
            {"name": each["name"].text(), "count": _count(each["count"])} for each in options["replicas"].items()
        ],
        "commonAnnotations": {key: expand(each.text()) for key, each in options["commonAnnotations"].entries()},
        "patches": [each.mapping() for each in options["patches"].items()],
        "components": [
            each.text()
            for each in options["components"].items()
            if not options["ignoreMissingComponents"].flag() or workshop.holds(os.path.join(source.folder, each.text()))
        ],
    }
    if labels and options["labelWithoutSelector"].flag():
        edits["labels"] = [{"pairs": labels, "includeTemplates": options["labelIncludeTemplates"].flag()}]
    else:
        edits["commonLabels"] = labels
    return workshop.kustomize(source.folder, {field: each for field, each in edits.items() if each}, options.path)


def _image(text: str) -> Object:
    """As `kustomize edit set image` reads `[OLD=]NAME[:TAG][@DIGEST]`."""
    old, _, new = text.rpartition("=")
    rest, _, digest = new.partition("@")
    name, _, tag = rest.rpartition(":") if ":" in rest.rpartition("/")[2] else (rest, "", "")
    image = {"name": old or name, "newName": name if old else "", "newTag": tag, "digest": digest}
    return {field: each for field, each in image.items() if each not in ("", "*")}


def _count(count: Field) -> int:
    if not isinstance(count.value, str):
        return count.integer()
    if not (count.value.isascii() and count.value.isdigit() and len(count.value) < 10):
        raise Malformed(count.wrong_type("an integer"))
    return int(count.value)
