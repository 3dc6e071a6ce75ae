"""The settings of the External Secrets rules, and of `gatehouse sync secrets`."""

from typing import Annotated

from webhook.engine.settings import Group, about
from webhook.syntax.values import Interval


class ExternalSecretsSettings(Group, frozen=True):
    heading = "Rules"

    enable_flood_gate: Annotated[bool, about("Warn when an ExternalSecret's store cannot serve it.")] = True
    template_functions: Annotated[
        tuple[str, ...], about("A template function that a newer External Secrets has. Repeatable.", "NAME")
    ] = ()


class SecretSyncSettings(Group, frozen=True):
    heading = "gatehouse sync secrets"

    store_requeue_interval: Annotated[
        Interval, about("How often a store without a refreshInterval is probed.", "DURATION")
    ] = Interval(300)
    enable_managed_secrets_caching: Annotated[bool, about("Keep the Secrets that it writes in memory.")] = True
    enable_secrets_caching: Annotated[bool, about("Keep every Secret in memory.")] = False
    enable_configmaps_caching: Annotated[bool, about("Keep every ConfigMap in memory.")] = False
