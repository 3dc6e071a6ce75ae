"""The stores, Secrets and ConfigMaps that the operator's objects use, and the Secrets that they make."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from webhook.engine.fields import Field
from webhook.engine.links import Finder, Link, Made, Use, ref_to, uses_at
from webhook.engine.model import Change
from webhook.engine.resources import CONFIG_MAP, SECRET
from webhook.packs.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_PUSH_SECRET,
    EXTERNAL_SECRET,
    EXTERNAL_SECRETS,
    PUSH_SECRET,
    SECRET_STORE,
    STORES,
)
from webhook.packs.external_secrets.specs import (
    creation_policy,
    keeps_fetched,
    namespace_selectors,
    secret_spec,
    store_references,
    target_kind,
    target_name,
)
from webhook.syntax.selectors import Selector

_STORES = {store.kind: store for store in STORES}
_HOLDERS = {each.kind: each for each in (SECRET, CONFIG_MAP)}
_STORE = Link(None, "", SECRET_STORE, _STORES, has_own_rule=True, advisory=True)
_PUSHED = Link(None, "", SECRET, advisory=True)
_TEMPLATES = {
    EXTERNAL_SECRET: "spec.target.template",
    CLUSTER_EXTERNAL_SECRET: "spec.externalSecretSpec.target.template",
    PUSH_SECRET: "spec.template",
    CLUSTER_PUSH_SECRET: "spec.pushSecretSpec.template",
}
_WHOLE_KEY = re.compile(r"\^?(\(\.[*+]\)|\.[*+])\$?")
_KEY = re.compile(r"[-._a-zA-Z0-9]+")
# With these annotations, Reflector or kubernetes-replicator may copy the Secret into any other namespace.
_COPYING = ("reflector.v1.k8s.emberstack.com/", "replicator.v1.mittwald.de/")


def links() -> Iterator[Link | Finder]:
    for kind, template in _TEMPLATES.items():
        for field, holder in (("configMap", CONFIG_MAP), ("secret", SECRET)):
            yield Link(kind, f"{template}.templateFrom[].{field}", holder, key="items[].key", advisory=True)
    yield _STORE
    yield from (Finder(kind, uses=_stores_read, makes=_targets) for kind in EXTERNAL_SECRETS)
    yield from (Finder(kind, uses=_pushed) for kind in (PUSH_SECRET, CLUSTER_PUSH_SECRET))
    yield from (Finder(kind, uses=_credentials) for kind in STORES)


def _stores_read(change: Change) -> Iterator[Use]:
    for reference in {each.path: each for each in store_references(secret_spec(change))}.values():
        yield from uses_at(reference, _STORE, change.namespace)


def _pushed(change: Change) -> Iterator[Use]:
    spec = secret_spec(change)
    for reference in spec["secretStoreRefs"].items():
        yield from uses_at(reference, _STORE, change.namespace)
    # A template adds keys of its own, and a conversion renames them.
    items = [] if spec["template"].present else spec["data"].items()
    keys = [item["match"]["secretKey"] for item in items if item["conversionStrategy"].text() in ("", "None")]
    for use in uses_at(spec["selector"]["secret"], _PUSHED, change.namespace):
        yield use._replace(keys=tuple((key.text(), key.path) for key in keys if key.text()))


def _credentials(change: Change) -> Iterator[Use]:
    """Every provider names a Secret in a map with a `name` and a `key`, though a `secretRef` may need no key."""
    pending = [Field(change.new)["spec"]["provider"]]
    for field in pending:
        if isinstance(field.value, list):
            pending += field.items()
        elif isinstance(field.value, dict) and not _names_a_holder(field):
            pending += (each for _, each in field.entries())
        elif isinstance(field.value, dict):
            link = Link(None, "", _HOLDERS.get(field["type"].text() or SECRET.kind), key="key", advisory=True)
            yield from uses_at(field, link, change.namespace)


def _names_a_holder(field: Field) -> bool:
    return "name" in field.mapping() and ("key" in field.mapping() or str(field.path[-1]).lower().endswith("secretref"))


def _targets(change: Change) -> Iterator[Made]:
    spec = secret_spec(change)
    policy, holder = creation_policy(spec), _HOLDERS.get(target_kind(spec))
    if policy == "None" or not holder:
        return
    name, template = target_name(change), spec["target"]["template"]
    annotations = (*change.annotations, *template["metadata"]["annotations"].mapping())
    is_copied = any(key.startswith(_COPYING) for key in annotations)
    # As when a backup of a certificate is restored, which cert-manager then goes on to renew.
    only_seeds = spec["refreshPolicy"].text() == "CreatedOnce"
    keys, key_starts = _keys_written(spec)
    for namespace, selectors in _places(change):
        made = Made(
            name.path,
            ref_to(holder, namespace, name.text()),
            keys,
            key_starts,
            selectors,
            wipes=policy == "Owner" or (policy == "Orphan" and not only_seeds),
            only_adds=policy == "Merge",
            outlives=policy == "Orphan",
            has_own_rule=True,
            to_share="set creationPolicy: Merge",
        )
        yield made
        if is_copied:
            yield replace(made, target=made.target._replace(namespace=""), selectors=(), is_guess=True)


def _places(change: Change) -> Iterator[tuple[str, tuple[Selector, ...]]]:
    if change.kind == EXTERNAL_SECRET.kind:
        yield change.namespace, ()
        return
    spec = Field(change.new)["spec"]
    yield from ((each.text(), ()) for each in spec["namespaces"].items())
    if selectors := namespace_selectors(spec):
        yield "", selectors


def _keys_written(spec: Field) -> tuple[frozenset[str] | None, tuple[str, ...]]:
    """The target's keys, or None where they are unknown, and how the further keys from `dataFrom` start."""
    template = spec["target"]["template"]
    keys = set(template["data"].mapping())
    for source in (each for each in template["templateFrom"].items() if each["target"].text().lower() in ("", "data")):
        items = [*source["configMap"]["items"].items(), *source["secret"]["items"].items()]
        if source["literal"].present or any(item["templateAs"].text() == "KeysAndValues" for item in items):
            return None, ()
        keys.update(item["key"].text() for item in items)
    starts: tuple[str, ...] = ()
    if keeps_fetched(template):
        keys.update(item["secretKey"].text() for item in spec["data"].items())
        starts = tuple(map(_start_of_keys, spec["dataFrom"].items()))
    is_known = (keys or starts) and all(starts) and not any("{{" in key or "$" in key for key in keys)
    return (frozenset(keys), starts) if is_known else (None, ())


def _start_of_keys(item: Field) -> str:
    """Only the provider knows the keys of `dataFrom`, but a last rewrite of the whole key fixes how they start."""
    last = next((step["regexp"] for step in reversed(item["rewrite"].items())), Field(None))
    start = _KEY.match(last["target"].text()) if _WHOLE_KEY.fullmatch(last["source"].text()) else None
    return start[0] if start else ""
