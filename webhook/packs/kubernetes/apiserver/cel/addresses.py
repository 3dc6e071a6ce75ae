"""Kubernetes' CEL functions for IP addresses and CIDRs."""

import re
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from webhook.packs.kubernetes.apiserver.cel.amounts import parses


def _address(text: str) -> IPv4Address | IPv6Address:
    try:
        address = ip_address(text)
    except ValueError:
        raise ValueError("a string is not an IP address") from None
    if isinstance(address, IPv6Address) and (address.scope_id or address.ipv4_mapped):
        raise ValueError("an IP address has a zone, or is IPv4 written as IPv6")
    return address


def _cidr(text: str) -> str:
    host, _, length = text.partition("/")
    if not re.fullmatch("0|[1-9][0-9]{0,2}", length) or int(length) > _address(host).max_prefixlen:
        raise ValueError("a string is not a CIDR")
    return f"{_address(host)}/{length}"


def _network(text: str) -> Any:
    return ip_network(_cidr(text), strict=False)


def _contains_cidr(outer: str, inner: str) -> bool:
    return bool(_network(outer).version == _network(inner).version and _network(inner).subnet_of(_network(outer)))


def _is_link_local_multicast(text: str) -> bool:
    address = _address(text)
    packed = address.packed
    return packed[:3] == b"\xe0\0\0" if address.version == 4 else packed[0] == 0xFF and packed[1] & 0x0F == 2


def _is_global_unicast(text: str) -> bool:
    address = _address(text)
    special = address.is_unspecified or address.is_loopback or address.is_multicast or address.is_link_local
    return not special and text != "255.255.255.255"


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ip(string)": lambda text: str(_address(text)),
    "isIP(string)": parses(_address),
    "ip.isCanonical(string)": lambda text: str(_address(text)) == text,
    "string.family()": lambda text: _address(text).version,
    "string.isUnspecified()": lambda text: _address(text).is_unspecified,
    "string.isLoopback()": lambda text: _address(text).is_loopback,
    "string.isLinkLocalMulticast()": _is_link_local_multicast,
    "string.isLinkLocalUnicast()": lambda text: _address(text).is_link_local,
    "string.isGlobalUnicast()": _is_global_unicast,
    "cidr(string)": _cidr,
    "isCIDR(string)": parses(_cidr),
    "string.containsIP(string)": lambda cidr, text: _address(text) in _network(cidr),
    "string.containsCIDR(string)": _contains_cidr,
    "string.ip()": lambda cidr: cidr.partition("/")[0],
    "string.masked()": lambda cidr: str(_network(cidr)),
    "string.prefixLength()": lambda cidr: _network(cidr).prefixlen,
}
