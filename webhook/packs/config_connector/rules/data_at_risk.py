"""An update can put data at risk without deleting anything, and Config Connector carries it out without a word.

These get a warning: a smaller disk, an older database version, a shorter retention or a new expiry, a new lifecycle or
cleanup rule that deletes, `force-destroy` turned on, and backups, point-in-time recovery, versioning or deletion
protection turned off. Removing such a field counts only on a `direct` kind, since the others keep the cloud's value.
A bucket's retention policy only forbids deleting, so a shorter one counts where a lifecycle rule deletes.
"""

from collections.abc import Iterator

from webhook.engine.model import ABSENT, Change, Finding, Object, Path, metadata_map, value_at
from webhook.engine.rule import UPDATES, Mode, Rule
from webhook.packs.config_connector.catalog import Catalog, Kind
from webhook.packs.config_connector.data_kinds import DATA_KINDS, forcing
from webhook.packs.config_connector.rules import keys
from webhook.packs.config_connector.rules.controllers import is_direct
from webhook.packs.config_connector.safeguards import CLEANUPS, SAFEGUARDS, Cleanup, Safeguard, amount
from webhook.syntax.text import quote

# Each rule is compared with each earlier one, so only this many are read.
_MAX_RULES = 100
# A condition with one of these values matches everything.
_NO_LIMIT: tuple[object, ...] = (None, 0, "", [], "ANY")
# Of every other number or duration in a condition, a higher one matches less.
_UPPER_BOUNDS = ("newerThan",)


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.data-at-risk",
        summary="Points out an update that puts a resource's data at risk.",
        description=__doc__,
        resources=[kind.resource for kind in catalog.kinds if kind.kind in DATA_KINDS or kind.kind in SAFEGUARDS],
        mode=Mode.WARN,
        reads=("spec", "metadata.annotations"),
        ops=UPDATES,
        check=lambda change, _: _check(change, catalog[change]),
    )


def _check(change: Change, kind: Kind) -> Iterator[Finding]:
    if change.old is None:
        return
    if not forcing(metadata_map(change.old, "annotations")):
        message = "the update lets a delete of this object take all the data in it, which Google would refuse"
        remedy = "set it only just before a delete that is meant"
        for key in forcing(change.annotations):
            yield Finding(keys.path(key), change.annotations[key], message, remedy)
    # Only a direct controller resets a field that the spec no longer has.
    resets = is_direct(change, kind)
    # The controller leaves the fields in this list, and those below them, as they are in the cloud.
    unmanaged = tuple(f"{path}." for path in change.annotations.get(keys.UNMANAGED, "").split(","))
    for safeguard in SAFEGUARDS.get(kind.kind, ()):
        if not f"spec.{safeguard.path}.".startswith(unmanaged):
            yield from _lowered(safeguard, change.old, change.new, resets=resets)
    if cleanup := CLEANUPS.get(kind.kind):
        was_dry, is_dry = (value_at(obj, ("spec", cleanup.dry_run)) for obj in (change.old, change.new))
        if was_dry is True and is_dry is ABSENT and not resets:
            return
        yield from _new_deletions(cleanup, change.old, change.new)
        if cleanup.hold and _deleting(cleanup, change.new):
            yield from _lowered(cleanup.hold, change.old, change.new, resets=False)


def _lowered(safeguard: Safeguard, old: Object, new: Object, *, resets: bool) -> Iterator[Finding]:
    path: Path = ("spec", *(int(step) if step.isdigit() else step for step in safeguard.path.split(".")))
    before, after = (None if (value := value_at(obj, path)) is ABSENT else value for obj in (old, new))
    if before == after or (after is None and not resets):
        return
    was, now = (safeguard.level(safeguard.default if value is None else value) for value in (before, after))
    # A version may be given more or less exactly, as `MYSQL_8_0` and `MYSQL_8_0_31` are.
    if was and now and now[: len(was)] < was[: len(now)]:
        shown = ["unset" if value is None else quote(value) for value in (before, after)]
        message = f"the update {safeguard.harm} (from {shown[0]} to {shown[1]})"
        # An update of a fixed field is refused, and so does no harm.
        yield Finding(path, after, message, safeguard.remedy, gives_way=True)


def _new_deletions(cleanup: Cleanup, old: Object, new: Object) -> Iterator[Finding]:
    earlier = _deleting(cleanup, old).values()
    for index, condition in _deleting(cleanup, new).items():
        if not any(_covers(each, condition) for each in earlier):
            message = "this rule deletes data that was kept until now, and also applies to what is already there"
            yield Finding(("spec", cleanup.path, index), condition, message, "check its condition before you go on")


def _deleting(cleanup: Cleanup, obj: Object) -> dict[int, Object]:
    """By its index, the condition of each rule that deletes."""
    rules = value_at(obj, ("spec", cleanup.path))
    if not isinstance(rules, list) or value_at(obj, ("spec", cleanup.dry_run)) is True:
        return {}
    return {
        index: rule["condition"] if isinstance(rule.get("condition"), dict) else {}
        for index, rule in enumerate(rules[:_MAX_RULES])
        if value_at(rule, cleanup.action) == cleanup.deleting
    }


def _covers(wide: Object, narrow: Object) -> bool:
    """Whether the first condition matches all that the second does."""
    return all(limit in _NO_LIMIT or _is_within(key, narrow.get(key), limit) for key, limit in wide.items())


def _is_within(key: str, value: object, limit: object) -> bool:
    if isinstance(value, list) and isinstance(limit, list):
        return bool(value) and set(map(str, value)) <= set(map(str, limit))
    if (level := amount(value)) and (bound := amount(limit)):
        return level <= bound if key in _UPPER_BOUNDS else level >= bound
    return value == limit
