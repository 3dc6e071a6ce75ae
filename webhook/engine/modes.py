"""Turns `RULE=MODE` settings into a mode for every rule."""

from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase

from webhook.engine.errors import InputError
from webhook.engine.rule import Mode, Rule
from webhook.syntax.text import quote


def resolve_modes(rules: Iterable[Rule], settings: Iterable[str]) -> dict[str, Mode]:
    """Later settings override earlier ones. A pattern that matches no rule is a typo, and is refused."""
    modes = {rule.id: rule.mode for rule in rules}
    for setting in settings:
        pattern, _, mode = (part.strip() for part in setting.partition("="))
        if mode not in list(Mode):
            raise InputError(f"mode {quote(setting)} is not RULE=enforce, RULE=warn or RULE=off")
        matches = [rule_id for rule_id in modes if fnmatchcase(rule_id, pattern)]
        if not matches:
            close = get_close_matches(pattern, modes, n=1)
            hint = f"did you mean {close[0]}?" if close else "`gatehouse rules` lists them"
            raise InputError(f"mode {quote(setting)} matches no rule; {hint}")
        modes.update(dict.fromkeys(matches, Mode(mode)))
    return modes
