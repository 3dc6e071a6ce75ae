"""In namespaced mode, which is the default, Config Connector runs a controller for each namespace that has a
ConfigConnectorContext. Resources in any other namespace are stored, and never get a status.

Where the files or the facts hold a ConfigConnector in that mode, and none in cluster mode, this warns of:

- a context with another name than `configconnectorcontext.core.cnrm.cloud.google.com`, which the operator refuses;
- removing a context while resources stay in its namespace;
- a resource whose namespace has no context, while one lies unused in a namespace of almost the same name;
- with `--complete`, any resource whose namespace has no context.
"""

from collections.abc import Iterator
from typing import NamedTuple

from webhook.engine.fields import Field
from webhook.engine.links import NAME_PATH, Finder, Made, ref_to
from webhook.engine.model import Change, Finding, Key, Op, Ref, type_of
from webhook.engine.resources import NAMESPACE
from webhook.engine.rule import Mode, Rule, Stage
from webhook.engine.world import Holdings, Source, World
from webhook.packs.config_connector.catalog import GROUP_SUFFIX, manages_cloud_resources
from webhook.packs.config_connector.readiness import CONTEXT, INSTALLATION, ONLY_NAME
from webhook.syntax.near_names import NearNames, is_slip
from webhook.syntax.placeholders import holds_placeholder
from webhook.syntax.text import quote

_CONTEXTS = Source(resource=CONTEXT, keep=Key.of, only_in_files=True)
_CONTEXT_NAME = ONLY_NAME[CONTEXT]
# The mode counts as something that the ConfigConnector makes, because what is made can be looked up from any build.
_NAMESPACED, _ANY_OTHER_MODE = (Ref(INSTALLATION.group, "mode", "", name) for name in ("namespaced", "other"))


def _mode(change: Change) -> Iterator[Made]:
    if change.name == ONLY_NAME[INSTALLATION]:
        mode = Field(change.new)["spec"]["mode"]
        yield Made(mode.path, _NAMESPACED if mode.text() in ("", "namespaced") else _ANY_OTHER_MODE, is_guess=True)


FINDER = Finder(INSTALLATION, makes=_mode)


class Residents(NamedTuple):
    # One of Config Connector's resources for each namespace that has any.
    first: dict[str, Ref]
    # The namespaces that have a context, and those of them that have no resource.
    served: set[str]
    idle: NearNames


def _residents(holdings: Holdings) -> Residents:
    first: dict[str, Ref] = {}
    served = set()
    for obj in holdings.objects:
        group, _, kind = type_of(obj)
        ref = Ref(group, kind, *Key.of(obj))
        if ref == ref_to(CONTEXT, ref.namespace, _CONTEXT_NAME):
            served.add(ref.namespace)
        elif manages_cloud_resources(ref.group):
            first.setdefault(ref.namespace, ref)
    return Residents(first, served, NearNames(served - first.keys()))


def _check(change: Change, world: World) -> Iterator[Finding]:
    namespace = change.namespace
    if (
        not world.makers_of(_NAMESPACED)
        or world.makers_of(_ANY_OTHER_MODE)
        or not namespace
        or holds_placeholder(namespace)
    ):
        return
    is_context, is_deleted = change.kind == CONTEXT.kind, change.op is Op.DELETE
    if is_context and change.name != _CONTEXT_NAME:
        if not is_deleted:
            message = f"the operator refuses a ConfigConnectorContext named {quote(change.name)}"
            yield Finding(NAME_PATH, change.name, message, f"name it {quote(_CONTEXT_NAME)}")
    elif is_context and is_deleted and not change.goes_with_namespace:
        staying = world.derived(_residents)
        if namespace not in staying.served and (resident := staying.first.get(namespace)):
            named = f"{resident.kind} {quote(resident.name)}{world.place_of(resident)}"
            message = f"without this ConfigConnectorContext, nothing reconciles {named} or the rest of its namespace"
            yield Finding((), None, message, "keep it until the namespace holds none of Config Connector's resources")
    elif manages_cloud_resources(change.group) and not is_deleted and (remedy := _evidence(namespace, world)):
        message = (
            f"namespace {quote(namespace)} has no ConfigConnectorContext, and the ConfigConnector"
            f"{world.place_of(_NAMESPACED)} is in namespaced mode, so nothing reconciles this object"
        )
        yield Finding(("metadata", "namespace"), namespace, message, remedy)


def _evidence(namespace: str, world: World) -> str:
    """The remedy, or nothing where there is a context, or it may just be missing from the files."""
    if world.makers_of(ref_to(CONTEXT, namespace, _CONTEXT_NAME)):
        return ""
    for near in world.derived(_residents).idle.around(namespace):
        # Namespaces may be alike on purpose, and then both are defined.
        if is_slip(namespace, near) and not world.makers_of(ref_to(NAMESPACE, "", near)):
            place = world.place_of(ref_to(CONTEXT, near, _CONTEXT_NAME))
            return f"add one, or move the unused one in namespace {quote(near)}{place}"
    return f"add one named {quote(_CONTEXT_NAME)}" if world.absence(_CONTEXTS, _CONTEXT_NAME, namespace) else ""


RULE = Rule(
    id="missing-context",
    summary="Warns of resources in a namespace that Config Connector does not serve.",
    description=__doc__,
    takes=lambda group: group.endswith(GROUP_SUFFIX),
    ops=frozenset({Op.CREATE, Op.UPDATE, Op.DELETE}),
    stage=Stage.FILES,
    mode=Mode.WARN,
    check=_check,
    looks_up=lambda change: (_NAMESPACED, _ANY_OTHER_MODE, ref_to(CONTEXT, change.namespace, _CONTEXT_NAME)),
)
