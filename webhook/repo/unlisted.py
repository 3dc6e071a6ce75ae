"""Finds the manifests that lie beside a kustomization and that none lists."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from webhook.repo.inventory import Entry, Inventory, Placing
from webhook.repo.kustomizations import NAMES
from webhook.repo.reader import IN_NO_BUILD, Tree, read_file

# A file of such a name shows what to apply by hand.
_EXAMPLE = re.compile(r"example|sample|template|\.tmpl|\.tpl", re.IGNORECASE)


def unlisted(trees: Sequence[Tree], inventories: Iterable[Inventory], placing: Placing) -> dict[Entry, str]:
    """The objects of each file that lies beside a kustomization and that none lists, each with that kustomization.

    Only the trees that were read as they are need to be among `inventories`.
    """
    found = dict(_left_out_of_builds(trees, placing))
    for inventory in (each for each in inventories if each.tree.kustomizations):
        kustomizations = inventory.tree.kustomizations
        listed = {member for each in kustomizations for member in each.members}
        by_folder = {each.folder: each.document.file for each in kustomizations if not (each.at or each.is_component)}
        real = {file: os.path.realpath(file) for file in inventory.tree.files}
        beside = {file: by_folder.get(os.path.dirname(path)) for file, path in real.items() if path not in listed}
        found |= {entry: owner for entry in inventory.entries if (owner := beside.get(entry.manifest.document.file))}
    return {
        entry: owner for entry, owner in found.items() if not _EXAMPLE.search(os.path.basename(entry.manifest.file))
    }


def _left_out_of_builds(trees: Sequence[Tree], placing: Placing) -> Iterator[tuple[Entry, str]]:
    """Each object is put in a build that its kustomization is a part of."""
    files = [each.file for tree in trees for each in tree.skipped if each.reason == IN_NO_BUILD]
    deployed = (tree for tree in trees if files and tree.is_deployed)
    builds = {file: tree for tree in deployed for file in tree.used if file.endswith(NAMES)}
    for file in files:
        for owner in _kustomizations_beside(file):
            if build := builds.get(os.path.realpath(owner)):
                for entry in Inventory(read_file(file, named=False), placing).entries:
                    entry.tree = build
                    yield entry, owner


def _kustomizations_beside(file: str) -> Iterable[str]:
    return filter(os.path.isfile, (os.path.join(os.path.dirname(file), name) for name in NAMES))
