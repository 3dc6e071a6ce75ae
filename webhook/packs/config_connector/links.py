"""Finds the references by which one Config Connector object names another."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from webhook.engine.model import Change, Path
from webhook.packs.config_connector.catalog import Catalog

# A field's name says little of its kind (`kmsKeyRef`, `serviceRef`), except where it ends in one of these.
_TELLING = ("Bucket", "Dataset", "Folder", "Project", "ServiceAccount", "Subnetwork", "Topic")


class Link(NamedTuple):
    path: Path
    # Those that the object may have, and what to call it.
    kinds: Collection[str]
    noun: str
    namespace: str
    name: str


def links_in(change: Change, catalog: Catalog) -> Iterator[Link]:
    for path, reference in _references(change.new.get("spec"), ("spec",), ""):
        field = next(step for step in reversed(path) if isinstance(step, str))
        # Those name Kubernetes Secrets and accounts, which other tools usually make.
        if field.lower().endswith(("secretref", "secretkeyref")) and not change.group.startswith("secretmanager."):
            continue
        kinds = _kinds(catalog, field.removesuffix("s").removesuffix("Ref"), str(reference.get("kind") or ""))
        noun = next(iter(kinds)) if len(kinds) == 1 else "Config Connector object"
        if kinds and "key" not in reference:
            namespace = str(reference.get("namespace") or change.namespace)
            yield Link((*path, "name"), kinds, noun, namespace, str(reference["name"]))


def _references(value: object, path: Path, field: str) -> Iterator[tuple[Path, dict[str, object]]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _references(item, (*path, index), field)
    elif isinstance(value, dict):
        if field.endswith(("Ref", "Refs")) and isinstance(value.get("name"), str) and value["name"]:
            yield from [] if value.get("external") else [(path, value)]
        for key, member in value.items():
            yield from _references(member, (*path, key), key)


@cache
def _kinds(catalog: Catalog, stem: str, stated: str) -> frozenset[str]:
    names = {kind.kind for kind in catalog.kinds}
    if stated:
        return frozenset(names & {stated})
    ending = next((each for each in _TELLING if stem.lower().endswith(each.lower())), "")
    return frozenset(name for name in names if name.endswith(ending))
