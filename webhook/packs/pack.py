"""What a pack's folder offers. Flags, registration, watches, RBAC and the reference pages are derived from it."""

from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import click

from webhook.controller.adapter import Adapter
from webhook.engine.fields import Field
from webhook.engine.model import Change, Object, Path, Resource
from webhook.engine.rule import RuleSet
from webhook.engine.settings import Group, Settings
from webhook.engine.verdict import Verdict
from webhook.engine.world import Source
from webhook.packs.access import Grant

if TYPE_CHECKING:
    from webhook.controller.context import Context
    from webhook.kube.listing import Lister


class Snapshotting(Protocol):
    """A snapshot while it is being taken."""

    lister: "Lister"
    # What was left out on purpose, in a sentence each.
    notes: list[str]

    def add(self, obj: Object) -> None: ...

    async def add_names(self, resource: Resource) -> None: ...

    def may_hold_credentials(self, group: str, kind: str) -> bool: ...


class Parent(NamedTuple):
    """Such as a project. `id` is the name of the object that stands for it, if it is given `by_name`."""

    type: str
    id: str
    by_name: bool
    source: str = ""


class Placement(NamedTuple):
    """Where a cloud resource will be and what decided that, less what is unknown and what the object is denied for."""

    parent: Parent | None
    conflict_policy: str | None
    conflict_policy_source: str


class RoleGrant(NamedTuple):
    """Who has which role on what. Two ways of writing one grant give the same words."""

    member: str
    role: str
    resource: str
    condition: str
    is_public: bool
    is_owner: bool
    # The kind, namespace and name of the objects by which it names the member and the resource, if it does.
    # Such a name means something else in each cluster.
    holder: tuple[str, ...] = ()
    target: tuple[str, ...] = ()


class CloudName(NamedTuple):
    """The words of a grant that names what an object stands for by its id. They are empty where that is unknown."""

    as_member: str = ""
    as_resource: str = ""


class Access(NamedTuple):
    """What an object grants, the fields that say so, and whether it does nothing else."""

    granted: Sequence[RoleGrant] = ()
    fields: Sequence[Path] = ()
    is_all: bool = False


class CloudResource(NamedTuple):
    """What a plan needs to know of one version of an object."""

    parent: Parent | None
    # Whether the manifest leaves the parent to its Namespace.
    inherits_parent: bool
    # Equal for two objects that manage one resource. It is empty where that cannot be told.
    identity: str
    # The parts of the object that bear on the cloud, after defaults.
    content: Object
    holds_data: bool
    # Whether the resource stays when the object is deleted.
    is_abandoned: bool
    # The fields whose update puts data at risk.
    risky: Sequence[Path]
    access: Access
    # What else creating or deleting it does, as a clause.
    caution: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Sync:
    """Reconcilers that do an operator's work. They need its power, so they run apart, as `gatehouse sync <name>`."""

    name: str
    # One sentence, for the command's help.
    summary: str
    settings: tuple[type[Group], ...]
    adapters: tuple[Adapter, ...]
    # Whether it starts only with `--namespace`.
    needs_namespace: bool = False
    # Whether it starts only with a `--controller-class` that is not the real operator's.
    needs_own_class: bool = False
    # Facts that its adapters read, beyond those that the rules for their kinds need.
    sources: tuple[Source[Any], ...] = ()
    # More facts, each with whether the settings have it watched. If not, it holds nothing. `access` must cover them.
    optional_sources: Callable[[Settings], Mapping[Source[Any], bool]] = lambda _: {}
    # By name, what the leader runs beside the reconcilers.
    jobs: Callable[["Context"], Mapping[str, Callable[[], Coroutine[None, None, None]]]] = lambda _: {}
    # Beyond what follows from those facts and from reporting on the adapters' kinds.
    access: tuple[Grant, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Pack:
    # What it judges, as `gatehouse --help` lists it.
    covers: str = ""
    # Its switch under `packs` in the chart's values. A pack that only runs on files has none.
    chart_switch: str = ""
    # Gives the settings that the chart's value of that same name stands for.
    chart_settings: Callable[[Field], Mapping[str, object]] | None = None
    rules: Callable[[Settings], RuleSet]
    # Taken by every command that runs the rules.
    rule_settings: tuple[type[Group], ...] = ()
    # Taken by `serve` alone.
    serve_settings: tuple[type[Group], ...] = ()
    adapters: tuple[Adapter, ...] = ()
    # Beyond what follows from the rules' facts and from reporting on the adapters' kinds.
    access: tuple[Grant, ...] = ()
    sync: Sync | None = None
    commands: tuple[click.Command, ...] = ()
    # For `gatehouse explain`. It gives None for an object that is no cloud resource of this pack's.
    # For an update, the second verdict is that of the old object.
    explain: Callable[[Settings, Verdict, Verdict | None], Placement | None] = lambda _settings, _new, _old: None
    # For the plan, with None likewise.
    describe: Callable[[Settings, Verdict], CloudResource | None] = lambda _settings, _verdict: None
    cloud_name: Callable[[Settings, Verdict], CloudName | None] = lambda _settings, _verdict: None
    # By type, the parent that a Namespace gives to new resources. It is empty for a type that it does not give.
    passed_on: Callable[[Settings, Change], Mapping[str, str]] = lambda _settings, _namespace: {}
    # A write that gets defaults. The server's OpenAPI document shows that of the first pack which has one.
    example: Verdict | None = None
    # Adds what its rules need beyond their `needs`.
    add_to_snapshot: Callable[[Snapshotting], Awaitable[None]] | None = None
