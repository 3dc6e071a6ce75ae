"""Which deletes cost nothing in the cloud, and which kinds' deletes a cluster has reviewed."""

from webhook.engine.rule import Deletes
from webhook.packs.config_connector.catalog import GROUP_SUFFIX, Catalog, manages_cloud_resources
from webhook.packs.config_connector.data_kinds import DATA_KINDS
from webhook.packs.config_connector.rules import keys
from webhook.packs.config_connector.rules.claims import WATCHED
from webhook.packs.config_connector.rules.cloud_deletion import GRANTS, is_a_grant, is_abandoned
from webhook.packs.config_connector.rules.grants import HIERARCHY

# `is_abandoned` and `is_a_grant` in CEL, so that such a delete is never sent.
_IS_OURS = f"request.kind.group.endsWith('{GROUP_SUFFIX}')"
_CONDITIONS = {
    "not-abandoned": f"!{_IS_OURS}"
    f" || oldObject.metadata.?annotations[?'{keys.DELETION_POLICY}'].orValue('') != 'abandon'",
    "not-a-grant": f"!{_IS_OURS} || !(request.kind.kind in {list(GRANTS)})"
    f" || (request.kind.kind == 'IAMPolicy' && oldObject.?spec.?resourceRef.?kind.orValue('') in {list(HIERARCHY)})",
}


def deletes(catalog: Catalog) -> Deletes:
    """A cluster reviews the kinds that hold data, those that it watches for duplicates, and what those refer to."""
    kinds = {kind.kind: kind for kind in catalog.kinds}
    watched = [kinds[name] for name in WATCHED if name in kinds]
    named = (target for kind in watched for target in kind.ref_kinds.values())
    names = dict.fromkeys([*DATA_KINDS, *WATCHED, *named])
    return Deletes(
        warned_of=[
            kinds[name].resource for name in names if name in kinds and (name == "IAMPolicy" or name not in GRANTS)
        ],
        users=[kind.resource for kind in watched],
        is_in_the_cloud=manages_cloud_resources,
        cloud_suffixes=(GROUP_SUFFIX,),
        may_always_go=lambda change: (
            change.group.endswith(GROUP_SUFFIX) and (is_abandoned(change) or is_a_grant(change))
        ),
        conditions=_CONDITIONS,
    )
