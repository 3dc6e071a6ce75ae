"""Finds the fields that a MutatingAdmissionPolicy may write. Its expressions are read, and never run."""

import re
from collections.abc import Iterator

from webhook.engine.model import Path
from webhook.packs.kubernetes.apiserver.cel.reads import EACH
from webhook.packs.kubernetes.apiserver.cel.trees import Node

# In a JSON pointer that an expression puts together, these stand for one unknown step, and for any text at all.
_ANY_STEP, _ANY_TEXT = "\0", "\1"


def applied_fields(node: Node, path: Path = ()) -> Iterator[Path]:
    """Those of an apply configuration, which is merged into the object."""
    match node:
        case Node("group", _, choices) | Node("operator", "?", [_, _, _] as choices):
            for choice in choices[-2:]:
                yield from applied_fields(choice, path)
        case Node("method", "bind", [*_, body]):
            yield from applied_fields(body, path)
        case Node("struct" | "map", _, entries):
            for key, value in (entry.parts for entry in entries):
                step = key.text if node.form == "struct" else key.string
                yield from applied_fields(value, (*path, step)) if step else [path]
        case Node("method", "map", [source, variable, *_, Node("struct", _, entries)]) if _is_own_list(source, path):
            # Items are merged by their names, so an item that keeps its name adds nothing to the list.
            changed = tuple(entry for entry in entries if not _keeps_name(entry, variable.text))
            yield from applied_fields(Node("struct", "", changed), (*path, EACH)) if changed != entries else [path]
        case _:
            yield path


def patched_fields(tree: Node) -> Iterator[Path]:
    """Those of a JSON patch."""
    operations = [node for node in tree.walk() if (node.form, node.text) == ("struct", "JSONPatch")]
    if not operations:
        yield ()
    for operation in operations:
        fields = {entry.parts[0].text: entry.parts[1] for entry in operation.parts}
        verb = fields["op"].string if "op" in fields else None
        written = () if verb == "test" else ("path",) if verb == "copy" else ("path", "from")
        yield from (_path_of(_pointer(fields[name])) for name in written if name in fields)


def _is_own_list(source: Node, path: Path) -> bool:
    if (source.form, source.text) == ("method", "filter"):
        return _is_own_list(source.parts[0], path)
    return [node.text for node in source.walk()] == [*reversed(path), "object"]


def _keeps_name(entry: Node, variable: str) -> bool:
    return [node.text for node in entry.walk()] == ["", "name", "name", variable]


def _pointer(node: Node) -> str:
    match node:
        case Node("operator", "+", parts) | Node("group", _, parts):
            return "".join(map(_pointer, parts))
        case Node("method", "escapeKey", [_, key]):
            return _ANY_STEP if key.string is None else key.string.replace("~", "~0").replace("/", "~1")
        case Node("call", "string"):
            return _ANY_STEP
    return _ANY_TEXT if node.string is None else node.string


def _path_of(pointer: str) -> Path:
    path: list[str | int] = []
    for step in pointer.split("/")[1:] if pointer.startswith("/") else ():
        if _ANY_TEXT in step:
            break
        is_any = _ANY_STEP in step or re.fullmatch("-|[0-9]+", step)
        path.append(EACH if is_any else step.replace("~1", "/").replace("~0", "~"))
    # To add or remove an item changes the whole list.
    return tuple(path[:-1] if path[-1:] == [EACH] else path)
