"""Gives each namespace that a ClusterExternalSecret selects an ExternalSecret."""

import hashlib
from collections.abc import Mapping

import msgspec

from webhook.controller.adapter import Condition, Outcome, ProvisioningFailed
from webhook.engine.fields import Field
from webhook.engine.model import Key, Object, metadata_map
from webhook.engine.resources import NAMESPACE
from webhook.engine.world import Source
from webhook.kube.client import ApiError
from webhook.packs.external_secrets.resources import CLUSTER_EXTERNAL_SECRET, EXTERNAL_SECRET
from webhook.packs.external_secrets.supported.kinds import ClusterExternalSecretSpec
from webhook.packs.external_secrets.sync import marks
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.local import Local
from webhook.packs.external_secrets.sync.passes import Passes
from webhook.packs.external_secrets.sync.specs import read_spec, seconds
from webhook.syntax.text import quote, shorten

_FORCE_SYNC = "external-secrets.io/force-sync"
_ALL = "*"


class _Namespace(msgspec.Struct, frozen=True, gc=False):
    name: str
    labels: Mapping[str, str]
    is_terminating: bool
    finalizers: list[str]

    @classmethod
    def of(cls, obj: Object) -> "_Namespace":
        return cls(Key.of(obj).name, metadata_map(obj, "labels"), marks.is_deleted(obj), marks.finalizers(obj))


class _Child(msgspec.Struct, frozen=True, gc=False):
    key: Key
    # The name of the ClusterExternalSecret that controls it, if one does.
    parent: str
    digest: bytes

    @classmethod
    def of(cls, obj: Object) -> "_Child":
        controller = marks.controller_of(obj) or {}
        parent = controller["name"] if controller.get("kind") == CLUSTER_EXTERNAL_SECRET.kind else ""
        content = [
            obj.get("spec"),
            metadata_map(obj, "labels"),
            metadata_map(obj, "annotations"),
            controller.get("uid"),
        ]
        return cls(Key.of(obj), parent, hashlib.sha256(msgspec.json.encode(content, order="sorted")).digest())


NAMESPACES = Source(resource=NAMESPACE, keep=_Namespace.of, index=lambda _: [_ALL], metadata_only=True)
CHILDREN = Source(resource=EXTERNAL_SECRET, keep=_Child.of, index=lambda child: [child.parent] if child.parent else [])


class ClusterExternalSecrets(Passes):
    failure_reason = ""
    # It calls only our own API server, at the pace of --client-qps.
    deadline = None

    async def sync(self, obj: Object, local: Local) -> Outcome:
        spec = read_spec(Field(obj)["spec"], ClusterExternalSecretSpec)
        name, interval = spec.external_secret_name or Key.of(obj).name, seconds(spec.refresh_time)
        selected, failed = self._selected(Field(obj)["spec"], local), {}
        for namespace in selected:
            try:
                await self._ensure(obj, _child(obj, spec, Key(namespace, name)), local)
            except (Failure, ApiError) as error:
                if isinstance(error, ApiError) and (error.is_conflict or not error.status):
                    raise
                failed[namespace] = shorten(str(error), 200)
        provisioned = [namespace for namespace in selected if namespace not in failed]
        # Where the new child could not be made, one of an earlier name stays, and its Secret with it.
        wanted = {Key(namespace, name) for namespace in selected}
        for child in local.world.find(CHILDREN, Key.of(obj).name):
            if child.key not in wanted and child.key.namespace not in failed:
                await self._delete(obj, child.key)

        message = "one or more namespaces failed" if failed else ""
        status = self.ready(obj, Condition(not failed, "", message)) | {
            "externalSecretName": name,
            "provisionedNamespaces": provisioned or None,
            "failedNamespaces": [{"namespace": each, "reason": why} for each, why in failed.items()] or None,
        }
        if failed:
            raise ProvisioningFailed(message, status=status)
        return Outcome(status=status, again_after=interval or None)

    async def release(self, obj: Object, local: Local) -> Outcome:
        for child in () if marks.is_orphaning(obj) else local.world.find(CHILDREN, Key.of(obj).name):
            await self._delete(obj, child.key)
        return Outcome()

    def ready(self, obj: Object, condition: Condition) -> Object:
        """This kind's condition has no reason and no time."""
        message = {"message": shorten(condition.message, 1024)} if condition.message else {}
        return {"conditions": [{"type": "Ready", "status": str(condition.holds), **message}]}

    def _selected(self, spec: Field, local: Local) -> list[str]:
        written = (spec["namespaceSelector"], *spec["namespaceSelectors"].items())
        selectors = [each.selector() for each in written if each.present]
        named = {each.text() for each in spec["namespaces"].items()}
        # An invalid selector or an unknown namespace would look like no match, and children would be deleted.
        if any(requirement.fault() for selector in selectors for requirement in selector.requirements):
            raise Failure("a namespace selector is not valid")
        if not local.world.knows_all(NAMESPACES):
            raise Failure("the namespaces are not all known")
        return [
            each.name
            for each in local.world.find(NAMESPACES, _ALL)
            if not each.is_terminating
            and self.context.namespace in ("", each.name)
            and (each.name in named or any(selector.matches(each.labels) for selector in selectors))
        ]

    async def _ensure(self, parent: Object, wanted: Object, local: Local) -> None:
        client, key = self.context.client, Key.of(wanted)
        if local.world.get(CHILDREN, key.name, key.namespace) == _Child.of(wanted):
            return
        if (stored := await client.get(EXTERNAL_SECRET, key)) is None:
            await client.create(EXTERNAL_SECRET, wanted)
        elif not marks.controls(parent, stored):
            raise Failure(f"ExternalSecret {quote(key.name)} already exists, and is not this object's")
        elif _Child.of(stored) != _Child.of(wanted):
            await client.update(EXTERNAL_SECRET, wanted | {"metadata": stored["metadata"] | wanted["metadata"]})

    async def _delete(self, parent: Object, key: Key) -> None:
        stored = await self.context.client.get(EXTERNAL_SECRET, key)
        if stored and marks.controls(parent, stored) and not marks.is_deleted(stored):
            await self.context.client.delete(EXTERNAL_SECRET, stored)


def _child(parent: Object, spec: ClusterExternalSecretSpec, key: Key) -> Object:
    given = spec.external_secret_metadata
    handed_down = {name: value for name, value in metadata_map(parent, "annotations").items() if name == _FORCE_SYNC}
    metadata = {"labels": given.labels, "annotations": {**given.annotations, **handed_down}}
    return {
        "apiVersion": EXTERNAL_SECRET.api_version,
        "kind": EXTERNAL_SECRET.kind,
        "metadata": {**key._asdict(), **metadata, "ownerReferences": [marks.reference_to(parent)]},
        "spec": spec.external_secret_spec,
    }
