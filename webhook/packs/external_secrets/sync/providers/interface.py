"""What a provider does. Each call may raise `Failure`."""

from collections.abc import Set
from typing import Protocol

from webhook.packs.external_secrets.supported.kinds import Find, FindName, PushMatch, PushRef, RemoteRef
from webhook.packs.external_secrets.sync.documents import Data
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.places import RemotePlace
from webhook.packs.external_secrets.sync.rendering import Content
from webhook.syntax import regexes
from webhook.syntax.text import quote

# The limit for one answer, and for all that one pass fetches.
MAX_FETCHED_BYTES = 4 * 1024 * 1024


class Provider(Protocol):
    async def probe(self) -> None:
        """Returns if the store works. Raises `Undecided` if it cannot tell."""

    async def read(self, reference: RemoteRef) -> bytes:
        """Like `extract` and `find`, it raises `NoSuchSecret` only where the store is certain of that."""

    async def extract(self, reference: RemoteRef) -> Data: ...

    async def find(self, query: Find) -> Data: ...

    async def locate(self, key: str) -> RemotePlace: ...

    async def exists(self, reference: PushRef) -> bool: ...

    async def push(self, source: Content, match: PushMatch) -> None:
        """Writes nothing if the store has the value already."""

    async def delete(self, reference: PushRef, spared: Set[str]) -> None:
        """Leaves alone what no push wrote. What is gone already is no failure.

        `spared` are properties that are still wanted. With any, the secret itself stays, even if it is then empty.
        """


def matches(name: FindName, key: str) -> bool:
    if (found := regexes.search(name.regexp, key)) is None:
        raise Failure(f"the regular expression {quote(name.regexp)} is malformed or too large")
    return found


def size_of(data: Data) -> int:
    return sum(map(len, data.values()))


def check_fetched(size: int) -> None:
    if size > MAX_FETCHED_BYTES:
        raise Failure("more than 4 MiB would be fetched")
