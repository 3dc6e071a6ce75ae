"""What is kept of each ExternalSecret and ClusterExternalSecret, to tell which of them write the same target."""

import sys

import msgspec

from webhook.engine.fields import Field, condition
from webhook.engine.model import Object
from webhook.engine.namespaces import NAME_LABEL, NAMESPACES
from webhook.engine.world import Source, World
from webhook.packs.external_secrets.resources import CLUSTER_EXTERNAL_SECRET, EXTERNAL_SECRET
from webhook.packs.external_secrets.specs import creation_policy, namespace_selectors, target_kind
from webhook.repo.snapshots import is_from_first_version
from webhook.syntax.selectors import Selector
from webhook.syntax.text import shorten

# No real kind is longer. The CRD sets no limit, and every claim is held in memory.
_MAX_KIND = 320


class TargetClaim(msgspec.Struct, frozen=True, gc=False):
    """An ExternalSecret's hold on its target."""

    namespace: str
    name: str
    target_kind: str
    target_name: str
    policy: str
    created: str = ""
    # Unlike Ready, the binding outlasts an outage of the provider.
    bound: bool = False
    ready: bool = False
    # The ClusterExternalSecret that made it. Empty if none did, and None if that is unknown.
    maker: str | None = ""

    @property
    def precedence(self) -> tuple[bool, bool, str, str]:
        """Of several claims to one target, the one that sorts first owns it."""
        return not self.bound, not self.ready, self.created, self.name

    def term(self, namespace: str) -> str:
        """The term under which the owners of this target in a namespace are filed."""
        return f"{namespace}/{self.target_kind}/{self.target_name}"


class ClusterClaim(msgspec.Struct, frozen=True, gc=False):
    """A ClusterExternalSecret: the claim that it makes in each namespace, and which namespaces those are."""

    name: str
    child: TargetClaim
    namespaces: frozenset[str]
    selectors: tuple[Selector, ...]

    def reaches(self, namespace: str, world: World) -> bool:
        """False also where that depends on the labels of a Namespace that is not seen."""
        if namespace in self.namespaces:
            return True
        if known := world.get(NAMESPACES, namespace):
            return any(selector.matches(known.labels) for selector in self.selectors)
        by_name = (each for each in self.selectors if all(part.key == NAME_LABEL for part in each.requirements))
        return bool(namespace) and any(selector.matches({NAME_LABEL: namespace}) for selector in by_name)


def _claim(namespace: str, name: str, spec: Field) -> TargetClaim:
    """Texts that many objects have in common are held once."""
    target = spec["target"]["name"].text()
    kind, policy = sys.intern(shorten(target_kind(spec), _MAX_KIND)), sys.intern(creation_policy(spec))
    return TargetClaim(sys.intern(namespace), name, kind, name if target in ("", name) else target, policy)


def _keep(obj: Object) -> TargetClaim:
    metadata = Field(obj)["metadata"]
    claim = _claim(metadata["namespace"].text(), metadata["name"].text(), Field(obj)["spec"])
    owners = (
        each for each in metadata["ownerReferences"].items() if each["kind"].text() == CLUSTER_EXTERNAL_SECRET.kind
    )
    return msgspec.structs.replace(
        claim,
        created=metadata["creationTimestamp"].text(),
        bound=Field(obj)["status"]["binding"]["name"].text() == claim.target_name,
        ready=condition(obj, "Ready")["status"].text() == "True",
        maker=None if is_from_first_version(obj) else next((each["name"].text() for each in owners), ""),
    )


def _keep_cluster_claim(obj: Object) -> ClusterClaim:
    name, spec = Field(obj)["metadata"]["name"].text(), Field(obj)["spec"]
    return ClusterClaim(
        name=name,
        child=_claim("", spec["externalSecretName"].text() or name, spec["externalSecretSpec"]),
        namespaces=frozenset(each.text() for each in spec["namespaces"].items()),
        selectors=namespace_selectors(spec),
    )


def _terms(claim: TargetClaim) -> list[str]:
    """A claim is filed under its bare names, to be found from any namespace, and an owner under its target too."""
    return [claim.name, claim.target_name, claim.term(claim.namespace)] if claim.policy == "Owner" else [claim.name]


CLAIMS = Source(resource=EXTERNAL_SECRET, keep=_keep, index=_terms, rank=lambda claim: claim.precedence)
CLUSTER_CLAIMS = Source(
    resource=CLUSTER_EXTERNAL_SECRET,
    keep=_keep_cluster_claim,
    index=lambda claim: (claim.child.name, claim.child.target_name),
)
