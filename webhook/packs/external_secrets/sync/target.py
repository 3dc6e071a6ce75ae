"""Reads, writes and deletes the Secret that an ExternalSecret targets."""

from webhook.engine.model import Key, Object, metadata_map
from webhook.engine.resources import SECRET
from webhook.kube.client import ApiError
from webhook.packs.external_secrets.supported.kinds import TargetSpec
from webhook.packs.external_secrets.sync import marks
from webhook.packs.external_secrets.sync.documents import Data
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.local import Local, as_field, data_of
from webhook.packs.external_secrets.sync.rendering import Content
from webhook.syntax.text import quote

_MERGING = ("Merge", "CreateOrMerge")
# The rule eso.template refuses these too, but it can be switched off.
_CLUSTER_CREDENTIALS = ("bootstrap.kubernetes.io/token", "kubernetes.io/service-account-token")
# The API server's refusal may quote a value, so it is never shown. The message only lists which of these phrases it
# holds.
_TELLING_WORDS = (
    *("metadata.labels", "metadata.annotations", "metadata.finalizers", "a valid config key", "Too long"),
    *("tls.crt", "tls.key", ".dockerconfigjson", ".dockercfg", "ssh-privatekey", "data[username]"),
    *("admission webhook", "ValidatingAdmissionPolicy", "exceeded quota", "being terminated", "cannot create"),
)


