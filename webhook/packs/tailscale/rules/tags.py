"""Tailscale's syntax for ACL tags."""

import re
from collections.abc import Iterator

from webhook.engine.model import Finding, Path
from webhook.syntax.text import quote

_TAG = re.compile(r"tag:[A-Za-z][-A-Za-z0-9]*+")


def tag_findings(path: Path, tag: str) -> Iterator[Finding]:
    if _TAG.fullmatch(tag):
        return
    prefixed = f"tag:{tag}"
    syntax = '"tag:", a letter, then letters, digits and "-"'
    remedy = f"write {quote(prefixed) if _TAG.fullmatch(prefixed) else syntax}"
    yield Finding(path, tag, f"{quote(tag)} is not a Tailscale tag", remedy)
