"""A resource's name in Google Cloud is `spec.resourceID`, or else the object's name, and has rules of its own.

| kind | accepted |
| --- | --- |
| IAMServiceAccount, Project | 6 to 30 lower-case letters, digits and hyphens, from a letter to a letter or digit |
| IAMCustomRole | 3 to 64 letters, digits, `_` and `.`: no hyphen |
| BigQueryDataset | 1 to 1024 letters, digits and `_`: no hyphen or dot |
| StorageBucket | 3 to 63 lower-case letters, digits, `_` and `-` (222 with dots); no `goog` first, no `google` |
| most Compute kinds | 1 to 63 lower-case letters, digits and hyphens, from a letter to a letter or digit |

A numeric id that Google issued, and a project's domain-scoped id, are accepted: they adopt what exists.
"""

import re
from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding, Object, metadata_text
from webhook.engine.rule import Rule
from webhook.packs.config_connector.catalog import Catalog, Kind, NameFormat
from webhook.packs.config_connector.rules.values import refusal

_NUMERIC_ID = "[0-9]{10,21}"
_ACCOUNT = "[a-z][-a-z0-9]{4,28}[a-z0-9]"
_HYPHENATED = "lower-case letters, digits and hyphens that start with a letter and do not end with a hyphen"
_FORMATS: dict[NameFormat, tuple[str, str]] = {
    "serviceAccount": (f"{_ACCOUNT}|{_NUMERIC_ID}", f"6 to 30 {_HYPHENATED}"),
    "project": (f"{_ACCOUNT}|{_NUMERIC_ID}|[-a-z0-9.]{{1,253}}:[-a-z0-9]{{1,63}}", f"6 to 30 {_HYPHENATED}"),
    "compute": (f"[a-z](?:[-a-z0-9]{{0,61}}[a-z0-9])?|{_NUMERIC_ID}", f"1 to 63 {_HYPHENATED}"),
    "customRole": ("[a-zA-Z0-9_.]{3,64}", "3 to 64 letters, digits, underscores and dots"),
    "dataset": ("[a-zA-Z0-9_]{1,1024}", "1 to 1024 letters, digits and underscores"),
    "bucket": (
        r"(?=[a-z0-9].{1,220}[a-z0-9]\Z)(?!goog|.*google)[-a-z0-9_]{1,63}(?:\.[-a-z0-9_]{1,63})*",
        '3 to 63 lower-case letters, digits, - and _ (222 with dots), with no "goog" first and no "google"',
    ),
}


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.cloud-name",
        summary="Refuses a name that Google Cloud would refuse for the resource.",
        description=__doc__,
        resources=[kind.resource for kind in catalog.kinds if kind.name_format],
        check=lambda change, _: _check(change, catalog[change]),
    )


def _check(change: Change, kind: Kind) -> Iterator[Finding]:
    name, (pattern, accepted) = _name(change.new), _FORMATS[kind.name_format]
    # The same name is no new fault when an update moves it from one field to the other.
    if not name.value or re.fullmatch(pattern, name.text()) or (change.old and _name(change.old).value == name.value):
        return
    remedy = f"use {accepted}" + (", here or in spec.resourceID" if name.path[0] == "metadata" else "")
    yield refusal(name, f"cannot name this {kind.kind} in Google Cloud", remedy)


def _name(obj: Object) -> Field:
    spec = Field(obj)["spec"]
    # With a prefix, an instance template gets a generated name.
    if spec["resourceID"].text() or spec["namePrefix"].present:
        return spec["resourceID"]
    return Field(metadata_text(obj, "name"), ("metadata", "name"))
