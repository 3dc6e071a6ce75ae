"""How a rule describes itself. Registration, watches, RBAC and the rule reference are derived from this."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from webhook.engine.facts import Facts, Source
from webhook.engine.model import Change, Edit, Finding, Object, Resource
from webhook.engine.secret_fields import SecretFields


class Mode(StrEnum):
    ENFORCE = "enforce"
    WARN = "warn"
    OFF = "off"


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    """A pure, synchronous judgement of one write. It has at least one of `default`, `check_edits` and `check`."""

    id: str
    summary: str
    # Markdown for the rule reference: the harm, the fields and the accepted values. Usually the module's docstring.
    description: str | None
    resources: Collection[Resource]
    mode: Mode = Mode.ENFORCE
    # An update that changes none of these dotted paths is not sent to the webhook.
    # A path may end in one key of a map, as in `metadata.labels[example.com/team]`.
    reads: tuple[str, ...] = ("spec",)
    # Set for a rule that only compares with the old object. It is then not called for a create or a stored object.
    updates_only: bool = False
    needs: tuple[Source[Any], ...] = ()
    # Whether a stored object with a finding is not Ready. That is implied for a rule that is enforced by default.
    blocks_readiness: bool = False

    # Runs in /mutate, on the object as it was sent.
    default: Callable[[Change, Facts], Iterable[Edit | Finding]] | None = None
    # Runs in /mutate, on the edits of all rules. Only there is it known where a value came from.
    check_edits: Callable[[Change, Sequence[Edit]], Iterable[Finding]] | None = None
    # Runs in /validate on the final object, and in the reconciler on stored ones.
    check: Callable[[Change, Facts], Iterable[Finding]] | None = None
    # Set when `check` must not admit on a cached namespace. It then also runs in /mutate, which reads that live.
    checks_early: bool = False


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
class RuleSet:
    """The rules of one pack. Their ids start with `name` and a dot, and each kind that they judge is in a hook."""

    name: str
    title: str
    hooks: tuple[Hook, ...]
    rules: tuple[Rule, ...]
    # The ids of rules that a setting of the pack has turned off, whatever their modes are.
    switched_off: tuple[str, ...] = ()
    # They may be of kinds that no hook takes, since a schema or a policy can complain of any.
    secret_fields: tuple[SecretFields, ...] = ()
