"""Finds what the API server would refuse in metadata: wrong types, and labels or annotations that are not valid."""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.syntax.labels import MAX_ANNOTATION_BYTES, annotation_key_fault, label_key_fault, name_fault
from webhook.syntax.text import quote


def malformed_metadata(change: Change) -> Iterator[Finding]:
    """What would stop the API server from decoding an object's metadata, such as an unquoted number."""
    metadata = change.new.get("metadata")
    if not isinstance(metadata, dict):
        if metadata is not None:
            yield Field(metadata, ("metadata",)).wrong_type("a map")
        return
    for field in ("name", "namespace"):
        if not isinstance(value := metadata.get(field), str) and value is not None:
            yield Field(value, ("metadata", field)).wrong_type("a string")
    for field, texts in (("labels", change.labels), ("annotations", change.annotations)):
        entries = metadata.get(field)
        # A change has the object's own map only if that holds nothing but text.
        if entries is None or entries is texts:
            continue
        if not isinstance(entries, dict):
            yield Field(entries, ("metadata", field)).wrong_type("a map")
        else:
            for _, entry in Field(entries, ("metadata", field)).entries():
                if entry.present and not isinstance(entry.value, str):
                    yield entry.wrong_type("a string")


def label_findings(labels: Field) -> Iterator[Finding]:
    for key, entry in labels.entries():
        if fault := label_key_fault(key):
            yield Finding(entry.path, key, f"label key {quote(key)} {fault[0]}", fault[1])
        if not isinstance(entry.value, str | None):
            yield entry.wrong_type("a string")
        elif entry.value and (fault := name_fault(entry.value)):
            # In a tuple, so that a bad value is not taken for a bad key with the same text.
            yield Finding(entry.path, (entry.value,), f"label value {quote(entry.value)} {fault[0]}", fault[1])


def annotation_findings(annotations: Field) -> Iterator[Finding]:
    size = 0
    for key, entry in annotations.entries():
        if fault := annotation_key_fault(key):
            yield Finding(entry.path, key, f"annotation key {quote(key)} {fault[0]}", fault[1])
        if isinstance(entry.value, str | None):
            size += len((key + entry.text()).encode(errors="surrogatepass"))
        else:
            yield entry.wrong_type("a string")
    if size > MAX_ANNOTATION_BYTES:
        message = f"keys and values take {size} bytes, and Kubernetes allows {MAX_ANNOTATION_BYTES}"
        yield Finding(annotations.path, size, message, "move the large values to a ConfigMap")
