"""Keeps a TeleportProvisionToken's token in Teleport, and never touches one that came from elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from webhook.controller.adapter import Condition, Outcome, ProvisioningFailed
from webhook.controller.children import Children
from webhook.controller.context import Context
from webhook.engine.model import Key, Object
from webhook.packs.teleport import marks
from webhook.packs.teleport.settings import TokenSyncSettings
from webhook.packs.teleport.sync import status, tokens
from webhook.packs.teleport.sync.tctl import Tctl, TctlFailed, Token
from webhook.syntax.text import format_path, shorten

_MAX_ERROR = 500
_NOT_OURS = (
    f"Teleport has a token of this name without the label {marks.ORIGIN_LABEL}={marks.ORIGIN}; "
    "use another name, or give that token the label to let this object replace it"
)

log = structlog.get_logger()


class TokenProvisioner:
    namespace = ""

    def __init__(self, context: Context) -> None:
        self._tctl = Tctl(context.settings[TokenSyncSettings])
        self._engine = context.engine

    async def provision(self, obj: Object, children: Children) -> Outcome:
        wanted = tokens.token_for(obj)
        with self._as_teleport_errors(obj):
            held = await self._tctl.get(wanted.metadata.name)
            if held and not tokens.is_ours(held):
                raise ProvisioningFailed(_NOT_OURS, reason=status.NOT_OURS)
            if held and status.says_synced(obj) and tokens.matches(held, wanted):
                return Outcome()
            await self._tctl.upsert(wanted)
            self._log("token written", obj)
            await self._check_kept_whole(wanted)
        return Outcome(status=status.synced(obj, is_new=held is None))

    async def clean_up(self, obj: Object, children: Children) -> Outcome:
        if not (marks.is_kept(obj) or marks.is_left_alone(obj)):
            with self._as_teleport_errors(obj):
                if (held := await self._tctl.get(Key.of(obj).name)) and tokens.is_ours(held):
                    await self._tctl.delete(held.metadata.name)
                    self._log("token deleted", obj)
        return Outcome()

    def status_for(self, obj: Object, failure: Condition) -> Object:
        return status.failed(obj, failure)

    async def _check_kept_whole(self, sent: Token) -> None:
        held = await self._tctl.get(sent.metadata.name)
        if held and (paths := tokens.dropped(held, sent)):
            message = f"Teleport stored the token without {format_path(paths[0])}, so it may admit more than is meant"
            raise ProvisioningFailed(
                f"{message}; correct the field, or upgrade tctl and Teleport", reason=status.FAILED_TO_DECODE
            )

    def _log(self, event: str, obj: Object) -> None:
        key = Key.of(obj)
        log.info(event, namespace=key.namespace, name=self._engine.secrecy(obj).name(key.name))

    @contextmanager
    def _as_teleport_errors(self, obj: Object) -> Iterator[None]:
        try:
            yield
        except TctlFailed as error:
            message = error.without(Key.of(obj).name) if self._engine.secrecy(obj) else str(error)
            raise ProvisioningFailed(shorten(message, _MAX_ERROR), reason=status.TELEPORT_ERROR) from None
