"""Kubernetes' syntax and size limits for labels and annotations."""

import re
from collections.abc import Iterator

from webhook.core.fields import Field
from webhook.core.model import Finding
from webhook.core.names import is_dns_subdomain
from webhook.core.text import quote

MAX_NAME = 63
MAX_ANNOTATION_BYTES = 256 * 1024

_NAME = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?")
_SYNTAX = 'use letters, digits, "-", "_" and ".", with a letter or digit at each end'
_PREFIX_SYNTAX = 'start it with a lower-case domain of at most 253 characters, as in "example.com/team"'


def label_findings(labels: Field) -> Iterator[Finding]:
    for key, entry in labels.entries():
        if fault := _key_fault(key):
            yield Finding(entry.path, key, f"label key {quote(key)} {fault[0]}", fault[1])
        if not isinstance(entry.value, str | None):
            yield entry.wrong_type("a string")
        elif entry.value and (fault := _name_fault(entry.value)):
            # In a tuple, so that a bad value is not taken for a bad key with the same text.
            yield Finding(entry.path, (entry.value,), f"label value {quote(entry.value)} {fault[0]}", fault[1])


def annotation_findings(annotations: Field) -> Iterator[Finding]:
    size = 0
    for key, entry in annotations.entries():
        if fault := _key_fault(_lower_as_go(key)):
            yield Finding(entry.path, key, f"annotation key {quote(key)} {fault[0]}", fault[1])
        if isinstance(entry.value, str | None):
            size += len((key + entry.text()).encode(errors="surrogatepass"))
        else:
            yield entry.wrong_type("a string")
    if size > MAX_ANNOTATION_BYTES:
        message = f"keys and values take {size} bytes, and Kubernetes allows {MAX_ANNOTATION_BYTES}"
        yield Finding(annotations.path, size, message, "move the large values to a ConfigMap")


def _key_fault(key: str) -> tuple[str, str] | None:
    """What is wrong with a key, and the remedy."""
    prefix, slash, name = key.rpartition("/")
    if "/" in prefix:
        return 'has more than one "/"', 'write it as "name" or "example.com/name"'
    if slash and not is_dns_subdomain(prefix):
        return "has a prefix that is not a DNS subdomain", _PREFIX_SYNTAX
    if slash and len(name) > MAX_NAME:
        return f'has {len(name)} characters after the "/"', f"shorten that part to {MAX_NAME}"
    return _name_fault(name)


def _name_fault(name: str) -> tuple[str, str] | None:
    if len(name) > MAX_NAME:
        return f"has {len(name)} characters", f"shorten it to {MAX_NAME}"
    return None if _NAME.fullmatch(name) else ("is not valid", _SYNTAX)


def _lower_as_go(key: str) -> str:
    """An annotation's key is checked in lower case. Python alone would turn this one letter into two."""
    return key.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower()
