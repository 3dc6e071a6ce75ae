"""Reads the small files that settings name."""

import json
from pathlib import Path

from webhook.core.errors import InputError


def read_text(path: Path) -> str:
    """A JSON file's text, also with a byte order mark or in the UTF-16 that PowerShell's `>` writes."""
    try:
        content = path.read_bytes()
        return content.decode(json.detect_encoding(content))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"cannot read {path}: it is neither UTF-8 nor UTF-16 text") from error
