"""Kubernetes' syntax and size limits for labels and annotations."""

import re

from webhook.syntax.names import is_dns_subdomain

MAX_NAME = 63
MAX_ANNOTATION_BYTES = 256 * 1024

_NAME = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?")
_SYNTAX = 'use letters, digits, "-", "_" and ".", with a letter or digit at each end'
_PREFIX_SYNTAX = 'start it with a lower-case domain of at most 253 characters, as in "example.com/team"'


def label_key_fault(key: str) -> tuple[str, str] | None:
    """What is wrong with a key, and the remedy."""
    prefix, slash, name = key.rpartition("/")
    if "/" in prefix:
        return 'has more than one "/"', 'write it as "name" or "example.com/name"'
    if slash and not is_dns_subdomain(prefix):
        return "has a prefix that is not a DNS subdomain", _PREFIX_SYNTAX
    if slash and len(name) > MAX_NAME:
        return f'has {len(name)} characters after the "/"', f"shorten that part to {MAX_NAME}"
    return name_fault(name)


def name_fault(name: str) -> tuple[str, str] | None:
    """For a label's value, or the part of a key after its prefix."""
    if len(name) > MAX_NAME:
        return f"has {len(name)} characters", f"shorten it to {MAX_NAME}"
    return None if _NAME.fullmatch(name) else ("is not valid", _SYNTAX)


def annotation_key_fault(key: str) -> tuple[str, str] | None:
    """Kubernetes checks this key in lower case. Go makes one letter of a dotted I, where Python would make two."""
    return label_key_fault(key.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower())
