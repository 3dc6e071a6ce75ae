"""The token that an object stands for, and how the one in Teleport differs from it."""

from collections.abc import Iterator

from webhook.engine.model import Key, Object, Path, metadata_map
from webhook.packs.teleport.marks import ORIGIN, ORIGIN_LABEL
from webhook.packs.teleport.rules.vocabulary import normal_role
from webhook.packs.teleport.sync.tctl import Metadata, Token
from webhook.syntax.durations import parse_duration


def token_for(obj: Object) -> Token:
    labels = {**metadata_map(obj, "labels"), ORIGIN_LABEL: ORIGIN}
    metadata = Metadata(Key.of(obj).name, metadata_map(obj, "annotations").get("description", ""), labels)
    return Token("token", "v2", metadata, obj.get("spec") or {})


def is_ours(token: Token) -> bool:
    return token.metadata.labels.get(ORIGIN_LABEL) == ORIGIN


def matches(held: Token, sent: Token) -> bool:
    """Teleport fills in defaults, so only the fields that were sent count."""
    return held.metadata == sent.metadata and not any(_differences(held.spec, sent.spec, ("spec",)))


def dropped(held: Token, sent: Token) -> list[Path]:
    """The fields that Teleport did not keep. `tctl` says nothing of one that it does not know."""
    return [path for path, value in _differences(held.spec, sent.spec, ("spec",)) if value is None]


def _differences(held: object, sent: object, path: Path) -> Iterator[tuple[Path, object]]:
    """Each with the value that is held. Teleport leaves empty values out."""
    if isinstance(sent, dict) and isinstance(fields := held or {}, dict):
        for name, value in sent.items():
            yield from _differences(fields.get(name), value, (*path, name))
    elif isinstance(sent, list) and isinstance(held, list) and len(held) == len(sent):
        for index, values in enumerate(zip(held, sent, strict=True)):
            yield from _differences(*values, (*path, index))
    elif (held or sent) and _as_teleport_reads(held, path) != _as_teleport_reads(sent, path):
        yield path, held


def _as_teleport_reads(value: object, path: Path) -> object:
    match path, value:
        case ("spec", "roles", _), str(role):
            return normal_role(role)
        case ("spec", "aws_iid_ttl"), str(duration):
            return parse_duration(duration)
        case ("spec", "suggested_labels" | "suggested_agent_matcher_labels", _), [only]:
            return only
    return value
