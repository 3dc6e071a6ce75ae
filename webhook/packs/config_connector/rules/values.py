"""Finds the values at the catalog's paths, and words what is wrong with one."""

from collections.abc import Iterable

from webhook.engine.fields import Field
from webhook.engine.model import Finding, Object, Path
from webhook.syntax.text import quote

# Maps each key to the tree below it or, at a leaf, to the whole dotted path.
_Tree = dict[str, "_Tree | str"]


class Paths:
    """Dotted paths below `spec`, none within another. Searching costs no more for paths that an object does not use."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = paths
        self._tree: _Tree | None = None

    def find(self, obj: Object) -> list[tuple[str, Field]]:
        """Each path with what the object has there, a list item by item. What has the wrong shape is passed over."""
        if self._tree is None:
            # Built at first use, because a cluster or a repository has few of the kinds.
            self._tree = _tree(self._paths)
        found: list[tuple[str, Field]] = []
        _collect(obj.get("spec"), self._tree, ("spec",), found)
        return found


def _tree(paths: Iterable[str]) -> _Tree:
    root: _Tree = {}
    for path in paths:
        *steps, last = path.replace("[]", "").split(".")
        node: _Tree | str = root
        for step in steps:
            node = node.setdefault(step, {}) if isinstance(node, dict) else node
        if isinstance(node, dict):
            node[last] = path
    return root


def _collect(value: object, tree: _Tree | str, path: Path, found: list[tuple[str, Field]]) -> None:
    if isinstance(tree, str):
        found.append((tree, Field(value, path)))
    elif isinstance(value, dict):
        for key, below in tree.items():
            if isinstance(child := value.get(key), list):
                for index, item in enumerate(child):
                    _collect(item, below, (*path, key, index), found)
            elif child is not None:
                _collect(child, below, (*path, key), found)


def is_placeholder(text: str) -> bool:
    return "${" in text or "{{" in text


def refusal(field: Field, fault: str, remedy: str, *, advisory: bool = False) -> Finding:
    """A finding whose message is the quoted value and then `fault`.

    A value with a placeholder only gets a warning, since a later webhook may fill it in.
    """
    if is_placeholder(text := field.text()):
        return field.finding(
            f"{quote(text)} looks like an unexpanded placeholder", "put the real value here", advisory=True
        )
    return field.finding(f"{quote(text)} {fault}", remedy, advisory=advisory)
