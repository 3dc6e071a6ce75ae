"""Keeps printed text from acting on a CI runner, which reads a job's output for commands."""

import json
import re

import msgspec

# GitHub's older syntax, and those of Azure Pipelines and TeamCity, count anywhere in a line.
_INLINE_COMMAND = re.compile(r"#(?=#(?:vso|teamcity)?\[)", re.IGNORECASE)


def holds_command(text: str) -> bool:
    return ("##" in text and bool(_INLINE_COMMAND.search(text))) or (
        "::" in text and any(line.lstrip().startswith("::") for line in text.split("\n"))
    )


def defuse(text: str, escaped_hash: str = r"\x23") -> str:
    """`escaped_hash` is how the text's format can spell `#`."""
    return _INLINE_COMMAND.sub(lambda _: escaped_hash, text)


def as_lines(lines: list[str]) -> str:
    """Plain text. A line may start with a file's name, and that with `::`."""
    return "".join(
        defuse(line.replace("::", r"\x3a:", 1) if line.lstrip().startswith("::") else line) + "\n" for line in lines
    )


def as_json(value: object) -> str:
    """In ASCII, so that no character can drive a terminal."""
    return defuse(msgspec.json.format(json.dumps(value), indent=2), r"\u0023") + "\n"
