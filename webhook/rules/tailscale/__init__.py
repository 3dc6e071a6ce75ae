"""Rules for the objects of Tailscale's operator, which accepts a broken one and fails only when it reconciles it."""

from webhook.core.rule import Hook, Pack
from webhook.rules.tailscale import (
    class_effect,
    class_reference,
    connector,
    connector_name,
    connector_routes,
    connector_tags,
    exposed,
    exposure,
    proxy_class_containers,
    proxy_class_env,
    proxy_class_metadata,
    proxy_class_port_conflict,
    proxy_class_ports,
    proxy_class_service_monitor,
)
from webhook.rules.tailscale.resources import CONNECTOR, INGRESS, PROXY_CLASS, PROXY_GROUP, SERVICE

_HOOKS = (
    Hook(name="tailscale", resources=(PROXY_CLASS, CONNECTOR, PROXY_GROUP), reads=("spec",)),
    Hook(
        name="tailscale-services",
        resources=(SERVICE,),
        fail_open=True,
        conditions={"belongs-to-tailscale": exposed.SERVICE_CONDITION},
        concerns=exposed.belongs_to_tailscale,
    ),
    Hook(
        name="tailscale-ingresses",
        resources=(INGRESS,),
        fail_open=True,
        conditions={"belongs-to-tailscale": exposed.INGRESS_CONDITION},
        concerns=exposed.belongs_to_tailscale,
    ),
)


def pack(*, node_port_range: tuple[int, int] | None) -> Pack:
    rules = (
        proxy_class_metadata.RULE,
        proxy_class_containers.RULE,
        proxy_class_ports.rule(node_port_range),
        proxy_class_port_conflict.RULE,
        proxy_class_service_monitor.RULE,
        proxy_class_env.RULE,
        connector.RULE,
        connector_routes.RULE,
        connector_name.RULE,
        connector_tags.RULE,
        class_reference.RULE,
        class_effect.RULE,
        exposure.RULE,
    )
    return Pack(name="tailscale", title="Tailscale", hooks=_HOOKS, rules=rules)
