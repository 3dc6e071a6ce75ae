"""A source that is a chart, with the values that Argo CD gives it."""

import os
import re
from collections.abc import Iterator
from functools import partial

from webhook.engine.fields import Field
from webhook.engine.model import metadata_text
from webhook.repo.argocd import globs
from webhook.repo.argocd.sources import ApplicationSource
from webhook.repo.documents import ReadError
from webhook.repo.files import read_text
from webhook.repo.helm import releases, values
from webhook.repo.helm.charts import chart_at
from webhook.repo.helm.releases import Release
from webhook.repo.helm.values import Layer, ValueSetting
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.interface import ANOTHER_REPOSITORY, CannotRender, Failed, Mistake, Workshop
from webhook.syntax.text import quote

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_BARE_COMMA = re.compile(r"(?<!\\),")


def render(source: ApplicationSource, workshop: Workshop) -> list[Manifest]:
    application, options, path = source.application, source.fields["helm"], source.fields["path"]
    release = Release(
        chart_at(workshop, os.path.relpath(source.folder, workshop.root), path.path, ""),
        options["releaseName"].text() or metadata_text(application.object, "name"),
        options["namespace"].text() or Field(application.object)["spec"]["destination"]["namespace"].text(),
        application.locate(source.fields.path),
        list(_layers(source, workshop)),
        list(_settings(source, workshop)),
        crds=not options["skipCrds"].flag(),
        checks_schema=not options["skipSchemaValidation"].flag(),
        kube_version=options["kubeVersion"].text(),
        api_versions=[each.text() for each in options["apiVersions"].items()],
    )
    return releases.render(release, workshop)


def _layers(source: ApplicationSource, workshop: Workshop) -> Iterator[Layer]:
    options = source.fields["helm"]
    for file in _value_files(source, workshop):
        workshop.use(file)
        yield from values.from_file(workshop.shown(file))
    if options["valuesObject"].present:
        yield values.from_field(options["valuesObject"].mapping(), source.application, options["valuesObject"].path)
    else:
        yield from values.from_text(options["values"].text(), source.application, options["values"].path)


def _value_files(source: ApplicationSource, workshop: Workshop) -> list[str]:
    """Each file counts once. One that is named keeps its own place, even if an earlier glob matches it."""
    options = source.fields["helm"]
    is_optional = options["ignoreMissingValueFiles"].flag()
    found: list[tuple[str, bool]] = []
    for entry in options["valueFiles"].items():
        start, text = _start_of(entry, source, workshop)
        path = os.path.normpath(os.path.join(start, text))
        if globs.is_glob(text):
            matches = globs.value_files(workshop.root, os.path.relpath(path, workshop.root))
            if not matches and not is_optional:
                raise Mistake(
                    entry.path, f"{quote(text)} matches no file", "correct it, or set ignoreMissingValueFiles"
                )
            found += [(os.path.realpath(os.path.join(workshop.root, each)), False) for each in matches]
        elif not is_optional or os.path.lexists(path):
            found.append((workshop.locate(text, entry.path, start=start), True))
    named = {file for file, is_named in found if is_named}
    return list(dict.fromkeys(file for file, is_named in found if is_named or file not in named))


def _start_of(entry: Field, source: ApplicationSource, workshop: Workshop) -> tuple[str, str]:
    """The folder that a file's path starts from, and the rest of the path."""
    first, _, rest = entry.text().partition("/")
    for other in Field(source.application.object)["spec"]["sources"].items():
        if other["ref"].text() and first == f"${other['ref'].text()}":
            if not workshop.is_ours(other["repoURL"].text()):
                raise CannotRender(ANOTHER_REPOSITORY)
            return workshop.root, source.expanded(rest).lstrip("/")
    if _URL.match(text := source.expanded(entry.text())):
        raise CannotRender("remote values")
    return (workshop.root, text.lstrip("/")) if text.startswith("/") else (source.folder, text)


def _settings(source: ApplicationSource, workshop: Workshop) -> Iterator[ValueSetting]:
    options = source.fields["helm"]
    for parameter in options["parameters"].items():
        text = source.expanded(parameter["value"].text())
        is_list = text.startswith("{") and text.endswith("}")
        yield ValueSetting(
            parameter["name"].text(),
            text if is_list else _BARE_COMMA.sub(r"\\,", text),
            partial(source.application.locate, parameter["value"].path),
            "set-string" if parameter["forceString"].flag() else "set",
        )
    for parameter in options["fileParameters"].items():
        start, text = _start_of(parameter["path"], source, workshop)
        content = read_text(workshop.shown(workshop.locate(text, parameter["path"].path, start=start)))
        if isinstance(content, ReadError):
            raise Failed(content)
        yield ValueSetting(
            parameter["name"].text(), content, partial(source.application.locate, parameter.path), "set-literal"
        )
