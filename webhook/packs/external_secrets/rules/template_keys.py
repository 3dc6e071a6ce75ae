"""A template that reads a key which nothing fetches fails, even before `| default`, and no Secret is written.

With no `dataFrom`, the keys are exactly those of `data[].secretKey`, so each `.name` must be one of them. `.a.b` is
the field `b` of the key `a`, which fails too, since every value is text. Write `index . "a.b"` for a key with a dot.

A read that may never happen gets a warning: one in a branch, or after the first argument of `and` or `or`. So does a
`rewrite[].transform.template` that reads anything but `.value`. The rule says nothing of `index`, of variables, or of
the dot inside `with`, `range` and `define`.
"""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from itertools import islice

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRETS, PUSH_SECRETS
from webhook.packs.external_secrets.specs import (
    has_former_engine,
    key_templates,
    pushes,
    secret_keys,
    secret_spec,
    secret_templates,
    writes_nothing,
)
from webhook.syntax.go_templates.errors import TemplateSyntaxError
from webhook.syntax.go_templates.parser import parse
from webhook.syntax.go_templates.reads import reads_of
from webhook.syntax.text import quote

# Finding a close match is slow.
_MAX_COMPARED = 50
_MAX_MISSPELT = 64


def _check(change: Change, _: World) -> Iterator[Finding]:
    for template in key_templates(change):
        for name in _reads(template):
            if name != "value":
                message = f"{quote('.' + name)} has no value in a rewrite"
                yield Finding(template.path, name, message, 'write ".value" for the key', advisory=True)
    spec = secret_spec(change)
    if pushes(change) or has_former_engine(change) or (keys := secret_keys(spec)) is None:
        return
    grounds = (spec["data"].path, spec["dataFrom"].path)
    candidates = [key for key in islice(sorted(keys), _MAX_COMPARED) if len(key) <= _MAX_MISSPELT]
    for template in secret_templates(change):
        for name, always in _reads(template).items():
            if "." in name or name not in keys:
                advisory = not always or writes_nothing(change)
                yield Finding(template.path, (name, advisory), *_explanation(name, keys, candidates), advisory, grounds)


def _reads(template: Field) -> dict[str, bool]:
    """Each name that follows a dot, such as `a` or `a.b`, and whether every run reads it."""
    try:
        tree = parse(template.text())
    except TemplateSyntaxError:
        return {}
    reads: dict[str, bool] = {}
    for field, always in reads_of(tree):
        name = ".".join(field.names)
        reads[name] = always or reads.get(name, False)
    return reads


def _explanation(name: str, keys: Collection[str], candidates: list[str]) -> tuple[str, str]:
    key, _, field = name.partition(".")
    if name in keys:
        return f"{quote('.' + name)} does not read the key {quote(name)}", f"write (index . {quote(name)})"
    if key in keys:
        return f"the key {quote(key)} is text, and has no field {quote(field)}", "parse it first, as with fromJson"
    close = get_close_matches(name[:_MAX_MISSPELT], candidates, n=1, cutoff=0.75)
    other = f"read {quote(close[0])}" if close else f"write (index . {quote(name)}) if it may be absent"
    return f"the template reads the key {quote(key)}, which nothing fetches", f"add it to data, or {other}"


RULE = Rule(
    id="eso.template-keys",
    summary="Refuses a template that reads a key which nothing fetches.",
    description=__doc__,
    resources=(*EXTERNAL_SECRETS, *PUSH_SECRETS),
    check=_check,
)
