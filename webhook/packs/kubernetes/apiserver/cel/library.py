"""The functions that Kubernetes adds to CEL.

The library lets Python define no type. So an address, a CIDR, a URL or a version is a string here, in one spelling for
each value, and a quantity is a list. That lets through some expressions that a cluster would not store.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from itertools import islice, pairwise, product
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from cel_expr_python import cel

from webhook.packs.kubernetes.apiserver import formats
from webhook.packs.kubernetes.apiserver.cel import addresses, amounts, conversions
from webhook.syntax.labels import label_key_fault, name_fault
from webhook.syntax.names import is_dns_label, is_dns_subdomain

_VARIABLES = ("self", "oldSelf", "object", "oldObject", "params", "namespaceObject", "request")
_EXTENSIONS = ("bindings", "lists", "optional", "sets", "strings", "two-var-comprehensions")
_TYPES = {
    "string": [cel.Type.STRING],
    "int": [cel.Type.INT],
    "bool": [cel.Type.BOOL],
    "list": [cel.Type.LIST],
    "duration": [cel.Type.DURATION],
    "timestamp": [cel.Type.TIMESTAMP],
    "scalar": [cel.Type.INT, cel.Type.UINT, cel.Type.DOUBLE, cel.Type.BOOL],
    # At run time the library matches no argument to a parameter of type dyn.
    "any": [cel.Type.STRING, cel.Type.INT, cel.Type.DOUBLE, cel.Type.BOOL, cel.Type.MAP, cel.Type.LIST],
}
_SIGNATURE = re.compile(r"(?:(string|list|duration|timestamp)\.)?([\w.]+)\((.*)\)")

_NAME_FORMATS: dict[str, Callable[[str], bool]] = {
    "dns1123Label": is_dns_label,
    "dns1123Subdomain": is_dns_subdomain,
    "dns1035Label": lambda text: is_dns_label(text) and text[0].isalpha(),
}


def _as_prefix(test: Callable[[str], bool]) -> Callable[[str], bool]:
    return lambda text: test(re.sub(".-$", "a", text))


_NAMED_FORMATS: dict[str, Callable[[str], bool]] = {
    **_NAME_FORMATS,
    **{f"{name}Prefix": _as_prefix(test) for name, test in _NAME_FORMATS.items()},
    "qualifiedName": lambda text: not label_key_fault(text),
    "labelValue": lambda text: not text or not name_fault(text),
    **{name: partial(formats.holds, name) for name in ("uri", "uuid", "byte", "date", "datetime")},
}


def environment() -> cel.Env:
    config = cel.NewEnvConfigFromYaml("extensions:\n" + "".join(f"- name: {name}\n" for name in _EXTENSIONS))
    return cel.NewEnv(config=config, variables=dict.fromkeys(_VARIABLES, cel.Type.DYN), functions=_declarations())


def _declarations() -> list[cel.FunctionDecl]:
    overloads = defaultdict(list)
    for signature, function in _functions():
        parts = _SIGNATURE.fullmatch(signature)
        assert parts
        receiver, name, parameters = parts.groups()
        names = filter(None, [receiver, *parameters.split(", ")])
        for index, types in enumerate(product(*(_TYPES[each] for each in names))):
            overloads[name].append(
                cel.Overload(f"{signature}{index}", cel.Type.DYN, types, is_member=bool(receiver), impl=function)
            )
    return [cel.FunctionDecl(name, each) for name, each in overloads.items()]


def _functions() -> Iterator[tuple[str, Callable[..., Any]]]:
    """Each signature, with its receiver in front if it has one."""
    functions: dict[str, Callable[..., Any]] = {
        "list.isSorted()": lambda items: all(first <= second for first, second in pairwise(items)),
        "sameItems(list, list)": lambda first, second: len(first) == len(second) and all(x in first for x in second),
        "union(list, list)": lambda first, second: first + [item for item in second if item not in first],
        "list.sum()": _sum,
        "list.min()": min,
        "list.max()": max,
        "list.firstPlaceOf(any)": lambda items, item: items.index(item) if item in items else -1,
        "list.lastPlaceOf(any)": lambda items, item: max((i for i, x in enumerate(items) if x == item), default=-1),
        "string.firstPlaceOf(string)": str.find,
        "string.firstPlaceOf(string, int)": str.find,
        "string.lastPlaceOf(string)": str.rfind,
        "string.lastPlaceOf(string, int)": lambda text, part, start: text.rfind(part, 0, start + len(part)),
        "string.find(string)": lambda text, pattern: "".join(_find_all(text, pattern, 1)),
        "string.findAll(string)": _find_all,
        "string.findAll(string, int)": _find_all,
        "url(string)": _url,
        "isURL(string)": formats.is_request_uri,
        "string.getScheme()": lambda url: urlsplit(url).scheme,
        "string.getHost()": _host,
        "string.getHostname()": lambda url: re.sub(r":[0-9]*$", "", _host(url)).strip("[]"),
        "string.getPort()": lambda url: "".join(re.findall(r":([0-9]*)$", _host(url))),
        "string.getEscapedPath()": _escaped_path,
        "string.getQuery()": lambda url: parse_qs(urlsplit(url).query, keep_blank_values=True),
        "format.named(string)": lambda name: [name] if name in _NAMED_FORMATS else [],
        "string.validate(string)": lambda name, text: [] if _NAMED_FORMATS[name](text) else [[f"not a valid {name}"]],
    }
    yield from functions.items()
    yield from ((f"format.{name}()", name.__str__) for name in _NAMED_FORMATS)
    yield from addresses.FUNCTIONS.items()
    yield from amounts.FUNCTIONS.items()
    yield from conversions.FUNCTIONS.items()


def _sum(items: list[Any]) -> Any:
    return sum(items, timedelta() if items and isinstance(items[0], timedelta) else 0)


def _find_all(text: str, pattern: str, limit: int = -1) -> list[str]:
    return [match[0] for match in islice(formats.go_regex(pattern).finditer(text), None if limit < 0 else limit)]


def _url(text: str) -> str:
    if not formats.is_request_uri(text):
        raise ValueError("a string is not a URL")
    return text


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _escaped_path(url: str) -> str:
    """Go keeps the path as it is written, unless a character in it has to be escaped."""
    path = urlsplit(url).path
    return path if quote(path, safe="/%!$&'()*+,;=:@[]") == path else quote(unquote(path), safe="/$&+,;=:@")
