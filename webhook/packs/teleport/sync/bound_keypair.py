"""A write replaces a token whole, so what Teleport has learnt about a `bound_keypair` token must be sent back with it.

Its status holds the key that the bot has bound, or until then the secret with which the bot may register one.
"""

import msgspec

from webhook.engine.model import ABSENT, Object, value_at
from webhook.packs.teleport.sync.tctl import JoinToken

_METHOD = "bound_keypair"


def is_bound(token: JoinToken) -> bool:
    return bool(_setting(token.status or {}, "bound_public_key"))


def carried_over(wanted: JoinToken, held: JoinToken | None) -> JoinToken:
    if held is None or not wanted.spec.get("join_method") == held.spec.get("join_method") == _METHOD:
        return wanted
    spec, block = wanted.spec, wanted.spec.get(_METHOD) or {}
    # `tctl` asks a bot to rotate its key by setting this field. That admits nobody, and must not be undone.
    if (asked := _setting(held.spec, "rotate_after")) and isinstance(block, dict) and not block.get("rotate_after"):
        spec = spec | {_METHOD: block | {"rotate_after": asked}}
    # Teleport prefers the secret in the status to the one in the spec, so a replaced secret would stay valid.
    keep_status = is_bound(held) or _credentials(held) == _credentials(wanted)
    return msgspec.structs.replace(wanted, spec=spec, status=held.status if keep_status else None)


def _credentials(token: JoinToken) -> list[object]:
    return [_setting(token.spec, "onboarding", name) for name in ("initial_public_key", "registration_secret")]


def _setting(part: Object, *path: str) -> object:
    value = value_at(part, (_METHOD, *path))
    return None if value is ABSENT else value or None
