"""Keeps a TeleportProvisionToken's token in Teleport, and never touches one that came from elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

import msgspec
import structlog

from webhook.controller.adapter import Condition, Outcome, ProvisioningFailed
from webhook.controller.children import Children
from webhook.controller.context import Context
from webhook.engine.model import Key, Object, Path
from webhook.engine.resources import NAMESPACE
from webhook.kube.client import ApiError
from webhook.packs.teleport import marks
from webhook.packs.teleport.settings import TokenSyncSettings
from webhook.packs.teleport.sync import bound_keypair, ownership, status, tokens
from webhook.packs.teleport.sync.tctl import JoinToken, Tctl, TctlFailed
from webhook.syntax.text import format_path, shorten

_MAX_ERROR = 500

log = structlog.get_logger()


class _Write(NamedTuple):
    """What Teleport made of the last spec that was sent for an object."""

    spec: Object
    dropped: list[Path]
    # The defaults of a Teleport that is newer than Gatehouse.
    filled_in: tokens.Fields


class TokenProvisioner:
    namespace = ""

    def __init__(self, context: Context) -> None:
        self._tctl = Tctl(context.settings[TokenSyncSettings])
        self._engine = context.engine
        self._client = context.client
        self._cluster_id = ""
        # By the object's uid.
        self._writes: dict[str, _Write] = {}

    async def provision(self, obj: Object, children: Children) -> Outcome:
        wanted = await self._token_for(obj)
        last = self._writes.get(obj["metadata"]["uid"])
        if last is None or last.spec != wanted.spec:
            last = _Write(wanted.spec, [], {})
        with self._as_teleport_errors(obj):
            held = await self._get_own(obj, wanted)
            if last.dropped:
                # Teleport dropped a field of this very spec. Writing it again would open the token to the wrong party
                # for a moment.
                await self._withdraw(obj, held, last.dropped)
            sent = bound_keypair.carried_over(wanted, held)
            if held and status.says_synced(obj) and tokens.differences(held, sent) == last.filled_in:
                return Outcome()
            await self._write(obj, wanted, held)
        return Outcome(status=status.synced(obj, is_new=held is None))

    async def clean_up(self, obj: Object, children: Children) -> Outcome:
        self._writes.pop(obj["metadata"]["uid"], None)
        if not (marks.is_kept(obj) or marks.is_left_alone(obj)):
            wanted = await self._token_for(obj)
            with self._as_teleport_errors(obj):
                if (held := await self._tctl.get(wanted.metadata.name)) and not ownership.objection(obj, held, wanted):
                    await self._tctl.delete(held.metadata.name)
                    self._log("token deleted", obj)
        return Outcome()

    def status_for(self, obj: Object, failure: Condition) -> Object:
        return status.failed(obj, failure)

    async def _token_for(self, obj: Object) -> JoinToken:
        if not self._cluster_id:
            self._cluster_id = await self._read_cluster_id()
        return tokens.token_for(obj, f"{self._cluster_id}/{Key.of(obj).namespace}")

    async def _read_cluster_id(self) -> str:
        cause = "it does not exist"
        try:
            if namespace := await self._client.get(NAMESPACE, Key("", marks.CLUSTER_ID_NAMESPACE)):
                return str(namespace["metadata"]["uid"])
        except ApiError as error:
            cause = str(error)
        message = f"could not get the Namespace {marks.CLUSTER_ID_NAMESPACE}, whose uid marks this cluster's tokens"
        raise ProvisioningFailed(f"{message}: {cause}", reason=status.TELEPORT_ERROR)

    async def _get_own(self, obj: Object, wanted: JoinToken) -> JoinToken | None:
        held = await self._tctl.get(wanted.metadata.name)
        if held and (objection := ownership.objection(obj, held, wanted)):
            raise ProvisioningFailed(objection, reason=status.NOT_OURS)
        return held

    async def _write(self, obj: Object, wanted: JoinToken, held: JoinToken | None) -> None:
        sent = bound_keypair.carried_over(wanted, held)
        await self._tctl.upsert(sent)
        self._log("token written", obj)
        if not (stored := await self._get_own(obj, wanted)):
            raise TctlFailed("tctl create succeeded, but Teleport does not have the token")
        dropped = tokens.dropped(stored, sent)
        if dropped and held and bound_keypair.is_bound(stored):
            await self._tctl.upsert(msgspec.structs.replace(sent, spec=held.spec, status=stored.status))
        self._writes[obj["metadata"]["uid"]] = _Write(wanted.spec, dropped, _filled_in(stored, sent))
        if dropped:
            await self._withdraw(obj, stored, dropped)

    async def _withdraw(self, obj: Object, held: JoinToken | None, dropped: list[Path]) -> NoReturn:
        """Deletes a token that Teleport stored without some field, and fails.

        A token with a bound key stays, since it admits only that key's holder, who could never join again.
        """
        outcome = "the token is withdrawn"
        if held and bound_keypair.is_bound(held):
            outcome = "the token keeps its earlier spec and its bound key"
        elif held:
            await self._tctl.delete(held.metadata.name)
            self._log("token withdrawn", obj)
        raise ProvisioningFailed(
            f"Teleport stored the token without {format_path(dropped[0])}, which may admit more than is meant, so "
            f"{outcome}; correct the field, or upgrade tctl and Teleport and then restart gatehouse sync tokens",
            reason=status.FAILED_TO_DECODE,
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


def _filled_in(stored: JoinToken, sent: JoinToken) -> tokens.Fields:
    """The defaults that Teleport added to what was sent.

    Nothing in a list counts as one, because someone may have added a role or a rule since the write.
    """
    differences = tokens.differences(stored, sent)
    return {path: value for path, value in differences.items() if all(isinstance(step, str) for step in path)}
