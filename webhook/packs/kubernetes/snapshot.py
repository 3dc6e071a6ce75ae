"""Adds the admission policies, their bindings and their parameters to a snapshot."""

from typing import TYPE_CHECKING

from webhook.engine.model import Key
from webhook.packs.kubernetes.apiserver.contents import (
    ALL_PARAMETERS,
    BINDING,
    MUTATING_BINDING,
    MUTATING_POLICY,
    POLICY,
)
from webhook.packs.pack import Snapshotting
from webhook.repo.snapshots import identity_of, labelled, marked
from webhook.syntax.text import quote

if TYPE_CHECKING:
    from webhook.packs.kubernetes.apiserver.policy_specs import ParamKind, ParamRef


async def add_policies(snapshot: Snapshotting) -> None:
    from webhook.packs.kubernetes.apiserver.policy_specs import BindingSpec, PolicySpec, spec_of

    kinds = {}
    async for policy in snapshot.lister.objects(POLICY):
        snapshot.add({**identity_of(policy), "spec": policy["spec"]})
        kinds[Key.of(policy).name] = spec_of(policy, PolicySpec).param_kind
    for stored in [each async for each in snapshot.lister.objects(BINDING)]:
        binding, spec = {**identity_of(stored), "spec": stored["spec"]}, spec_of(stored, BindingSpec)
        if spec.policy_name not in kinds:
            snapshot.notes.append(f"left out the binding {quote(Key.of(binding).name)}, whose policy was not found")
            continue
        if (kind := kinds[spec.policy_name]) and spec.param_ref:
            # A policy may read any field of its parameter, so that is kept whole or not at all.
            if snapshot.may_hold_credentials(kind.group, kind.kind):
                whose = f"policy {quote(spec.policy_name)}"
                snapshot.notes.append(f"left out the parameters of {whose}, since a {kind.kind} may hold a secret")
            elif await _add_parameters(snapshot, kind, spec.param_ref):
                binding = marked(binding, ALL_PARAMETERS)
        snapshot.add(binding)
    await _add_mutating_policies(snapshot)


async def _add_mutating_policies(snapshot: Snapshotting) -> None:
    """They are never run, so their parameters are not needed. A cluster ignores a binding without a policy."""
    names = set()
    async for policy in snapshot.lister.objects(MUTATING_POLICY):
        snapshot.add({**identity_of(policy), "spec": policy["spec"]})
        names.add(Key.of(policy).name)
    async for binding in snapshot.lister.objects(MUTATING_BINDING):
        if binding["spec"]["policyName"] in names:
            snapshot.add({**identity_of(binding), "spec": binding["spec"]})


async def _add_parameters(snapshot: Snapshotting, kind: "ParamKind", ref: "ParamRef") -> bool:
    """Returns whether they could all be read."""
    lister = snapshot.lister
    if resource := await lister.find(kind.group, kind.api_version.rpartition("/")[2], kind.kind):
        query = {"fieldSelector": f"metadata.name={ref.name}"} if ref.name else {}
        async for obj in lister.objects(resource, ref.namespace, query):
            if ref.selects(obj):
                snapshot.add(obj | labelled(obj))
    return lister.read_all(kind.group, kind.kind)
