"""The settings of the Config Connector rules."""

from functools import cached_property
from pathlib import Path
from typing import Annotated

from webhook.engine.settings import Group, about
from webhook.packs.config_connector.catalog import Catalog
from webhook.syntax.values import Name


class ConfigConnectorSettings(Group, frozen=True):
    heading = "Rules"

    catalog: Annotated[str, about("A catalog from `gatehouse catalog`, in place of the shipped one.", "FILE")] = ""
    config_connector_namespace: Annotated[
        Name, about("Where Config Connector runs. Updates by its accounts there are exempt.", "NAME")
    ] = Name("cnrm-system")

    @cached_property
    def loaded_catalog(self) -> Catalog:
        return Catalog.load(Path(self.catalog) if self.catalog else None)


class ParentSettings(Group, frozen=True):
    heading = "Server"

    confirm_parents: Annotated[bool, about("Read the namespace live for every inherited parent.")] = False
