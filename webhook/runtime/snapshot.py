"""Collects what `check` needs to know of a cluster."""

from collections import defaultdict
from typing import Any

import msgspec

from webhook.engine.facts import Source
from webhook.engine.model import Key, Object, Resource, type_of
from webhook.engine.resources import CRD, NAMESPACE, SECRET, crd_name
from webhook.engine.settings import Settings
from webhook.loader.snapshots import END_MARK, LIST_METADATA
from webhook.offline.apiserver.contents import ABRIDGED, ALL_PARAMETERS, BINDING, POLICY
from webhook.offline.apiserver.policy_specs import BindingSpec, ParamKind, ParamRef, PolicySpec, spec_of
from webhook.runtime.engines import build_engine
from webhook.runtime.listing import Lister, connect
from webhook.runtime.snapshot_parts import crd_without_prose, identity_of, labelled, marked, read_by
from webhook.syntax.text import quote


class Snapshot:
    """It serves every rule, whatever its mode, so that one file fits any settings."""

    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._engine = build_engine(Settings())
        self._sources = list(dict.fromkeys(source for rule in self._engine.rules for source in rule.needs))
        self._objects: dict[tuple[str, str, Key], Object] = {}
        # What was left out on purpose, in a sentence each.
        self.notes: list[str] = []

    @classmethod
    async def take(cls, kubeconfig: str) -> "Snapshot":
        async with connect(kubeconfig) as lister:
            snapshot = cls(lister)
            async for namespace in lister.objects(NAMESPACE, metadata_only=True):
                snapshot._add(labelled(namespace))
            async for crd in lister.objects(CRD):
                snapshot._add(crd_without_prose(crd))
            await snapshot._add_what_rules_read()
            await snapshot._add_policies()
        return snapshot

    @property
    def forbidden(self) -> list[str]:
        return sorted(set(self._lister.forbidden))

    def as_json(self) -> str:
        """JSON, since it is read many times faster than YAML. An object a line, in order, keeps a diff short."""
        items = ",\n".join(_encoded(self._objects[key]) for key in sorted(self._objects))
        head = f'"apiVersion":"v1","kind":"List","metadata":{_encoded(LIST_METADATA)}'
        return f'{{{head},"items":[\n{items}\n],"{END_MARK}":true}}\n'

    def _add(self, obj: Object) -> None:
        group, _, kind = type_of(obj)
        self._objects[group, kind, Key.of(obj)] = obj

    async def _add_what_rules_read(self) -> None:
        by_resource: dict[Resource, list[Source[Any]]] = defaultdict(list)
        for source in self._sources:
            if not source.only_in_files and source.resource not in (NAMESPACE, CRD, SECRET):
                by_resource[source.resource].append(source)
        for resource, sources in by_resource.items():
            metadata_only = all(source.metadata_only for source in sources)
            async for obj in self._lister.objects(resource, metadata_only=metadata_only):
                readers = [source for source in sources if source.only_name in ("", Key.of(obj).name)]
                if readers and not self._engine.secrecy(obj) and (part := read_by(readers, obj)):
                    self._add(marked(part, ABRIDGED))

    async def _add_policies(self) -> None:
        kinds = {}
        async for policy in self._lister.objects(POLICY):
            self._add({**identity_of(policy), "spec": policy["spec"]})
            kinds[Key.of(policy).name] = spec_of(policy, PolicySpec).param_kind
        for stored in [each async for each in self._lister.objects(BINDING)]:
            binding, spec = {**identity_of(stored), "spec": stored["spec"]}, spec_of(stored, BindingSpec)
            if spec.policy_name not in kinds:
                self.notes.append(f"left out the binding {quote(Key.of(binding).name)}, whose policy was not found")
                continue
            if (kind := kinds[spec.policy_name]) and spec.param_ref:
                if self._may_hold_credentials(kind):
                    whose = f"policy {quote(spec.policy_name)}"
                    self.notes.append(f"left out the parameters of {whose}, since a {kind.kind} may hold a secret")
                elif await self._add_parameters(kind, spec.param_ref):
                    binding = marked(binding, ALL_PARAMETERS)
            self._add(binding)

    async def _add_parameters(self, kind: ParamKind, ref: ParamRef) -> bool:
        """Whether they could all be read."""
        refusals = len(self._lister.forbidden)
        if resource := await self._lister.find(kind.group, kind.api_version.rpartition("/")[2], kind.kind):
            query = {"fieldSelector": f"metadata.name={ref.name}"} if ref.name else {}
            async for obj in self._lister.objects(resource, ref.namespace, query):
                if ref.selects(obj):
                    self._add(obj | labelled(obj))
        return len(self._lister.forbidden) == refusals

    def _may_hold_credentials(self, kind: ParamKind) -> bool:
        """A parameter is kept whole, so it must not be a Secret, nor any kind of the operators that the packs know."""
        resources = [*(plan.resource for plan in self._engine.plans.values()), *(s.resource for s in self._sources)]
        groups = tuple(f".{resource.group}" for resource in resources if crd_name(resource))
        return (kind.group, kind.kind) == (SECRET.group, SECRET.kind) or f".{kind.group}".endswith(groups)


def _encoded(value: Object) -> str:
    return msgspec.json.encode(value, order="sorted").decode()
