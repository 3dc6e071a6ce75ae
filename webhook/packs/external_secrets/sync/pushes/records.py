"""A PushSecret's `status.syncedPushSecrets`, which is the only record of what there will be to delete.

It has the operator's form. Where each item really went is noted in its `metadata`, the one field of the status in which
the operator's CRD keeps what it does not know. The operator and earlier releases wrote no such note.
"""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from webhook.engine.fields import Field
from webhook.engine.model import DOMAIN, Object
from webhook.packs.external_secrets.supported.kinds import PushItem, PushMatch, PushRef
from webhook.packs.external_secrets.sync.places import RemotePlace
from webhook.packs.external_secrets.sync.stores import pushed
from webhook.syntax.text import quote

_NOTE = f"{DOMAIN}/place.v1"


class Note(msgspec.Struct, frozen=True, rename="camel"):
    place: RemotePlace
    # While the store has this revision, the key still leads to that place.
    store_revision: str


class PushEntry(NamedTuple):
    store_id: str
    match: PushMatch
    note: Note | None = None

    @property
    def remote(self) -> PushRef:
        return self.match.remote_ref

    def __str__(self) -> str:
        part = f"property {quote(self.remote.property)} of " if self.remote.property else ""
        return f"{part}{quote(self.remote.remote_key)} in {self.store_id}"

    def is_spelt_as(self, other: "PushEntry") -> bool:
        return (self.store_id, self.remote) == (other.store_id, other.remote)

    def lives_on_as(self, now: "PushEntry") -> bool:
        if self.note and now.note:
            return self.remote.property == now.remote.property and self.note.place.is_still(now.note.place)
        return self.is_spelt_as(now)


def match_of(item: Field) -> PushMatch:
    """Of an item in a spec or a status, which may have fields that only the operator supports."""
    remote = item["match"]["remoteRef"]
    return PushMatch(PushRef(remote["remoteKey"].text(), remote["property"].text()), item["match"]["secretKey"].text())


def record_of(push_secret: Object) -> list[PushEntry]:
    return [
        PushEntry(store_id, match_of(item), _note(item))
        for store_id, items in pushed(push_secret).items()
        for _, item in Field(items).entries()
    ]


def as_status(record: Iterable[PushEntry]) -> Object:
    by_store: dict[str, Object] = {}
    for entry in record:
        item = msgspec.to_builtins(PushItem(entry.match))
        if entry.note:
            note = msgspec.structs.replace(entry.note, place=entry.note.place.recorded())
            item["metadata"] = {_NOTE: msgspec.to_builtins(note)}
        items, name = by_store.setdefault(entry.store_id, {}), entry.remote.remote_key
        name += f"/{entry.remote.property}" if entry.remote.property else ""
        # The key "a/b" has the same name as the property "b" of the key "a".
        while items.setdefault(name, item) != item:
            name += "~"
    return {"syncedPushSecrets": by_store or None}


def _note(item: Field) -> Note | None:
    metadata = item["metadata"].value
    try:
        return msgspec.convert(metadata.get(_NOTE), Note) if isinstance(metadata, dict) else None
    except msgspec.ValidationError:
        return None
