"""How a rule describes itself. Registration, watches, RBAC and the rule reference are derived from this."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from webhook.engine.links import Finder, Link
from webhook.engine.model import Change, Edit, Finding, Object, Op, Path, Ref, Resource
from webhook.engine.readiness import ReadyCriteria
from webhook.engine.secret_fields import SecretFields
from webhook.engine.world import Gap, Source, World


class Mode(StrEnum):
    ENFORCE = "enforce"
    WARN = "warn"
    OFF = "off"


class Stage(StrEnum):
    """The parts of a judgement, in their order."""

    DEFAULT = auto()
    # Only the checks that are marked `checks_early`.
    EARLY_CHECK = auto()
    # What the API server itself would say.
    API_SERVER = auto()
    CHECK = auto()
    # What can only be said of whole trees of files.
    FILES = auto()
    # Whether an object is defined only once. The caller asks for this stage alone, when a second definition matters.
    DEFINITIONS = auto()
    # Likewise, for an object that a change adds beside a kustomization. Its `files` are its own and that one.
    UNLISTED = auto()
    # The rules for files that are marked `in_cluster`. Only the server asks for this.
    IN_CLUSTER = auto()
    # What only `gatehouse audit` can tell, since it takes the status or the managed fields of a stored object.
    AUDIT = auto()


CHECKS = frozenset({Stage.CHECK})
ADMISSION = CHECKS | {Stage.DEFAULT}
IN_FILES = ADMISSION | {Stage.API_SERVER, Stage.FILES}
UPDATES = frozenset({Op.UPDATE})


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    """A pure, synchronous judgement of one change.

    A rule of the webhook has `resources`, and an id that starts with its pack's name and a dot. A rule for
    files has another `stage`, and an id without a dot, which no glob reaches.
    """

    id: str
    summary: str
    # Markdown for the rule reference: the harm, the fields and the accepted values. Usually the module's docstring.
    description: str | None
    resources: Collection[Resource] = ()
    # In place of `resources`, a rule that only runs on files says which API groups it is about.
    takes: Callable[[str], bool] = lambda _group: True
    ops: frozenset[Op] = frozenset({Op.CREATE, Op.UPDATE, Op.STORED})
    # The stage in which `check` runs. `default` always runs in the first.
    stage: Stage = Stage.CHECK
    # Set for a rule for files that also runs in a cluster: its `check` on a delete, and its `default` on an update.
    in_cluster: bool = False
    mode: Mode = Mode.ENFORCE
    # An update that changes none of these dotted paths is not sent to the webhook.
    # A path may end in one key of a map, as in `metadata.labels[example.com/team]`.
    reads: tuple[str, ...] = ("spec",)
    needs: tuple[Source[Any], ...] = ()
    # Whether a stored object with a finding is not Ready. That is implied for a rule that is enforced by default.
    blocks_readiness: bool = False

    # Runs in /mutate, on the object as it was sent.
    default: Callable[[Change, World], Iterable[Edit | Finding]] | None = None
    # The fields among which `default` chooses. While one of them is unknown, or it fails, all of them are.
    fills: tuple[Path, ...] = ()
    # Runs in /mutate, on the edits of all rules. Only there is it known where a value came from.
    check_edits: Callable[[Change, Sequence[Edit]], Iterable[Finding]] | None = None
    # Runs in /validate on the final object, and in the reconciler on stored ones.
    # In the API server's stage it may also give the change that later rules are to see.
    check: Callable[[Change, World], Iterable[Finding | Change]] | None = None
    # Set when `check` must not admit on a cached namespace. It then also runs in /mutate, which reads that live.
    checks_early: bool = False
    # What it asks the world about in other builds, beyond what the object names. `--since` renders those builds too.
    # The name `*` stands for every object of the kind.
    looks_up: Callable[[Change], Iterable[Ref]] | None = None
    # Runs when another rule required an object that the files leave unknown.
    explain_gap: Callable[[Change, Gap], Iterable[Finding]] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Hook:
    """One entry of a webhook configuration: the writes that reach the rules of its resources."""

    name: str
    resources: Collection[Resource]
    # Registers every resource of the groups, so that a newer catalog needs no new registration.
    whole_groups: bool = False
    # For built-in kinds, whose writes must never wait for us to come back.
    fail_open: bool = False
    # CEL match conditions by name, and the same test in Python so that files and direct calls get the same answer.
    conditions: Mapping[str, str] = field(default_factory=dict)
    concerns: Callable[[Change], bool] | None = None
    # Whether the object's name is a secret, to be kept out of every message, log, metric and report.
    has_secret_name: Callable[[Object], bool] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Deletes:
    """What a pack says of deletes in a cluster. Their hooks, watches and RBAC are derived from this."""

    # The kinds whose deletes are reviewed even with no label, by a hook that fails open. The most precious come first.
    warned_of: Collection[Resource] = ()
    # The kinds that are watched, to tell which objects of those are in use.
    users: Collection[Resource] = ()
    # Beyond the kinds of its hooks, those in which the delete of a Namespace looks for protected objects.
    also_listed: Collection[Resource] = ()
    # Whether deleting an object of this API group deletes a cloud resource. Its Namespace's label then protects it.
    is_in_the_cloud: Callable[[str], bool] = lambda _group: False
    # How the names of those groups end, for a match condition.
    cloud_suffixes: Collection[str] = ()
    # Deletes that nothing may refuse, and CEL match conditions by name that leave out just these.
    may_always_go: Callable[[Change], bool] = lambda _change: False
    conditions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class RuleSet:
    """The rules of one pack. Each kind that they judge in the webhook is in one of its hooks."""

    name: str
    title: str
    hooks: tuple[Hook, ...]
    rules: tuple[Rule, ...]
    # Made on demand, since most runs follow none.
    links: Callable[[], Iterable[Link | Finder]] = tuple
    deletes: Deletes = field(default_factory=Deletes)
    readiness: Callable[[], Iterable[ReadyCriteria]] = tuple
    # The ids of rules that a setting of the pack has turned off, whatever their modes are.
    switched_off: tuple[str, ...] = ()
    # They may be of kinds that no hook takes, since a schema or a policy can complain of any.
    secret_fields: tuple[SecretFields, ...] = ()
    # The fields that an update changes although they are fixed at creation. No mode bears on it, since a tool that
    # forces the update deletes the object whatever is reported.
    fixed_changes: Callable[[Change], Iterable[Path]] = lambda _: ()
