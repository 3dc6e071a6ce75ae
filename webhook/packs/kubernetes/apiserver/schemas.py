"""The part of OpenAPI that CRDs are written in."""

from typing import Any

import msgspec
from msgspec import field


class Validation(msgspec.Struct, frozen=True, rename="camel"):
    rule: str
    message: str = ""
    message_expression: str = ""
    field_path: str = ""
    optional_old_self: bool = False


class Schema(msgspec.Struct, rename="camel", eq=False):
    """What shapes an object. The keywords that only judge a value are left to jsonschema-rs."""

    type: str = ""
    format: str = ""
    nullable: bool = False
    default: Any = None
    properties: dict[str, "Schema"] = {}
    additional_properties: "Schema | bool | None" = None
    items: "Schema | None" = None
    keeps_unknown: bool = field(default=False, name="x-kubernetes-preserve-unknown-fields")
    is_resource: bool = field(default=False, name="x-kubernetes-embedded-resource")
    list_type: str = field(default="", name="x-kubernetes-list-type")
    list_keys: list[str] = field(default_factory=list, name="x-kubernetes-list-map-keys")
    validations: list[Validation] = field(default_factory=list, name="x-kubernetes-validations")

    def member(self, key: str) -> "Schema | None":
        others = self.additional_properties
        return self.properties.get(key) or (others if isinstance(others, Schema) else None)

    def item_key(self, item: object) -> bytes:
        """What tells an item of a set, or of a list with keys, from the others."""
        if self.list_type == "map" and isinstance(item, dict):
            item = [item.get(key) for key in self.list_keys]
        return canonical(item)


def canonical(value: object) -> bytes:
    """For comparing values, since to `==` 1 and true are the same."""
    return msgspec.json.encode(value, order="deterministic")