class Target:
    def __init__(self, owner: Object, spec: TargetSpec, local: Local) -> None:
        self.key = Key(owner["metadata"]["namespace"], spec.name or owner["metadata"]["name"])
        self._owner = owner
        self._spec = spec
        self._local = local
        self._client = local.context.client
        self._manager = marks.field_manager(owner["metadata"]["name"])

    def __str__(self) -> str:
        return f"Secret {quote(self.key.name)}"

    def cached(self) -> Object | None:
        return self._local.cached(SECRET, self.key)

    async def read(self) -> Object | None:
        return await self._client.get(SECRET, self.key)

    def is_intact(self, stored: Object | None) -> bool:
        if self._spec.creation_policy in ("Orphan", "None"):
            return True
        if stored is None or not _is_as_written(stored):
            return False
        # The hash only proves that the last writer's keys are there. The annotation says whether ours are too.
        mergers = _mergers(stored)
        return self._spec.creation_policy not in _MERGING or mergers is None or Key.of(self._owner).name in mergers

    async def write(self, stored: Object | None, content: Content) -> Object:
        """Gives the Secret as it then is. Nothing is written if nothing differs."""
        wanted = self._wanted(stored, content)
        if stored and _compared(wanted) == _compared(stored):
            return stored
        if stored and stored.get("immutable") and data_of(wanted) != data_of(stored):
            raise Failure(f"{self} is immutable: delete it to have it made anew")
        try:
            return await (self._client.update if stored else self._client.create)(SECRET, wanted, manager=self._manager)
        except ApiError as error:
            if error.is_conflict or not error.status:
                raise
            words = ", ".join(word for word in _TELLING_WORDS if word in str(error))
            raise Failure(f"the API server refused {self} with {error.status}{words and f' ({words})'}") from None

    async def delete(self, stored: Object | None) -> None:
        if stored and not marks.controls(self._owner, stored):
            raise Failure(f"{self} is not owned by this ExternalSecret, so it is not deleted")
        if stored and not marks.is_deleted(stored):
            await self._client.delete(SECRET, stored)

    async def delete_earlier_ones(self, current: Object | None) -> None:
        """Deletes the Secrets of an earlier `target.name`, but only once the `current` one exists and is ours."""
        if self._spec.creation_policy != "Owner" or not (current and marks.controls(self._owner, current)):
            return
        for name in set(self._local.created_by(marks.creator(self._owner))) - {self.key.name}:
            earlier = await self._client.get(SECRET, Key(self.key.namespace, name))
            # A copy that someone made has the label too, but not the owner.
            if earlier and marks.controls(self._owner, earlier):
                await self.delete(earlier)

    def _wanted(self, stored: Object | None, content: Content) -> Object:
        blank: Object = {"metadata": self.key._asdict(), "type": content.type or "Opaque"}
        secret: Object = {**(stored or blank), "metadata": dict((stored or blank)["metadata"])}
        metadata, data = secret["metadata"], data_of(secret)
        labels, annotations = dict(metadata_map(secret, "labels")), dict(metadata_map(secret, "annotations"))
        if secret["type"] in _CLUSTER_CREDENTIALS:
            raise Failure(
                f"a Secret of type {quote(secret['type'])} is a credential to the cluster, and is not written"
            )
        if not (stored and self._spec.immutable):
            if content.type not in ("", secret["type"]):
                raise Failure(f"{self} is of type {quote(secret['type'])}, which cannot change: delete it")
            if self._spec.creation_policy not in _MERGING:
                data.clear()
            # What we wrote last time goes first, so that whatever is no longer wanted is forgotten.
            for entries, *path in (
                (data, "data"),
                (labels, "metadata", "labels"),
                (annotations, "metadata", "annotations"),
            ):
                for key in marks.written_by(secret, self._manager, *path):
                    entries.pop(key, None)
            data, labels, annotations = data | content.data, labels | content.labels, annotations | content.annotations
            if content.finalizers and "deletionTimestamp" not in metadata:
                metadata["finalizers"] = list(dict.fromkeys([*metadata.get("finalizers", ()), *content.finalizers]))
        if (mergers := self._mergers_after(stored, data)) is not None:
            annotations[marks.MERGED_BY] = ",".join(sorted(mergers))
        labels.pop(marks.CREATED_BY, None)
        if self._spec.creation_policy == "Owner":
            labels[marks.CREATED_BY] = marks.creator(self._owner)
        metadata["ownerReferences"] = self._owners(secret)
        metadata["labels"] = labels | {marks.MANAGED: "true"}
        metadata["annotations"] = annotations | {marks.DATA_HASH: marks.data_hash(data)}
        return secret | {"data": as_field(data)} | ({"immutable": True} if self._spec.immutable else {})

    def _mergers_after(self, stored: Object | None, data: Data) -> set[str] | None:
        """The ExternalSecrets whose keys will surely be in the Secret once it holds `data`. Others will merge again.

        A Secret without the annotation is taken to be whole, so that a take-over refreshes nothing before it is due.
        """
        before = _mergers(stored) if stored else None
        own = {Key.of(self._owner).name} if self._spec.creation_policy in _MERGING else set()
        if before is None and not own:
            return None
        if stored is None or not _is_as_written(stored) or data_of(stored).keys() - data.keys():
            return own
        return None if before is None else before | own

    def _owners(self, secret: Object) -> list[Object]:
        controller, owns = marks.controller_of(secret), self._spec.creation_policy == "Owner"
        references: list[Object] = secret["metadata"].get("ownerReferences", [])
        if controller and not marks.controls(self._owner, secret):
            if owns or controller["kind"] == self._owner["kind"]:
                raise Failure(f"{self} is owned by {controller['kind']} {quote(controller['name'])}")
            return references
        ours = marks.reference_to(self._owner)
        if owns and controller == ours:
            return references
        return [each for each in references if each is not controller] + ([ours] if owns else [])


def _is_as_written(secret: Object) -> bool:
    is_managed = metadata_map(secret, "labels").get(marks.MANAGED) == "true"
    return is_managed and metadata_map(secret, "annotations").get(marks.DATA_HASH) == marks.data_hash(data_of(secret))


def _mergers(secret: Object) -> set[str] | None:
    names = metadata_map(secret, "annotations").get(marks.MERGED_BY)
    return None if names is None else set(filter(None, names.split(",")))


def _compared(secret: Object) -> list[object]:
    metadata = [secret["metadata"].get(field) for field in ("labels", "annotations", "ownerReferences", "finalizers")]
    return [each or None for each in (*metadata, secret.get("data"), secret.get("immutable"))]
