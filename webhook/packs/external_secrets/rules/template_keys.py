"""A template that reads a key which nothing fetches fails, even before `| default`, and no Secret is written.

With no `dataFrom`, an ExternalSecret's keys are exactly those of `data[].secretKey`, so each `.name` must be one of
them. `.a.b` is the field `b` of the key `a`, which fails whatever is fetched, since every value is text. That is what
becomes of Helm's `.Release.Name` when Helm does not fill it in. Write `index . "a.b"` for a key with a dot.

A read may never happen if it is in a branch, or after the first argument of `and` or `or`. It then gets a warning where
the keys are known, and otherwise passes. A `rewrite[].transform.template` that reads anything but `.value` gets a
warning too. The rule follows a key through `with .a`, `$x := .a` and `(index . "a").b`. It says nothing of a key that
`index` misses, of another function's result, or of the dot inside `range` and `define`.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRETS, PUSH_SECRETS
from webhook.packs.external_secrets.rules.outlines import outline
from webhook.packs.external_secrets.specs import (
    has_former_engine,
    key_templates,
    pushes,
    secret_keys,
    secret_spec,
    secret_templates,
    writes_nothing,
)
from webhook.syntax.go_templates.outline import Outline
from webhook.syntax.text import closest, quote

# Finding a close match is slow.
_MAX_COMPARED = 50
_MAX_MISSPELT = 64
_HELMS_OBJECTS = ("Capabilities", "Chart", "Files", "Release", "Template", "Values")


def _check(change: Change, _: World) -> Iterator[Finding]:
    for template in key_templates(change):
        for name in reads(change, template):
            if name != "value":
                message = f"{quote('.' + name)} has no value in a rewrite"
                yield Finding(template.path, name, message, 'write ".value" for the key', advisory=True)
    if not (templates := list(secret_templates(change))) or has_former_engine(change):
        return
    spec = secret_spec(change)
    keys = None if pushes(change) else secret_keys(spec)
    candidates = candidates_among(keys)
    for template in templates:
        for name, always in reads(change, template).items():
            if is_unreadable(name, keys) and (always or keys is not None):
                advisory = not always or writes_nothing(change)
                grounds = () if "." in name else (spec["data"].path, spec["dataFrom"].path)
                yield Finding(template.path, (name, advisory), *explanation(name, keys, candidates), advisory, grounds)


def is_unreadable(name: str, keys: Collection[str] | None) -> bool:
    """A name with a dot is the field of a text, which fails whatever the keys are."""
    return "." in name or (keys is not None and name not in keys)


def candidates_among(keys: Collection[str] | None) -> list[str]:
    """The keys that a misspelt one is compared with."""
    return [key for key in islice(sorted(keys or ()), _MAX_COMPARED) if len(key) <= _MAX_MISSPELT]


def reads(change: Change, template: Field) -> Mapping[str, bool]:
    found = outline(change, template)
    return found.reads if isinstance(found, Outline) else {}


def explanation(name: str, keys: Collection[str] | None, candidates: list[str]) -> tuple[str, str]:
    key, _, field = name.partition(".")
    if field and key in _HELMS_OBJECTS and key not in (keys or ()):
        return f"{quote('.' + name)} is Helm's, and the operator has no such value", "let Helm fill it in, unescaped"
    if keys is None:
        remedy = f"write (index . {quote(name)}) for a key with a dot, or parse the text first, as with fromJson"
        return f"{quote('.' + name)} reads a field of the key {quote(key)}, and every key is text", remedy
    if name in keys:
        return f"{quote('.' + name)} does not read the key {quote(name)}", f"write (index . {quote(name)})"
    if key in keys:
        return f"the key {quote(key)} is text, and has no field {quote(field)}", "parse it first, as with fromJson"
    remedy = f"add it to data, or {other_read(name, candidates)}"
    return f"the template reads the key {quote(key)}, which nothing fetches", remedy


def other_read(name: str, candidates: list[str]) -> str:
    close = closest(name[:_MAX_MISSPELT], candidates, cutoff=0.75)
    return f"read {quote(close)}" if close else f"write (index . {quote(name)}) if it may be absent"


RULE = Rule(
    id="eso.template-keys",
    summary="Refuses a template that reads a key which nothing fetches, or a field of a text.",
    description=__doc__,
    resources=(*EXTERNAL_SECRETS, *PUSH_SECRETS),
    check=_check,
)
