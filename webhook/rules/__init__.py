"""The rule packs, one package each."""

from webhook.core.rule import Pack
from webhook.rules import config_connector, external_secrets, tailscale, teleport
from webhook.rules.config_connector.catalog import Catalog


def packs(
    *,
    catalog: Catalog,
    config_connector_namespace: str = config_connector.DEFAULT_NAMESPACE,
    confirm_parents: bool = False,
    node_port_range: tuple[int, int] | None = None,
) -> tuple[Pack, ...]:
    return (
        config_connector.pack(catalog, namespace=config_connector_namespace, confirm_parents=confirm_parents),
        tailscale.pack(node_port_range=node_port_range),
        external_secrets.pack(),
        teleport.pack(),
    )
