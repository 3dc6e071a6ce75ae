"""Builds the engine that the settings describe."""

from pathlib import Path

from webhook import rules
from webhook.cli.settings import RuleSettings
from webhook.core.engine import Engine
from webhook.rules.config_connector.catalog import Catalog


def load_catalog(settings: RuleSettings) -> Catalog:
    return Catalog.load(Path(settings.catalog) if settings.catalog else None)


def build_engine(settings: RuleSettings, catalog: Catalog | None = None, *, confirm_parents: bool = False) -> Engine:
    packs = rules.packs(
        catalog=catalog or load_catalog(settings),
        config_connector_namespace=settings.config_connector_namespace,
        confirm_parents=confirm_parents,
        node_port_range=settings.node_port_range.bounds,
    )
    return Engine(packs, [*settings.mode, *([] if settings.enable_flood_gate else ["eso.flood-gate=off"])])
