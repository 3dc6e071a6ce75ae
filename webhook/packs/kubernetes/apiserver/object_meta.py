"""The API server's own checks of `metadata`, in a custom resource and in the resources embedded in one."""

from collections.abc import Iterator

from webhook.engine.fields import Field, Malformed
from webhook.engine.metadata import annotation_findings, label_findings
from webhook.engine.model import Finding, Object, Path
from webhook.packs.kubernetes.apiserver.decoding import unknown_field
from webhook.syntax.labels import label_key_fault
from webhook.syntax.names import is_dns_label, is_dns_subdomain, is_path_segment
from webhook.syntax.text import quote

_FIELDS = {
    *("name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"),
    *("uid", "resourceVersion", "generation", "selfLink", "managedFields"),
    *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
}
_OWNER_NEEDS = ("apiVersion", "kind", "name", "uid")
_NAME_SYNTAX = 'use at most 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end'


def resource_findings(path: Path, resource: Object) -> Iterator[Finding]:
    obj = Field(resource, path)
    try:
        metadata = obj["metadata"]
        given = metadata.mapping()
        if not given.keys() <= _FIELDS:
            unused = _FIELDS - given.keys()
            yield from (unknown_field(metadata.path, key, unused) for key in given if key not in _FIELDS)
        yield from _embedded_findings(obj) if path else _name_findings(metadata)
        if (namespace := metadata["namespace"]).text() and not is_dns_label(namespace.text()):
            remedy = "use at most 63 lower-case letters, digits and hyphens"
            yield namespace.finding(f"{quote(namespace.value)} cannot name a namespace", remedy)
        if "labels" in given:
            yield from label_findings(metadata["labels"])
        if "annotations" in given:
            yield from annotation_findings(metadata["annotations"])
        for finalizer in metadata["finalizers"].items():
            if fault := label_key_fault(finalizer.text()):
                yield finalizer.finding(f"finalizer {quote(finalizer.value)} {fault[0]}", fault[1])
        for owner in metadata["ownerReferences"].items():
            yield from _missing(owner, _OWNER_NEEDS)
    except Malformed as malformed:
        yield malformed.finding


def _name_findings(metadata: Field) -> Iterator[Finding]:
    name, prefix = metadata["name"], metadata["generateName"]
    if not name.text() and not prefix.text():
        yield name.finding("the object has no name", "give it one")
    if name.text() and not is_dns_subdomain(name.text()):
        yield name.finding(f"{quote(name.value)} is not a valid name", _NAME_SYNTAX)
    if prefix.text() and not is_dns_subdomain(prefix.text().removesuffix("-") + "a" * prefix.text().endswith("-")):
        yield prefix.finding(f"{quote(prefix.value)} cannot start a name", _NAME_SYNTAX)


def _embedded_findings(obj: Field) -> Iterator[Finding]:
    yield from _missing(obj, ("apiVersion", "kind"))
    api_version, kind, name = obj["apiVersion"], obj["kind"], obj["metadata"]["name"]
    if api_version.text().count("/") > 1:
        yield api_version.finding(f"{quote(api_version.value)} is no API version", 'write it like "apps/v1"')
    if kind.text() and not (is_dns_label(kind.text().lower()) and kind.text()[0].isalpha()):
        yield kind.finding(f"{quote(kind.value)} cannot name a kind", 'write it like "ConfigMap"')
    if name.text() and not is_path_segment(name.text()):
        yield name.finding(f"{quote(name.value)} is not a valid name", 'leave out "/" and "%"')


def _missing(parent: Field, keys: tuple[str, ...]) -> Iterator[Finding]:
    return (parent[key].finding(f"{quote(key)} is required", "add it") for key in keys if not parent[key].text())
