"""Fills in the `${NAME}` placeholders that have a value, as Flux or envsubst would."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from webhook.engine.model import Object, Path, metadata_map
from webhook.repo import scalars
from webhook.repo.manifests import Manifest
from webhook.syntax.placeholders import PLACEHOLDER, holds_placeholder

_DEFAULT = re.compile(r"(:?)[-=](.*)", re.DOTALL)
_MAX_NESTING = 8
OPT_OUT = "kustomize.toolkit.fluxcd.io/substitute"


def opts_out(obj: Object) -> bool:
    return any(metadata_map(obj, field).get(OPT_OUT) == "disabled" for field in ("labels", "annotations"))


def takes_values(obj: Object) -> bool:
    """A CRD is not searched, since it is large and any `${…}` in it is in a description."""
    return not opts_out(obj) and obj["kind"] != "CustomResourceDefinition"


def filled(manifest: Manifest, variables: Mapping[str, str], *, defaults: bool) -> Manifest:
    """With the placeholders replaced that have a value. `defaults` lets `${NAME:=x}` count as having one."""

    def value_of(placeholder: re.Match[str]) -> str:
        given, modifier = variables.get(placeholder[1]), placeholder[2]
        if default := _DEFAULT.fullmatch(modifier):
            if given is None or (default[1] and not given):
                return default[2] if defaults else placeholder[0]
            return given
        return given if given is not None and modifier.removeprefix(":")[:1] in ("", "?") else placeholder[0]

    def text_of(text: str) -> str:
        for _ in range(_MAX_NESTING):
            before, text = text, PLACEHOLDER.sub(value_of, text)
            if text == before or before.count("${") < 2:
                break
        return text

    def fill(value: Any, path: Path) -> Any:
        if isinstance(value, dict):
            return {text_of(key) if "${" in key else key: fill(each, (*path, key)) for key, each in value.items()}
        if isinstance(value, list):
            return [fill(item, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, str) or "${" not in value or (text := text_of(value)) == value:
            return value
        return _as_yaml_reads(text) if manifest.document.is_unquoted(path) else text

    # The reader has checked that these two are text, and a value could make them anything else.
    kept = {field: manifest.object[field] for field in ("apiVersion", "kind")}
    return replace(manifest, object=fill(manifest.object, manifest.path) | kept)


def _as_yaml_reads(text: str) -> object:
    """The tools replace text, so `replicas: ${N}` becomes a number, and `${N:="1"}` a string."""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1]
    value = scalars.resolve(text)
    return (scalars.as_json_number(value) if math.isfinite(value) else text) if type(value) is float else value


def paths_within(value: object, path: Path = ()) -> Iterator[Path]:
    """The fields whose key or text holds a placeholder."""
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from [(*path, key)] if holds_placeholder(str(key)) else paths_within(member, (*path, key))
    elif isinstance(value, str) and holds_placeholder(value):
        yield path
