"""The version of the file that `gatehouse snapshot` writes. To any other reader that file is a plain List."""

from webhook.engine.model import DOMAIN, Object, metadata_map
from webhook.syntax.text import quote

_VERSION_KEY = f"{DOMAIN}/snapshot-version"
_VERSION = "1"

LIST_METADATA = {"annotations": {_VERSION_KEY: _VERSION}}


def version_fault(listed: Object) -> str | None:
    """Why a List cannot be read, if it is a snapshot in a format that we do not know."""
    if (version := metadata_map(listed, "annotations").get(_VERSION_KEY, _VERSION)) == _VERSION:
        return None
    return f"this snapshot has format version {quote(version)}; upgrade Gatehouse, or take it again with this release"
