"""The operator parses a template only when it syncs, so one that Go refuses is stored and never gives a Secret.

These are Go templates: each value of `template.data`, `template.metadata.labels` and `template.metadata.annotations`,
each `templateFrom[].literal`, and each `rewrite[].transform.template`. Each must parse, and call only functions that
External Secrets 2.9 has. Those are Go's, the operator's own, and Sprig's less `env`, `expandenv` and `getHostByName`.
`--template-functions` names further ones.

A function must get as many arguments as it takes, of which a pipe gives the last. A value takes none, so
`.key default "a"` lacks a `|`. A wrong number gets only a warning where the call may never happen, as in a branch, and
where an older operator took it, as with two for `htpasswd`. Calling a template that the same text does not define gets
a warning too. The types of arguments are not checked.

A message gives the line and the column, and never the template's text, which may hold a secret. It names an unknown
function only if that is a fetched key or is close to a real function, since `{{PASSWORD}}` reads as a call. Under
`creationPolicy: None` the target's templates never run, and a fault in them gets a warning.

If the operator runs with other delimiters than `{{` and `}}`, set `--mode 'eso.template-*=off'`.
"""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRETS, PUSH_SECRETS
from webhook.packs.external_secrets.rules.functions import ARITIES, FORMER_ARITIES, FUNCTIONS, WITHHELD
from webhook.packs.external_secrets.rules.outlines import outline
from webhook.packs.external_secrets.specs import (
    has_former_engine,
    key_templates,
    secret_spec,
    secret_templates,
    writes_nothing,
)
from webhook.syntax.go_templates.errors import TemplateSyntaxError, line_and_column
from webhook.syntax.text import closest, count, quote

_MAX_FAULTS = 10
_HOW_TO_CALL = 'correct the call: "|" gives the last argument, and a call inside another needs parentheses'
# Of `trimAll` and its older spelling `trimall`, the later one in this list is suggested.
_SUGGESTED = sorted(FUNCTIONS, reverse=True)


def _check(functions: Collection[str], change: Change, _: World) -> Iterator[Finding]:
    known = None if has_former_engine(change) else functions
    for template in secret_templates(change):
        yield from _findings(change, template, known, advisory=writes_nothing(change))
    for template in key_templates(change):
        yield from _findings(change, template, functions, advisory=False)


def _findings(
    change: Change, template: Field, functions: Collection[str] | None, *, advisory: bool
) -> Iterator[Finding]:
    for fault, is_certain in islice(faults(change, template, functions), _MAX_FAULTS):
        line, column = line_and_column(template.text(), fault.position)
        message = f"{fault.reason} (line {line}, column {column} of the template)"
        warns = advisory or not is_certain
        yield Finding(template.path, (fault.reason, fault.word, warns), message, fault.remedy, warns)


def faults(
    change: Change, template: Field, functions: Collection[str] | None
) -> Iterator[tuple[TemplateSyntaxError, bool]]:
    """Each fault, and whether every run of every release fails on it."""
    found = outline(change, template)
    if isinstance(found, TemplateSyntaxError):
        yield found, True
        return
    for name, position in found.undefined.items():
        reason = f"the template {quote(name)} is called, and not defined"
        yield TemplateSyntaxError(position, reason, "define it in the same text", name), False
    if functions is None:
        return
    for name, position in found.functions.items():
        if name not in functions:
            yield TemplateSyntaxError(position, *_explanation(name, change), name), True
    for position, name, given, always in found.calls:
        if not name:
            remedy = 'put "|" between a value and the function that takes it, and give each value its own {{ }}'
            yield TemplateSyntaxError(position, f"a value is given {count(given, 'argument')}", remedy), always
        elif (arity := ARITIES.get(name)) and not arity.takes(given):
            wanted = ("at least " if arity.takes_more else "") + count(arity.least, "argument")
            reason = f"the function {quote(name)} takes {wanted}, and gets {given}"
            was_taken = FORMER_ARITIES.get(name) == given
            remedy = "correct the call, unless your operator is older than 2.0.1" if was_taken else _HOW_TO_CALL
            yield TemplateSyntaxError(position, reason, remedy), always and not was_taken


def _explanation(name: str, change: Change) -> tuple[str, str]:
    named = f"the function {quote(name)} does not exist"
    if name in WITHHELD:
        return named, "do without it, since the operator leaves it out on purpose"
    otherwise = "or name it in --template-functions if your operator has it"
    if close := closest(name[:40], _SUGGESTED, cutoff=0.8):
        return named, f"write {quote(close)}, {otherwise}"
    if any(item["secretKey"].value == name for item in secret_spec(change)["data"].items()):
        return named, f"write {quote('.' + name)} for a key, {otherwise}"
    return "there is no function of this name", f'put "." before it for a key, {otherwise}'


def rule(further_functions: Collection[str]) -> Rule:
    return Rule(
        id="eso.template-syntax",
        summary="Refuses a template that Go cannot parse, or that calls an unknown function or a known one wrongly.",
        description=__doc__,
        resources=(*EXTERNAL_SECRETS, *PUSH_SECRETS),
        check=partial(_check, FUNCTIONS.union(further_functions)),
    )
