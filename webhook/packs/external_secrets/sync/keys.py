"""From what a provider gave to the keys and values of a Secret: rewrites, conversion and decoding."""

import base64
import binascii
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import re2

from webhook.packs.external_secrets.supported.kinds import Conversion, Decoding, KeyRewrite, Merge, Reading, Regexp
from webhook.packs.external_secrets.sync import documents
from webhook.packs.external_secrets.sync.documents import Data, decode_text
from webhook.packs.external_secrets.sync.errors import Failure, at
from webhook.packs.external_secrets.sync.templates import render
from webhook.syntax import regexes
from webhook.syntax.text import quote

_KEY = re.compile(r"[-._A-Za-z0-9]{1,253}")
# Upstream lets every letter through here, although Kubernetes will refuse those beyond ASCII.
_TO_CONVERT = re.compile(r"[^-.\w]")
_FROM_URL_ALPHABET = bytes.maketrans(b"-_+/", b"+/!!")


def shaped(data: Data, rewrites: Sequence[KeyRewrite], reading: Reading) -> Data:
    """Renames, converts and decodes what one `extract` or `find` has fetched."""
    for index, rewrite in enumerate(rewrites):
        with at(f"rewrite[{index}]"):
            data = _rewritten(data, rewrite)
    if not rewrites:
        data = converted(data, reading.conversion_strategy)
    result = {}
    for key in filter(None, data):
        with at(f"the key {quote(key)}"):
            if not _KEY.fullmatch(key):
                raise Failure('a Secret\'s key has up to 253 letters, digits, "-", "." and "_": rewrite it')
            result[key] = value_read(data[key], reading)
    return result


def value_read(value: bytes, reading: Reading) -> bytes:
    value = decoded(value, reading.decoding_strategy)
    if reading.null_byte_policy == "Fail" and b"\0" in value:
        raise Failure("the value holds a NUL byte, and nullBytePolicy is Fail")
    return value


def decoded(value: bytes, strategy: Decoding) -> bytes:
    for name, alphabet in (("Base64", None), ("Base64URL", _FROM_URL_ALPHABET)):
        if strategy in (name, "Auto") and not len(text := value.translate(alphabet, b"\r\n")) % 4:
            try:
                return base64.b64decode(text, validate=True)
            except binascii.Error:
                pass
    if strategy not in ("Auto", "None"):
        raise Failure(f"the value is not {strategy} with padding")
    return value


def converted(data: Data, strategy: Conversion) -> Data:
    def replacement(character: re.Match[str]) -> str:
        return f"_U{ord(character[0]):04x}_" if strategy == "Unicode" else "_"

    result = _renamed(data, lambda key: _TO_CONVERT.sub(replacement, key))
    if len(result) < len(data):
        raise Failure("two keys become the same when they are converted: use conversionStrategy Unicode")
    return result


def _renamed(data: Data, rename: Callable[[str], str]) -> Data:
    result: Data = {}
    for key, value in data.items():
        # An empty key is dropped later, so it loses nothing that was wanted.
        if result.setdefault(name := rename(key), value) != value and name:
            raise Failure(f"two keys both become {quote(name)}, so a value would be lost")
    return result


def _rewritten(data: Data, rewrite: KeyRewrite) -> Data:
    if rewrite.merge:
        return _merged(data, rewrite.merge)
    if regexp := rewrite.regexp:
        return _renamed(data, lambda key: _replaced(key, regexp))
    if transform := rewrite.transform:
        return _renamed(data, lambda key: decode_text(render(transform.template, {"value": key.encode()})))
    return data


def _replaced(key: str, regexp: Regexp) -> str:
    """Go's `ReplaceAllString`."""
    if (groups := regexes.group_names(regexp.source)) is None:
        raise Failure(f"the regular expression {quote(regexp.source)} is malformed or too large")

    def expanded(match: Any, reference: re.Match[str]) -> str:
        if not (name := reference[1] or reference[2]):
            return "$"
        return (name in groups and match[int(name) if name.isdecimal() else name]) or ""

    result, done = "", None
    for match in re2.finditer(regexp.source, key):
        # Go passes over an empty match where the last one ended.
        if match.end() != done:
            result += key[done : match.start()] + regexes.GROUP_REFERENCE.sub(partial(expanded, match), regexp.target)
            done = match.end()
    return result + key[done:]


def _merged(data: Data, merge: Merge) -> Data:
    fields: dict[str, object] = {}
    for key in [*sorted(data.keys() - set(merge.priority)), *merge.priority]:
        with at(f"the key {quote(key)}"):
            if key not in data:
                if merge.priority_policy == "Strict":
                    raise Failure("it has priority, but was not found")
                continue
            added = {name: documents.decode(json) for name, json in documents.fields(data[key]).items()}
            if merge.conflict_policy == "Error" and (repeated := added.keys() & fields.keys()):
                raise Failure(f"it repeats the field {quote(min(repeated))}")
            fields |= added
    if merge.strategy == "Extract":
        return documents.bare_fields(documents.encode(fields, escape_html=True))
    if not merge.into:
        raise Failure("the strategy JSON needs into")
    return data | {merge.into: documents.encode(fields)}
