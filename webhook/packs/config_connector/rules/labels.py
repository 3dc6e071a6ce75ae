"""Config Connector sends `metadata.labels` to Google, whose rules are stricter than those of Kubernetes.

One label that Google refuses blocks every later update of the resource, with a bare 400. A key starts with a lower-case
letter. Keys and values hold at most 63 lower-case letters, digits, `_` and `-`. A resource has at most 64 labels, and
the controller adds one.

A key with a prefix, such as `app.kubernetes.io/name`, is never sent, and kinds that send no labels are not checked. On
the four kinds where `spec.labels` replaces `metadata.labels`, that is checked instead.
"""

import re
from collections.abc import Iterator, Mapping

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding, Path
from webhook.engine.rule import Rule
from webhook.packs.config_connector.catalog import Catalog, Kind
from webhook.packs.config_connector.rules.values import refusal
from webhook.syntax.text import quote

_MAX_LABELS = 64
_ADDED_BY_THE_CONTROLLER = "managed-by-cnrm"
# Google takes other alphabets too, which only `spec.labels` can hold.
_NOT_ASCII = r"[^\x00-\x7f]"
_CHARACTER = rf"(?:[a-z0-9_-]|{_NOT_ASCII})"
_KEY = re.compile(rf"(?:[a-z]|{_NOT_ASCII}){_CHARACTER}{{0,62}}")
_VALUE = re.compile(rf"{_CHARACTER}{{0,63}}")
_CHARACTERS = "at most 63 lower-case letters, digits, _ and -"


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.labels",
        summary="Refuses labels that Google Cloud would refuse.",
        description=__doc__,
        resources=[kind.resource for kind in catalog.kinds if kind.labels],
        reads=("metadata.labels", "spec"),
        check=lambda change, _: _check(change, catalog[change]),
    )


def _check(change: Change, kind: Kind) -> Iterator[Finding]:
    if kind.labels == "spec" and (own := Field(change.new)["spec"]["labels"]).present:
        return _faults({key: value.text() for key, value in own.entries()}, own.path, "")
    sent = {key: value for key, value in change.labels.items() if "/" not in key}
    return _faults(sent, ("metadata", "labels"), ", or keep it from Google with a prefix such as example.com/")


def _faults(sent: Mapping[str, str], path: Path, way_out: str) -> Iterator[Finding]:
    for key, value in sent.items():
        if not _KEY.fullmatch(key):
            remedy = f"use {_CHARACTERS}, starting with a letter{way_out}"
            yield refusal(Field(key, (*path, key)), "is a label key that Google Cloud refuses", remedy)
        elif not _VALUE.fullmatch(value):
            remedy = f"use {_CHARACTERS}{way_out}"
            yield refusal(Field(value, (*path, key)), "is a label value that Google Cloud refuses", remedy)
    if (total := len(sent) + (_ADDED_BY_THE_CONTROLLER not in sent)) > _MAX_LABELS:
        message = (
            f"with {quote(_ADDED_BY_THE_CONTROLLER)} there are {total} labels, and Google Cloud takes {_MAX_LABELS}"
        )
        # The count is no part of the value, so that an update which removes only some is not refused.
        yield Finding(path, None, message, f"remove {total - _MAX_LABELS}")
