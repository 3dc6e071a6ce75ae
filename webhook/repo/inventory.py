"""Puts manifests where a cluster would: each in its namespace, and one to a name."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from webhook.engine import resources
from webhook.engine.engine import Engine
from webhook.engine.model import Change, Doubt, Object, Op, Path, Ref, Unknown, metadata_text, type_of, value_at
from webhook.repo import placeholders
from webhook.repo.documents import Document
from webhook.repo.manifests import Manifest
from webhook.repo.reader import Tree
from webhook.repo.rewrites import NAME, NAMESPACE, Rewrite
from webhook.syntax.text import quote


class Placing(NamedTuple):
    """What is done to a manifest on its way to the cluster."""

    # Whether a group's kind has namespaces, where that is known.
    namespaced: Mapping[tuple[str, str], bool]
    # For objects that name none.
    namespace: str
    variables: Mapping[str, str]
    # Whether `${NAME:=x}` is x when NAME has no value.
    variable_defaults: bool


def placing_for(
    engine: Engine, trees: Iterable[Tree], namespace: str, variables: Mapping[str, str], *, variable_defaults: bool
) -> Placing:
    objects = (manifest.object for tree in trees for manifest in tree.manifests)
    crds = ((resources.defined_kind(obj), obj) for obj in objects if obj["kind"] == resources.CRD.kind)
    namespaced = {kind: crd["spec"].get("scope") != "Cluster" for kind, crd in crds if kind}
    read = (source.resource for source in engine.sources if not source.only_in_files)
    for each in (resources.NAMESPACE, resources.CRD, *engine.plans.kinds.values(), *read):
        namespaced[each.group, each.kind] = each.namespaced
    return Placing(namespaced, namespace, variables, variable_defaults)


@dataclass(slots=True, eq=False)
class Entry:
    manifest: Manifest
    # Its namespace is empty where that is unknown.
    ref: Ref
    tree: Tree
    # False where its namespace or its name is unknown, so that it is not taken for any other object.
    placed: bool = True
    # The fields that still hold a placeholder.
    placeholders: Sequence[Path] = ()
    # What kustomizations would still change in it.
    rewrites: Sequence[Rewrite] = ()
    # Later documents that define the same object differently.
    rivals: Sequence["Entry"] = ()
    # Its creation as it is written, with nothing said of its file or of what is unknown.
    written: Change = field(init=False)

    def __post_init__(self) -> None:
        self.written = Change.of(self.manifest.object, namespace=self.ref.namespace)

    @property
    def build(self) -> str:
        return self.tree.build

    @property
    def object(self) -> Object:
        return self.manifest.object

    def change(self, old: Object | None = None) -> Change:
        change = self.written if old is None else replace(self.written, op=Op.UPDATE, old=old)
        namespace = self.ref.namespace if self.rewrites else change.namespace
        files = (self.manifest.file, self.build) if self.build else (self.manifest.file,)
        unknown = (*map(_as_unknown, self.rewrites), *(Unknown(path, Doubt.PLACEHOLDER) for path in self.placeholders))
        return replace(change, namespace=namespace, files=files, unknown=unknown)

    def rewrite_of(self, path: tuple[str, ...]) -> Rewrite | None:
        return next((each for each in self.rewrites if each.path == path), None)


class Inventory:
    """`entries` holds every distinct document in the order written, and `by_ref` the first of each placed one."""

    def __init__(self, tree: Tree, placing: Placing) -> None:
        self.tree = tree
        self.entries: list[Entry] = []
        self.by_ref: dict[Ref, Entry] = {}
        self._placing = placing
        self._contents: set[tuple[Ref, bytes]] = set()
        self._rivals: dict[Ref, list[Entry]] = defaultdict(list)
        # The items of a List share a document, which is searched once.
        document: Document | None = None
        has_dollar = False
        for manifest in tree.manifests:
            if manifest.document is not document:
                document, has_dollar = manifest.document, "${" in manifest.document.text
            is_unfilled = manifest.unknown is None and has_dollar
            self._add(self._entry(manifest, is_unfilled and placeholders.takes_values(manifest.object)))

    def _entry(self, manifest: Manifest, may_hold_placeholders: bool) -> Entry:
        rewrites = self.tree.rewrites.of(manifest.document.file, manifest.object) if self.tree.rewrites else []
        if may_hold_placeholders:
            manifest = placeholders.filled(manifest, self._placing.variables, defaults=self._placing.variable_defaults)
        group, _, kind = type_of(manifest.object)
        namespaced = self._placing.namespaced.get((group, kind))
        stated = metadata_text(manifest.object, "namespace")
        namespace = "" if namespaced is False else stated or self.tree.namespace or self._placing.namespace
        # Only a cluster knows whether another kind has namespaces, so such an object is left as it is.
        if namespaced is not None and (namespace != stated or not namespace):
            manifest = replace(manifest, object=_in_namespace(manifest.object, namespace))
        unfilled = list(placeholders.paths_within(manifest.object)) if may_hold_placeholders else manifest.unknown
        # Loose files with no namespace may go to different ones. The objects of one build all go to the same.
        placed = bool(not namespaced or namespace or self.tree.build)
        if rewrites:
            rewrites = [each for each in rewrites if _changes(each, manifest.object, namespaced)]
            rewritten = {each.path for each in rewrites}
            namespace = "" if NAMESPACE in rewritten else namespace
            placed = placed and rewritten.isdisjoint((NAME, NAMESPACE))
        ref = Ref(group, kind, namespace, _name(manifest.object))
        return Entry(manifest, ref, self.tree, placed, unfilled or (), rewrites or ())

    def _add(self, entry: Entry) -> None:
        named = entry.placed and entry.ref.name
        if named and (first := self.by_ref.setdefault(entry.ref, entry)) is not entry:
            if not first.rivals:
                self._contents.add((first.ref, first.manifest.content()))
            if (content := (entry.ref, entry.manifest.content())) in self._contents and not entry.rewrites:
                return
            self._contents.add(content)
            self._rivals[first.ref].append(entry)
            first.rivals = self._rivals[first.ref]
        self.entries.append(entry)


def _as_unknown(rewrite: Rewrite) -> Unknown:
    return Unknown(rewrite.path, Doubt.REWRITE, rewrite.place, rewrite.path == NAMESPACE or rewrite.value is not None)


def _changes(rewrite: Rewrite, obj: Object, namespaced: bool | None) -> bool:
    if rewrite.path == NAMESPACE and namespaced is False:
        return False
    return rewrite.value is None or rewrite.value != value_at(obj, rewrite.path)


def _name(obj: Object) -> str:
    """An unquoted number is malformed as a name, but it is plain which object is meant."""
    metadata = obj.get("metadata")
    name = metadata.get("name") if isinstance(metadata, dict) else None
    return name if isinstance(name, str) else quote(name) if isinstance(name, int | float) else ""


def _in_namespace(obj: Object, namespace: str) -> Object:
    """As the API server does, clears the namespace of a cluster-scoped object. Malformed metadata stays malformed."""
    metadata = {} if obj.get("metadata") is None else obj["metadata"]
    if not isinstance(metadata, dict) or not isinstance(stated := metadata.get("namespace"), str | None):
        return obj
    if (stated or "") == namespace:
        return obj
    if namespace:
        return {**obj, "metadata": {**metadata, "namespace": namespace}}
    return {**obj, "metadata": {key: value for key, value in metadata.items() if key != "namespace"}}
