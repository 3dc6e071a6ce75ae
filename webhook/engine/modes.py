"""Turns `RULE=MODE` settings into a mode for every rule."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase

from webhook.engine.errors import InputError
from webhook.engine.rule import Mode, Rule
from webhook.syntax.text import quote

# The findings of `check` that are no pack's. A glob such as `*=warn` is written for a rollout of the rules, and must
# not quieten these, so only their exact ids set their modes.
CHECK_MODES = {
    "schema": Mode.ENFORCE,
    "policy": Mode.ENFORCE,
    "missing-namespace": Mode.ENFORCE,
    "duplicate-object": Mode.ENFORCE,
    "cloud-deletion": Mode.WARN,
}


def resolve_modes(rules: Iterable[Rule], settings: Iterable[str]) -> dict[str, Mode]:
    """Later settings override earlier ones."""
    modes = {rule.id: rule.mode for rule in rules} | CHECK_MODES
    for setting in settings:
        pattern, _, mode = (part.strip() for part in setting.partition("="))
        if mode not in list(Mode):
            raise InputError(f"mode {quote(setting)} is not RULE=enforce, RULE=warn or RULE=off")
        modes.update(dict.fromkeys(ids_matching(pattern, modes, f"mode {quote(setting)}"), Mode(mode)))
    return modes


def ids_matching(pattern: str, ids: Collection[str], subject: str) -> list[str]:
    """A pattern that matches no rule is a typo, and is refused with a sentence about `subject`."""
    if pattern in ids:
        return [pattern]
    if matches := [each for each in ids if each not in CHECK_MODES and fnmatchcase(each, pattern)]:
        return matches
    close = get_close_matches(pattern, ids, n=1)
    hint = f"did you mean {close[0]}?" if close else "`gatehouse rules` lists them"
    raise InputError(f"{subject} matches no rule; {hint}")
