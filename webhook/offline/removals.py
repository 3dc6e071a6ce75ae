"""What becomes of the cloud resources whose objects are gone."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from webhook.engine.model import Finding
from webhook.offline.results import CLOUD_DELETION, Outcome
from webhook.packs.config_connector import deletion
from webhook.packs.config_connector.catalog import Catalog


def deletions(gone: Sequence[Outcome], kept: Iterable[Outcome], catalog: Catalog) -> Iterator[Finding | None]:
    """One for each object that is gone."""
    kinds = {outcome.change.kind for outcome in gone}
    managers: dict[object, list[Outcome]] = {}
    for outcome in kept:
        if outcome.change.kind in kinds and (resource := deletion.cloud_resource(outcome.final, catalog)):
            managers.setdefault(resource, []).append(outcome)
    for outcome in gone:
        heirs = managers.get(deletion.cloud_resource(outcome.final, catalog), ())
        finding = deletion.on_removal(outcome.final, next((str(each.subject) for each in heirs), ""))
        yield finding and msgspec.structs.replace(finding, rule=CLOUD_DELETION, denies=True)
