"""The objects of one cluster, by kind."""

from collections import defaultdict
from collections.abc import Mapping

from webhook.engine.model import DOMAIN, Key, Object, Resource, type_of
from webhook.engine.resources import CRD, defined_kind
from webhook.engine.secret_fields import Redactor
from webhook.engine.world import Holdings
from webhook.packs.kubernetes.apiserver.definitions import Definition, Definitions

_ADMISSION = "admissionregistration.k8s.io"
POLICY = Resource(_ADMISSION, "v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies", namespaced=False)
BINDING = Resource(
    _ADMISSION, "v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", namespaced=False
)
MUTATING_POLICY = POLICY._replace(kind="MutatingAdmissionPolicy", plural="mutatingadmissionpolicies")
MUTATING_BINDING = POLICY._replace(kind="MutatingAdmissionPolicyBinding", plural="mutatingadmissionpolicybindings")

# A snapshot puts this annotation on a binding when it holds every parameter that the binding selects.
ALL_PARAMETERS = f"{DOMAIN}/all-parameters"


class Contents:
    def __init__(self, holdings: Holdings, definitions: Definitions) -> None:
        self.complete, self._secret_fields = holdings.complete, holdings.secret_fields
        self._compiled = definitions
        self._by_kind: dict[tuple[str, str], list[Object]] = defaultdict(list)
        for obj in holdings.objects:
            group, _, kind = type_of(obj)
            self._by_kind[group, kind].append(obj)
        self._crds = {named: crd for crd in self._by_kind[CRD.group, CRD.kind] if (named := defined_kind(crd))}
        self._definitions: dict[tuple[str, str], Definition] = {}
        self._by_key: dict[tuple[str, str], dict[Key, Object]] = {}

    def definition(self, group: str, kind: str) -> Definition | None:
        if (group, kind) not in self._definitions and (crd := self._crds.get((group, kind))):
            self._definitions[group, kind] = self._compiled.of(crd, Redactor.of(self._secret_fields, group, kind))
        return self._definitions.get((group, kind))

    def masked(self, obj: Object) -> Object:
        """A copy without the credentials."""
        group, _, kind = type_of(obj)
        masked: Object = Redactor.of(self._secret_fields, group, kind).masked(obj)
        return masked

    def holds(self, resource: Resource) -> bool:
        return bool(self._by_kind.get((resource.group, resource.kind)))

    def of_kind(self, group: str, kind: str) -> Mapping[Key, Object]:
        if (group, kind) not in self._by_key:
            self._by_key[group, kind] = {Key.of(obj): obj for obj in self._by_kind[group, kind]}
        return self._by_key[group, kind]

    def by_name(self, resource: Resource) -> dict[str, Object]:
        """For a cluster-scoped kind, whose objects may still carry a namespace that a tool gave them."""
        return {Key.of(obj).name: obj for obj in self._by_kind[resource.group, resource.kind]}
