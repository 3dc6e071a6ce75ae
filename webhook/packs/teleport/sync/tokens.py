"""The token that an object stands for, and how the one in Teleport differs from it."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from webhook.engine.model import Key, Object, Path, metadata_map
from webhook.packs.teleport.marks import ORIGIN, ORIGIN_LABEL, OWNER_LABEL
from webhook.packs.teleport.sync.tctl import JoinToken, TokenMetadata
from webhook.packs.teleport.vocabulary import STATIC, normal_role
from webhook.syntax.durations import parse_duration

# Each single value that a token sets, by its path, in one spelling for all that Teleport reads alike.
Fields = dict[Path, object]

# What Teleport fills in, by join method.
_DEFAULTS: Mapping[object, Fields] = {
    "bound_keypair": {("spec", "bound_keypair", "recovery", "limit"): 1},
    "ec2": {("spec", "aws_iid_ttl"): 300},
    "gitlab": {("spec", "gitlab", "domain"): "gitlab.com"},
    "kubernetes": {("spec", "kubernetes", "type"): "in_cluster"},
}
# In these, false is a condition. Everywhere else it is the same as leaving the field out.
_FALSE_COUNTS = ("ref_protected", "environment_protected")
_NEVER = datetime.min.replace(tzinfo=UTC)


def token_for(obj: Object, owner: str) -> JoinToken:
    labels = {**metadata_map(obj, "labels"), ORIGIN_LABEL: ORIGIN, OWNER_LABEL: owner}
    metadata = TokenMetadata(Key.of(obj).name, metadata_map(obj, "annotations").get("description", ""), labels)
    return JoinToken("token", "v2", metadata, obj.get("spec") or {})


def differences(held: JoinToken, sent: JoinToken) -> Fields:
    """What `held` has wherever it differs from `sent`, with None for a field that it lacks. Defaults do not count."""
    ours, theirs = _with_defaults(sent), _with_defaults(held)
    return {path: theirs.get(path) for path in ours | theirs if ours.get(path) != theirs.get(path)}


def dropped(held: JoinToken, sent: JoinToken) -> list[Path]:
    """The fields that Teleport did not keep. `tctl` says nothing of one that it does not know."""
    kept = dict(_fields(held.spec, ("spec",)))
    return [path for path, _ in _fields(sent.spec, ("spec",)) if path not in kept]


def _with_defaults(token: JoinToken) -> Fields:
    metadata = {
        "description": token.metadata.description,
        "labels": token.metadata.labels,
        "expires": token.metadata.expires,
    }
    method = str(token.spec.get("join_method") or ("ec2" if token.spec.get("allow") else STATIC))
    given = dict(_fields({"metadata": metadata, "spec": token.spec | {"join_method": method}}, ()))
    return _DEFAULTS.get(method, {}) | given


def _fields(value: object, path: Path) -> Iterator[tuple[Path, object]]:
    """Empty values are left out, since Teleport prints some of them and omits others."""
    value = _as_teleport_reads(value, path)
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _fields(item, (*path, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            # An empty item still counts: an allow rule without conditions may admit everyone.
            yield from list(_fields(item, (*path, index))) or [((*path, index), "")]
    elif value or (value is False and path[-1] in _FALSE_COUNTS):
        yield path, value


def _as_teleport_reads(value: object, path: Path) -> object:
    match path, value:
        case ("spec", "roles", _), str(role):
            return normal_role(role)
        case ("spec", "aws_iid_ttl"), str(duration) if (seconds := parse_duration(duration)) is not None:
            return seconds
        case ("spec", "suggested_labels" | "suggested_agent_matcher_labels", _), [only]:
            return only
        case ("metadata", "expires") | ("spec", "bound_keypair", *_, "rotate_after" | "must_register_before"), str(
            text
        ):
            return _instant(text)
    return value


def _instant(text: str) -> object:
    """Teleport gives every time back in UTC, and may print the year 1 for one that is not set."""
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        return text
    return None if instant == _NEVER else instant
