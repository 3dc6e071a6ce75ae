"""The frame of the file that `gatehouse snapshot` writes. To any other reader that file is a plain List.

JSON that is cut off cannot be parsed, but the same List as YAML can. So the version stands before the items and a mark
after them. A tool that sorts the keys swaps the two, and a cut still takes one of them away.
"""

from webhook.engine.model import DOMAIN, Object, metadata_map
from webhook.syntax.text import quote

_VERSION_KEY = f"{DOMAIN}/snapshot-version"
_VERSION = "2"
# It has no end mark and no digests.
_FIRST_VERSION = "1"

LIST_METADATA = {"annotations": {_VERSION_KEY: _VERSION}}
END_MARK = "endOfSnapshot"


def snapshot_fault(listed: Object) -> str | None:
    """Why a List cannot be read, if it is a snapshot that is cut off or in a format that we do not know."""
    version = metadata_map(listed, "annotations").get(_VERSION_KEY)
    if version and version not in (_VERSION, _FIRST_VERSION):
        remedy = "upgrade Gatehouse, or take it again with this release"
        return f"this snapshot has format version {quote(version)}; {remedy}"
    if (version == _VERSION or END_MARK in listed) and not (version and listed.get(END_MARK) is True):
        return "this snapshot is cut off; take it again"
    return None
