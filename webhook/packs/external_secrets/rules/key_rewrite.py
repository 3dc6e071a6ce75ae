"""A rewrite that Go cannot run stops the sync, and one that names a wrong group loses keys in silence.

In an ExternalSecret's `dataFrom[].rewrite`, and a PushSecret's `dataTo[].rewrite`:

- `regexp.source` is a Go regular expression;
- `merge` with `strategy: JSON` has `into`.

A `regexp.target` gets a warning if it names a group that the source lacks, which Go replaces with nothing. `$1_a` names
the group `1_a`, so write `${1}_a`. `\\1` names no group at all.
"""

import re
from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRETS, PUSH_SECRETS
from webhook.packs.external_secrets.rules.field_checks import malformed_pattern
from webhook.packs.external_secrets.specs import rewrites
from webhook.syntax import regexes
from webhook.syntax.text import quote

_BACKSLASH_GROUP = re.compile(r"\\([0-9])")


def _check(change: Change, _: World) -> Iterator[Finding]:
    for step in rewrites(change):
        regexp, merge = step["regexp"], step["merge"]
        yield from malformed_pattern(regexp["source"])
        if groups := regexes.group_names(regexp["source"].text()):
            yield from _unknown_groups(regexp["target"], groups)
        if merge["strategy"].text() == "JSON" and not merge["into"].text():
            yield merge["into"].finding('strategy "JSON" needs a key for its result', "name one")


def _unknown_groups(target: Field, groups: list[str]) -> Iterator[Finding]:
    for name in dict.fromkeys(regexes.group_references(target.text())):
        if name not in groups:
            message = f"{quote('$' + name)} names no group of the source, so Go puts nothing in its place"
            meant = max((group for group in groups if name.startswith(group)), key=len, default="")
            remedy = f"write {quote(f'${{{meant}}}{name[len(meant) :]}')}" if meant else "add the group, or remove this"
            yield Finding(target.path, (target.value, name), message, remedy, advisory=True)
    if slip := _BACKSLASH_GROUP.search(target.text()):
        yield target.finding(f"{quote(slip[0])} is plain text to Go", f'write "${{{slip[1]}}}"', advisory=True)


RULE = Rule(
    id="eso.key-rewrite",
    summary="Refuses a key rewrite that cannot run, and warns of a target that names a missing group.",
    description=__doc__,
    resources=(*EXTERNAL_SECRETS, *PUSH_SECRETS),
    check=_check,
)
