"""Reads the files that settings name, such as a certificate or a catalog. A wrong path must not fill the memory."""

import errno
from pathlib import Path

MAX_MIB = 16


def read_bounded(path: Path | str) -> bytes:
    """Raises `OSError`, also for a file that is too large. It counts what it reads, since a pipe has no size."""
    limit = MAX_MIB << 20
    content = bytearray()
    with Path(path).open("rb") as stream:
        while chunk := stream.read(1 << 16):
            content += chunk
            if len(content) > limit:
                raise OSError(errno.EFBIG, f"it is larger than {MAX_MIB} MiB", str(path))
    return bytes(content)
