"""A `gatehouse.internal/protect` that protects nothing would only be noticed after the loss.

In files, this rule points out a misspelt key, an annotation in place of the label, a value other than `"true"` and
`"false"`, and an object on which the label [does nothing, or does not hold its Namespace](deletes.md#which-kinds).

In a cluster, it warns of the latter when the label is set. It also takes off a label that is added once the Namespace
is being deleted, and warns. The label could then only keep that delete from finishing.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from webhook.engine.model import Change, Cover, Edit, Finding, Op
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.protection import NEVER_PROTECTED, PROTECT, PROTECT_LABEL, is_labelled, protects
from webhook.engine.rule import Mode, Rule, Stage
from webhook.engine.world import FactMissing, World
from webhook.syntax.text import closest, quote

_PATH = ("metadata", "labels", PROTECT)
# Comparing keys is slow, and one object must not be able to ask for it thousands of times.
_MAX_COMPARED = 20
_MAX_KEY_LENGTH = 100


def _check(change: Change, world: World) -> Iterator[Finding]:
    labels = change.labels
    for field, entries in (("labels", labels), ("annotations", change.annotations)):
        for key in islice((key for key in entries if "ate" in key and "prot" in key.lower()), _MAX_COMPARED):
            if (field, key) != _PATH[1:] and closest(key[:_MAX_KEY_LENGTH], [PROTECT], cutoff=0.8):
                yield Finding(("metadata", field, key), None, "this protects nothing", f"write the label {PROTECT}")
    if (value := labels.get(PROTECT, "false")) == "false":
        return
    yield from _shortfall(change, world)
    if value != "true" and change.cover is not Cover.NO_LABEL:
        yield Finding(
            _PATH, value, f'{quote(value)} protects, as every value but "false" does', 'write "true" or "false"'
        )


def _shortfall(change: Change, world: World) -> Iterator[Finding]:
    if (change.group, change.kind) in NEVER_PROTECTED:
        yield Finding(
            _PATH, None, f"the label does not protect a {change.kind}", "remove it", advisory=not change.files
        )
    elif change.cover is Cover.OWN_LABEL_UNTIL_ITS_NAMESPACE_GOES:
        namespace = world.get(NAMESPACES, change.namespace)
        if not (namespace and protects(namespace.labels)):
            message = f"on this kind the label does not refuse the delete of the Namespace {quote(change.namespace)}"
            yield Finding(_PATH, None, message, "label the Namespace too", advisory=True)


def _when_set(change: Change, world: World) -> Iterator[Edit | Finding]:
    if not is_labelled(change.new) or is_labelled(change.old or {}):
        return
    # In a review, a Namespace is in itself. Nothing can be created in one that is being deleted.
    with suppress(FactMissing):
        if change.old and change.namespace and world.require(NAMESPACES, change.namespace, live=True).deleting:
            yield Edit(_PATH, None, "the Namespace is being deleted")
            message = f"the label was not set, since the Namespace {quote(change.namespace)} is already being deleted"
            yield Finding(_PATH, None, message, "to keep a cloud resource, abandon it at once", advisory=True)
            return
    if change.old and change.cover is Cover.NO_LABEL and (change.group, change.kind) not in NEVER_PROTECTED:
        message = "the label does not protect an object of this kind that a controller owns"
        yield Finding(_PATH, None, message, "label its owner", advisory=True)
    yield from _shortfall(change, world)


RULE = Rule(
    id=PROTECT_LABEL,
    summary="Points out a protecting label that would not work.",
    description=__doc__,
    ops=frozenset({Op.CREATE, Op.UPDATE}),
    stage=Stage.FILES,
    mode=Mode.WARN,
    in_cluster=True,
    needs=(NAMESPACES,),
    default=_when_set,
    check=_check,
)
