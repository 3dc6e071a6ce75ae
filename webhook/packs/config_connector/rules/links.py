"""The references by which one Config Connector object names another."""

from collections.abc import Iterator

from webhook.engine.links import Link
from webhook.packs.config_connector.catalog import Catalog


def links_of(catalog: Catalog) -> Iterator[Link]:
    """A reference that the catalog gives no kind for counts only where it states one."""
    kinds = {resource.kind: resource for resource in catalog.resources}
    for kind, user in zip(catalog.kinds, catalog.resources, strict=True):
        for path in dict.fromkeys([*kind.ref_kinds, *kind.object_refs]):
            yield Link(user, f"spec.{path}", kinds.get(kind.ref_kinds.get(path, "")), kinds, unless="external")
