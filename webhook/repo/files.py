"""Reads one file, or standard input, within the limit on its size."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext

from webhook.repo import encoding, limits
from webhook.repo.documents import Document, ReadError, read_documents

STDIN = "-"
STDIN_NAME = "<stdin>"
_FIRST_READ = 64 * 1024

# Is given the name of a file and its text.
Read = Callable[[str, str], Iterable[Document | ReadError]]


def documents_of(file: str, read: Read = read_documents) -> Iterable[Document | ReadError]:
    text = read_text(file)
    return [text] if isinstance(text, ReadError) else read(file, text)


def shown(file: str) -> str:
    return STDIN_NAME if file == STDIN else file


def real_path(path: str, real_folder: Callable[[str], str]) -> str:
    """As `os.path.realpath`, which looks at every folder above each time. `real_folder` may remember those."""
    folder, name = os.path.split(path)
    if name in ("", os.curdir, os.pardir) or os.path.islink(path):
        return os.path.realpath(path)
    return os.path.join(real_folder(folder), name)


def read_text(file: str) -> str | ReadError:
    if file == STDIN and sys.stdin is None:
        return ReadError(STDIN_NAME, None, "cannot read it: it is closed")
    try:
        with nullcontext(sys.stdin.buffer) if file == STDIN else open(file, "rb") as stream:
            # In two steps, since a read reserves all that it is allowed, and most files are small.
            content = stream.read(_FIRST_READ)
            if len(content) == _FIRST_READ:
                content += stream.read(limits.MAX_FILE_BYTES + 1 - _FIRST_READ)
    except OSError as error:
        return ReadError(shown(file), None, f"cannot read it: {error.strerror}")
    return as_text(shown(file), content)


def as_text(file: str, content: bytes) -> str | ReadError:
    if len(content) > limits.MAX_FILE_BYTES:
        return ReadError(file, None, f"it is larger than {limits.MAX_FILE_BYTES // limits.MIB} MiB; split it")
    try:
        return encoding.decode(content)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        return ReadError(file, line, f"this is {encoding.NOT_TEXT}; save the file as UTF-8")
