"""Finds the Secrets that two objects make, and says which of the two should change."""

from collections.abc import Iterator
from itertools import islice

from webhook.engine.links import Made
from webhook.engine.model import is_exported, value_at
from webhook.engine.resources import SECRET
from webhook.repo.inventory import Entry
from webhook.repo.link_index import Held, LinkIndex
from webhook.repo.rewrites import NAME
from webhook.syntax.placeholders import holds_placeholder


def rivals_of(entry: Entry, index: LinkIndex) -> Iterator[tuple[Made, Held[Made]]]:
    """Each Secret in which the object undoes another's work, with one such other."""
    for made in index.makes(entry) if index.links.makes_more_than_itself(entry.ref[:2]) else ():
        is_secret = made.target[:2] == (SECRET.group, SECRET.kind) and not made.selectors
        makers = index.makers_of(made.target, entry) if is_secret else ()
        if len(makers) > 1 and _claims(own := Held(entry, made), index):
            others = (each for each in makers if each.entry.manifest is not entry.manifest and _claims(each, index))
            rivals = (each for each in others if _meet(own, each, index) and _gives_way(own, each))
            yield from ((made, each) for each in islice(rivals, 1))


def _claims(maker: Held[Made], index: LinkIndex) -> bool:
    """A Secret without keys is a placeholder, and one with an owner or from a cluster is what its maker made."""
    entry, made = maker.entry, maker.item
    is_unsure = made.is_guess or made.lacks_hash or holds_placeholder(made.target.name) or entry.rewrite_of(NAME)
    if is_unsure or entry.tree is index.facts.tree or entry in index.unlisted:
        return False
    is_product = is_exported(entry.object) or isinstance(value_at(entry.object, ("metadata", "ownerReferences")), list)
    return not _is_written(maker) or bool(made.keys and not is_product)


def _meet(own: Held[Made], other: Held[Made], index: LinkIndex) -> bool:
    """Whether both are sure to be in one namespace of one cluster."""
    namespace = own.item.target.namespace
    if other.item.selectors:
        return bool(index.selects(other.item, namespace, own.entry))
    if other.item.target.namespace != namespace:
        return False
    # Plain files that repeat an object in another folder are more often examples than a mistake.
    is_repeated = own.entry.ref == other.entry.ref and not own.entry.build
    is_together = namespace and not is_repeated and index.reach.are_together(own.entry, other.entry)
    return bool(is_together) or index.reach.are_beside(own.entry, other.entry)


def _gives_way(own: Held[Made], other: Held[Made]) -> bool:
    """The one that wipes is to change. Between equals it is the later one, or each where they are in two builds."""
    entry, made, rival, theirs = own.entry, own.item, other.entry, other.item
    is_one_tree = entry.tree is rival.tree
    # Within one tree, `duplicate-object` and the operator's own rule see both.
    is_reported = is_one_tree and (entry.ref == rival.ref or (made.has_own_rule and theirs.has_own_rule))
    if _is_written(own) and _is_written(other):
        # Only the first definition in a tree has the others as its rivals.
        return bool(rival.rivals) if is_one_tree else entry.object != rival.object
    if is_reported or entry.object == rival.object:
        return False
    if theirs.selectors:
        # It has no one namespace, so the finding goes to the Secret.
        return _is_written(own) and _wipes(theirs, made)
    if _is_written(own) or _is_written(other):
        return _wipes(made, theirs)
    if made.wipes != theirs.wipes or (not made.wipes and (made.to_share or theirs.to_share)):
        return made.wipes
    return not is_one_tree or (rival.manifest.file, rival.ref) < (entry.manifest.file, entry.ref)


def _is_written(maker: Held[Made]) -> bool:
    """Whether the object is the Secret itself."""
    return maker.item.target[:2] == maker.entry.ref[:2]


def _wipes(made: Made, written: Made) -> bool:
    return made.wipes and not (made.keys and written.keys and written.keys <= made.keys)
