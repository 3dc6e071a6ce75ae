"""One pass over an ExternalSecret. All is read and rendered before the write, so a failure changes nothing."""

from webhook.controller.adapter import Condition, Outcome
from webhook.engine.fields import Field, condition
from webhook.engine.model import Key, Object, metadata_map
from webhook.kube.client import ApiError
from webhook.packs.external_secrets.supported.kinds import ExternalSecretSpec, TargetSpec
from webhook.packs.external_secrets.sync import marks
from webhook.packs.external_secrets.sync.documents import Data
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.fetching import fetch
from webhook.packs.external_secrets.sync.local import Local
from webhook.packs.external_secrets.sync.passes import Passes, synced_now, until_due
from webhook.packs.external_secrets.sync.rendering import Content, apply_template
from webhook.packs.external_secrets.sync.specs import read_spec, seconds
from webhook.packs.external_secrets.sync.target import Target

_SYNCED = Condition(True, "SecretSynced", "secret synced")
_RETAINED = Condition(True, "SecretSynced", "secret retained due to DeletionPolicy=Retain")
_DELETED = Condition(True, "SecretDeleted", "secret deleted due to DeletionPolicy=Delete")
_MISSING = Condition(True, "SecretMissing", "secret will not be created due to CreationPolicy=Merge")


class ExternalSecrets(Passes):
    failure_reason = "SecretSyncedError"

    async def sync(self, obj: Object, local: Local) -> Outcome:
        spec = read_spec(Field(obj)["spec"], ExternalSecretSpec)
        interval = seconds(spec.refresh_interval) if spec.refresh_policy == "Periodic" else 0
        wait = until_due(obj, interval=interval, on_change=bool(interval) or spec.refresh_policy == "OnChange")
        target = Target(obj, spec.target, local)
        stored = target.cached()
        # The cache may not have our last write yet, and a refresh that is not due could change a value.
        if wait != 0 and (target.is_intact(stored) or target.is_intact(stored := await target.read())):
            await target.delete_earlier_ones(stored)
            is_ready = condition(obj, "Ready")["status"].text() == "True"
            return Outcome(status=None if is_ready else self.ready(obj, _SYNCED), again_after=wait)

        # Repairing the target does not count as a refresh. Otherwise a target that is rightly absent would cause a
        # status write in every pass.
        refreshed = synced_now(obj) if wait == 0 else {}
        async with self.dialer.connections(Key.of(obj).namespace, local) as connections:
            data = await fetch(spec, connections)
        result, is_bound = await _store(obj, spec.target, data, target, local)
        binding = {"binding": {"name": target.key.name}} if is_bound else {}
        return Outcome(status=self.ready(obj, result) | refreshed | binding, again_after=wait or interval or None)

    async def release(self, obj: Object, local: Local) -> Outcome:
        target = Target(obj, TargetSpec(Field(obj)["spec"]["target"]["name"].text()), local)
        if not marks.is_orphaning(obj) and (stored := await target.read()) and marks.controls(obj, stored):
            await target.delete(stored)
        return Outcome()


async def _store(obj: Object, spec: TargetSpec, data: Data, target: Target, local: Local) -> tuple[Condition, bool]:
    """Writes or deletes the target as its policies say.

    Gives the Ready condition, and whether the target now holds the data.
    """
    if not data and spec.deletion_policy == "Retain":
        return _RETAINED, False
    if not data and spec.deletion_policy == "Delete":
        if spec.creation_policy != "Owner":
            raise Failure("the store has nothing, but deletionPolicy Delete needs creationPolicy Owner")
        await target.delete(await target.read())
        return _DELETED, False
    if spec.creation_policy == "None":
        return _SYNCED, False

    content, stored = await _content(obj, spec, data, local), target.cached()
    # The target of a new object is seldom there, so trying to create it saves a third of the calls.
    if stored is None and not obj.get("status") and spec.creation_policy != "Merge":
        try:
            await target.write(None, content)
            return _SYNCED, True
        except ApiError as error:
            if not error.is_conflict:
                raise
    if (stored := stored or await target.read()) is None and spec.creation_policy == "Merge":
        return _MISSING, False
    await target.delete_earlier_ones(await target.write(stored, content))
    return _SYNCED, True


async def _content(obj: Object, spec: TargetSpec, data: Data, local: Local) -> Content:
    if (template := spec.template) is None:
        return Content(data, dict(metadata_map(obj, "labels")), dict(metadata_map(obj, "annotations")))
    content = await apply_template(template, data, Key.of(obj).namespace, local)
    if template.merge_policy == "Merge" or not (template.data or template.template_from):
        content.data = data | content.data
    return content
