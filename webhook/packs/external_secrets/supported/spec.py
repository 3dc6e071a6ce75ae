"""The base of the supported types, and what in an object they do not cover."""

from collections.abc import Iterator
from functools import cache
from typing import TypeVar

import msgspec
from msgspec import inspect

from webhook.engine.fields import Field
from webhook.engine.model import Finding
from webhook.syntax.text import either, quote

S = TypeVar("S", bound="Spec")


class Spec(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    pass


def as_type(field: Field, type_: type[S]) -> S:
    """Raises `msgspec.ValidationError`."""
    return msgspec.convert(_without_nulls(field.mapping()), type_)


def unsupported(field: Field, type_: type[Spec]) -> Iterator[Finding]:
    """Each unknown field and each value that is not on offer. Without any, the first value of a wrong type."""
    if findings := list(_unknown(field, _described(type_))):
        yield from findings
        return
    try:
        as_type(field, type_)
    except msgspec.ValidationError as error:
        # It names types and fields, and no value.
        yield Finding(field.path, str(error), f"this cannot be used: {error}", "correct it")


def _without_nulls(value: object) -> object:
    """The API server drops a null only from a field that the CRD lists."""
    if isinstance(value, dict):
        return {name: _without_nulls(entry) for name, entry in value.items() if entry is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


@cache
def _described(type_: type[Spec]) -> inspect.Type:
    return inspect.type_info(type_)


def _unknown(field: Field, type_: inspect.Type) -> Iterator[Finding]:
    match type_, field.value:
        case inspect.UnionType(types=options), _:
            for option in options:
                yield from _unknown(field, option)
        case inspect.VarTupleType(item_type=item_type), list():
            for item in field.items():
                yield from _unknown(item, item_type)
        case inspect.LiteralType(values=values), str() | bool() if field.value not in values:
            yield field.finding(f"{quote(field.value)} is not supported", f"use {either(list(map(quote, values)))}")
        case inspect.StructType(fields=fields), dict():
            known = {each.encode_name: each.type for each in fields}
            for name, entry in field.entries():
                if name in known:
                    yield from _unknown(entry, known[name])
                elif entry.present:
                    remedy = f"remove it, or use {either(sorted(known))}"
                    yield Finding(entry.path, None, "gatehouse sync secrets does not support this field", remedy)
