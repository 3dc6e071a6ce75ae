"""Reads the spec of an ExternalSecret or a PushSecret, with the defaults that a file has not been given yet."""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.links import NAME_PATH
from webhook.engine.model import Change
from webhook.packs.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_PUSH_SECRET,
    PUSH_SECRET,
    SECRET_STORE,
)
from webhook.syntax.selectors import Selector

_NESTED = {CLUSTER_EXTERNAL_SECRET.kind: "externalSecretSpec", CLUSTER_PUSH_SECRET.kind: "pushSecretSpec"}


def secret_spec(change: Change) -> Field:
    """The object's own spec or, for a cluster-wide kind, the spec that it copies into each namespace."""
    spec = Field(change.new)["spec"]
    return spec[_NESTED[change.kind]] if change.kind in _NESTED else spec


def pushes(change: Change) -> bool:
    return change.kind in (PUSH_SECRET.kind, CLUSTER_PUSH_SECRET.kind)


def rewrites(change: Change) -> Iterator[Field]:
    """Each step that renames keys, of an ExternalSecret's `dataFrom` or a PushSecret's `dataTo`."""
    for item in secret_spec(change)["dataTo" if pushes(change) else "dataFrom"].items():
        yield from item["rewrite"].items()


def secret_keys(spec: Field) -> set[str] | None:
    """The keys that are fetched, or None where that is unknown. Only the provider knows those of `dataFrom`."""
    keys = {item["secretKey"].text() for item in spec["data"].items()}
    # The CRD takes no "$", so a key with one is a placeholder in a file.
    is_known = keys and not spec["dataFrom"].items() and not any("$" in key for key in keys)
    return keys if is_known else None


def template_of(change: Change) -> Field:
    spec = secret_spec(change)
    return (spec if pushes(change) else spec["target"])["template"]


def keeps_fetched(template: Field) -> bool:
    """Whether the fetched keys reach the target. A template's own keys take their place, unless it merges."""
    has_own_keys = template["data"].mapping() or template["templateFrom"].items()
    return template["mergePolicy"].text() == "Merge" or not has_own_keys


def target_name(change: Change) -> Field:
    """The field that names an ExternalSecret's target. The last resort is the object's own name."""
    names = (secret_spec(change)["target"]["name"], Field(change.new)["spec"]["externalSecretName"])
    return next((each for each in names if each.text()), Field(change.name, NAME_PATH))


def namespace_selectors(spec: Field) -> tuple[Selector, ...]:
    """Those of a ClusterExternalSecret's own spec. One match is enough."""
    selectors = (spec["namespaceSelector"], *spec["namespaceSelectors"].items())
    return tuple(each.selector() for each in selectors if each.present)


def creation_policy(spec: Field) -> str:
    return spec["target"]["creationPolicy"].text() or "Owner"


def deletion_policy(spec: Field) -> str:
    return spec["target"]["deletionPolicy"].text() or "Retain"


def target_kind(spec: Field) -> str:
    """For example `Secret`, `ConfigMap` or `Application.argoproj.io`."""
    manifest = spec["target"]["manifest"]
    group = manifest["apiVersion"].text().rpartition("/")[0]
    return (manifest["kind"].text() or "Secret") + (f".{group}" if group else "")


def store_named(reference: Field) -> tuple[str, str]:
    """The kind and the name."""
    return reference["kind"].text() or SECRET_STORE.kind, reference["name"].text()


def item_stores(spec: Field) -> Iterator[tuple[Field, Field]]:
    """Each item with the reference that it reads through. An item that a generator fills reads through none."""
    for item in (*spec["data"].items(), *spec["dataFrom"].items()):
        source = item["sourceRef"]
        if source["storeRef"].present:
            yield item, source["storeRef"]
        elif not source["generatorRef"].present:
            yield item, spec["secretStoreRef"]


def store_references(spec: Field) -> Iterator[Field]:
    return (reference for _, reference in item_stores(spec))


def secret_templates(change: Change) -> Iterator[Field]:
    """The templates that are given the secret's keys, in the order in which the operator runs them."""
    if not (template := template_of(change)).present:
        return iter(())
    maps = [template["data"]]
    # On a target that is given as a manifest, labels and annotations are copied as they are.
    if not secret_spec(change)["target"]["manifest"].present:
        maps += [template["metadata"]["labels"], template["metadata"]["annotations"]]
    literals = (item["literal"] for item in template["templateFrom"].items())
    return filter(_has_action, (*literals, *(text for each in maps for _, text in each.entries())))


def key_templates(change: Change) -> Iterator[Field]:
    """The templates that rename a key, which they are given as `.value`."""
    return filter(_has_action, (step["transform"]["template"] for step in rewrites(change)))


def writes_nothing(change: Change) -> bool:
    """Whether creationPolicy is None, under which the operator never runs the `secret_templates`."""
    return creation_policy(secret_spec(change)) == "None"


def has_former_engine(change: Change) -> bool:
    """Engine v1, which older operators had, knew other functions and let a missing key pass."""
    default = "v1" if change.version == "v1alpha1" and not pushes(change) else "v2"
    return (secret_spec(change)["target"]["template"]["engineVersion"].text() or default) == "v1"


def _has_action(template: Field) -> bool:
    return "{{" in template.text()
