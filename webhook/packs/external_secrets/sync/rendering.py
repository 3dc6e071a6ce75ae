"""Applies the `template` of an ExternalSecret or a PushSecret."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import yaml

from webhook.engine.model import Key
from webhook.packs.external_secrets.supported.kinds import Decoding, TemplateSpec
from webhook.packs.external_secrets.sync.documents import Data, decode_text, encode_data
from webhook.packs.external_secrets.sync.errors import Failure, at, bounded
from webhook.packs.external_secrets.sync.keys import decoded
from webhook.packs.external_secrets.sync.local import Local
from webhook.packs.external_secrets.sync.templates import check_size, render
from webhook.syntax.text import quote


@dataclass
class Content:
    """What is to be in a Secret."""

    data: Data
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    type: str = ""
    finalizers: Sequence[str] = ()

    def value_of(self, key: str) -> bytes:
        """Without a key, all of the data as one JSON object."""
        return self.data[key] if key else encode_data(self.data)


class _Piece(NamedTuple):
    place: str
    text: str
    # "data", "labels" or "annotations".
    target: str
    # Without one, the text renders to a YAML map of keys and values.
    key: str | None
    decoding: Decoding = "None"
    is_secret: bool = False


async def apply_template(template: TemplateSpec, data: Data, namespace: str, local: Local) -> Content:
    """Only what the template itself makes. The caller decides whether `data` joins it."""
    pieces = await _referred_pieces(template, namespace, local)
    maps = {"data": template.data, "labels": template.metadata.labels, "annotations": template.metadata.annotations}
    for target, texts in maps.items():
        pieces += (_Piece(f"template {target} {quote(key)}", text, target, key) for key, text in texts.items())
    content = await bounded(local.lanes, partial(_render, pieces, data))
    content.type, content.finalizers = template.type, template.metadata.finalizers
    return content


async def _referred_pieces(template: TemplateSpec, namespace: str, local: Local) -> list[_Piece]:
    pieces = []
    for index, each in enumerate(template.template_from):
        place, target, decoding = f"templateFrom[{index}]", each.target.lower() or "data", each.values_decoding_strategy
        with at(place):
            if target not in ("data", "labels", "annotations"):
                raise Failure(f"the target {quote(each.target)} is not supported")
            for kind, reference in (("ConfigMap", each.config_map), ("Secret", each.secret)):
                if reference is None:
                    continue
                for item in reference.items:
                    text = decode_text(await local.value(kind, Key(namespace, reference.name), item.key))
                    key = item.key if item.template_as == "Values" else None
                    pieces.append(_Piece(f"{place} {quote(item.key)}", text, target, key, decoding, kind == "Secret"))
        if each.literal is not None:
            pieces.append(_Piece(f"{place}.literal", each.literal, target, None, decoding))
    return pieces


def _render(pieces: Sequence[_Piece], data: Mapping[str, bytes]) -> Content:
    content, size = Content({}), 0
    for piece in pieces:
        with at(piece.place):
            output = render(piece.text, data, is_secret=piece.is_secret)
            for key, written in (_entries(output) if piece.key is None else {piece.key: output}).items():
                value = decoded(written, piece.decoding)
                check_size(size := size + len(value))
                if piece.target == "data":
                    content.data[key] = value
                else:
                    (content.labels if piece.target == "labels" else content.annotations)[key] = decode_text(value)
    return content


def _entries(output: bytes) -> Data:
    """Each value stays as it is written, so a password such as 0123 is not taken for a number."""
    try:
        # Not the loader in C, which has no limit on its depth.
        entries = yaml.load(output, yaml.BaseLoader) or {}
    except (yaml.YAMLError, ValueError):
        entries = None
    if not isinstance(entries, dict) or not all(isinstance(value, str) for value in entries.values()):
        raise Failure("the output is not a YAML map of strings")
    return {key: value.encode() for key, value in entries.items()}
