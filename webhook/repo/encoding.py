"""The one place where the bytes of a user's file become text."""

import json
from pathlib import Path

from webhook.engine.errors import InputError
from webhook.isolation.files import read_bounded

NOT_TEXT = "neither UTF-8 nor UTF-16 text"


def decode(content: bytes) -> str:
    """Also takes a byte order mark, and the UTF-16 that PowerShell's `>` writes. Raises `UnicodeDecodeError`."""
    return content.decode(json.detect_encoding(content))


def read_text(path: Path) -> str:
    """For the small files that settings name."""
    try:
        return decode(read_bounded(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"cannot read {path}: it is {NOT_TEXT}") from error
