"""To the Terraform and DCL controllers, a field that the spec lacks means "leave it as it is in the cloud".

So an update that removes a block, such as a bucket's `retentionPolicy` or all of its `lifecycleRule`, changes nothing,
and the object still says UpToDate. It gets a warning.

These do not: a single value or reference, an item of a list, what only the controller wrote, a block beside
`enabled: false`, and one that gives way to a new block or a conflicting field on a kind that can switch between them.
Those are the DCL kinds, BigtableAppProfile, CloudBuildTrigger and ResourceManagerPolicy. Nothing is said under a direct
controller.
"""

from collections.abc import Iterator
from typing import Any

from webhook.engine.model import Change, Finding, Path
from webhook.engine.rule import UPDATES, Mode, Rule
from webhook.packs.config_connector.catalog import Catalog, Kind
from webhook.packs.config_connector.rules import controllers
from webhook.packs.config_connector.rules.authors import only_the_controller_wrote

_MESSAGE = "removing this does not remove it from the cloud resource, although the object will say UpToDate"
# The two ways to give a credential, which is a single value.
_OF_A_CREDENTIAL = {"value", "valueFrom"}
# No schema nests its blocks deeper.
_MAX_DEPTH = 20


def rule(catalog: Catalog) -> Rule:
    return Rule(
        id="kcc.removed-block",
        summary="Points out an update that removes a block which the cloud resource will keep.",
        description=__doc__,
        resources=[kind.resource for kind in catalog.kinds if kind.has_conflict_policy],
        mode=Mode.WARN,
        ops=UPDATES,
        check=lambda change, _: _check(change, catalog[change]),
    )


def _check(change: Change, kind: Kind) -> Iterator[Finding]:
    if change.old is None or not isinstance(old := change.old.get("spec"), dict) or controllers.is_direct(change, kind):
        return
    for path, block in _removed(kind, old, change.new.get("spec") or {}, ()):
        if not only_the_controller_wrote(change.old, ("spec", *path)):
            way = "write [] in its place" if isinstance(block, list) else "keep it with values that turn it off"
            yield Finding(("spec", *path), None, _MESSAGE, f"{way}, or also remove it in Google Cloud", gives_way=True)


def _removed(kind: Kind, old: dict[str, Any], new: object, path: Path) -> Iterator[tuple[Path, object]]:
    """Each block that `old` has and `new` lacks. `path` leads to both from `spec`."""
    # What is left in a feature that is turned off does not matter.
    if old == new or not isinstance(new, dict) or new.get("enabled") is False or len(path) > _MAX_DEPTH:
        return
    parent = ".".join(map(str, path))
    if parent in kind.maps_of_blocks:
        return
    can_switch = kind.switches_blocks or kind.engine == "dcl"
    # The catalog does not know every conflict, so any new block may be the one that takes over.
    switches = can_switch and any(isinstance(new[name], dict | list) for name in new.keys() - old.keys())
    # Google never took two fields that exclude each other, and removing one is the remedy.
    present = {*old, *new} if can_switch else set(old)
    rivals = {name for group in kind.exclusive.get(parent, ()) if len(present & set(group)) > 1 for name in group}
    for name, block in old.items():
        if not _is_block(block) or _is_exempt(kind, f"{parent}.{name}".lstrip("."), block):
            continue
        # A DNSRecordSet's `rrdatas` and `rrdatasRefs` are two ways to write one list.
        if new.get(name) is None and new.get(name.removesuffix("Refs")) is None:
            if not switches and name not in rivals:
                yield (*path, name), block
        elif isinstance(block, dict):
            yield from _removed(kind, block, new.get(name), (*path, name))


def _is_block(value: object) -> bool:
    """A map that sets something, or a list of maps."""
    if isinstance(value, list):
        return any(isinstance(item, dict) for item in value)
    return isinstance(value, dict) and any(value.values()) and not value.keys() <= _OF_A_CREDENTIAL


def _is_exempt(kind: Kind, path: str, block: object) -> bool:
    is_one_reference = path in kind.object_refs and isinstance(block, dict)
    return is_one_reference or path in kind.deprecated or path in kind.output_only
