"""Where a pushed secret really is, whichever store and spelling of its key lead there."""

import hashlib

import msgspec


class RemotePlace(msgspec.Struct, frozen=True, omit_defaults=True):
    """Each field is a digest, since a PushSecret's status shows it to people who may not read the store."""

    # The provider and whatever else identifies the secret on any server. If this differs, so do the secrets.
    name: str
    # The server as the store names it, and the path there. One server can have many names.
    server: str
    path: str
    # What the server itself says that the secret is. Empty if it does not say.
    identity: str = ""
    # False if the identity ends when the secret is deleted, and so is not worth recording.
    is_lasting: bool = True

    def is_same(self, other: "RemotePlace") -> bool | None:
        """None if that cannot be told."""
        if self.name != other.name:
            return False
        if self.server == other.server and self.path == other.path:
            return True
        if self.identity and other.identity:
            return self.identity == other.identity
        return False if self.server == other.server else None

    def is_still(self, now: "RemotePlace") -> bool:
        """Whether a recorded place is certainly this one. Another server may have taken over its address."""
        return self.identity == now.identity if self.identity and now.identity else self.is_same(now) is True

    def recorded(self) -> "RemotePlace":
        return self if self.is_lasting else RemotePlace(self.name, self.server, self.path)


def digest(*parts: str) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:24]


def could_be_one(key: str, other: str) -> bool:
    """Whether two remote keys can name one secret. Each is the end of its path, and a store supplies the start."""
    return all(step == each for step, each in zip(_from_the_end(key), _from_the_end(other), strict=False))


def last_step(key: str) -> str:
    """An index term that is equal for all keys that could name one secret.

    It is empty for a key that has no step but "data".
    """
    return next(iter(_from_the_end(key)), "")


def _from_the_end(key: str) -> list[str]:
    return [step for step in reversed(key.split("/")) if step not in ("", "data")]
