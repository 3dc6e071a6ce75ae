"""The grammar of `${NAME}` placeholders, which Flux or envsubst fill in before an object reaches the cluster."""

import re

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*+")
# `$${NAME}` is Flux's way to write one that stays. Of nested ones, this finds the innermost.
PLACEHOLDER = re.compile(rf"(?<!\$)\$\{{({NAME.pattern})((?:[-:=?+#%/^,](?:[^{{}}$]|\$(?!\{{))*+)?)\}}")


def is_encrypted(text: str) -> bool:
    """SOPS writes this in place of a value, which is as unknown as a placeholder's until Flux decrypts it."""
    return text.startswith("ENC[AES256_GCM,")


def holds_placeholder(text: str) -> bool:
    return ("${" in text and bool(PLACEHOLDER.search(text))) or is_encrypted(text)


def holds_placeholder_within(value: object) -> bool:
    """Whether any key or text in a value holds one."""
    if isinstance(value, dict):
        return holds_placeholder_within([*value, *value.values()])
    if isinstance(value, list | tuple):
        return any(map(holds_placeholder_within, value))
    return isinstance(value, str) and holds_placeholder(value)
