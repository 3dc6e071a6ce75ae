"""Outgoing HTTP by the rules of Go's programs, for which a cluster's proxy settings are written.

aiohttp's `trust_env` knows no CIDR in NO_PROXY, and adds a login from ~/.netrc to calls that have their own.
"""

import ipaddress
import os
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from webhook.engine.errors import InputError
from webhook.syntax.text import quote

_DEFAULT_PORTS = {"http": 80, "https": 443}

_Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def session_for(url: str, **options: Any) -> aiohttp.ClientSession:
    """A session for calls to the server at `url`. Call `proxy_for` at the start, to refuse a bad setting early."""
    return aiohttp.ClientSession(proxy=proxy_for(url), trust_env=False, **options)


def proxy_for(url: str) -> str | None:
    """The proxy that HTTPS_PROXY or HTTP_PROXY names for `url`, unless NO_PROXY exempts it or it is on loopback."""
    try:
        target = urlsplit(url)
        host, port = target.hostname or "", target.port or _DEFAULT_PORTS[target.scheme]
    except (ValueError, KeyError):
        host = ""
    if not host:
        raise InputError(f"the address {quote(url.rpartition('@')[2])} is not valid: expected https://HOST[:PORT]")
    variable, address = f"{target.scheme.upper()}_PROXY", _address(host)
    if not (proxy := _setting(variable)) or host == "localhost" or (address and address.is_loopback):
        return None
    if any(_exempts(entry.strip(), host, port) for entry in _setting("NO_PROXY").lower().split(",")):
        return None
    return checked_proxy(proxy if "://" in proxy else f"http://{proxy}", variable)


def checked_proxy(proxy: str, setting: str) -> str:
    try:
        parts = urlsplit(proxy)
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0:
            return proxy
    except ValueError:
        pass
    # The value is not shown, because it may hold a password.
    raise InputError(f"{setting} is not valid: expected http://HOST:PORT or https://HOST:PORT (SOCKS is not supported)")


def _setting(name: str) -> str:
    return (os.environ.get(name) or os.environ.get(name.lower(), "")).strip()


def _exempts(entry: str, host: str, port: int) -> bool:
    """Whether one entry of NO_PROXY covers the server. One that is malformed covers nothing."""
    if entry == "*":
        return True
    address = _address(host)
    if "/" in entry:
        try:
            return address is not None and address in ipaddress.ip_network(entry, strict=False)
        except ValueError:
            return False
    name = entry if _address(entry) else entry.removesuffix(f":{port}").strip("[]")
    if address:
        return address == _address(name)
    # "example.com" covers itself and its subdomains, while ".example.com" and "*.example.com" cover only those.
    if name.startswith((".", "*.")):
        return host.endswith(name.removeprefix("*"))
    return bool(name) and f".{host}".endswith(f".{name}")


def _address(text: str) -> _Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
