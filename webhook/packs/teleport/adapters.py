"""Fits the controller to TeleportProvisionTokens: `serve` reports on them, and `sync tokens` keeps them in Teleport."""

from typing import TYPE_CHECKING

from webhook.controller.adapter import Adapter, Provisioner, Provisioning
from webhook.controller.marks import controller_class
from webhook.engine.model import Object
from webhook.engine.world import World
from webhook.packs.teleport.marks import is_left_alone
from webhook.packs.teleport.resources import PROVISION_TOKEN

if TYPE_CHECKING:
    from webhook.controller.context import Context


def _takes(obj: Object, _: World, our_class: str) -> bool:
    # A token that we leave alone is still taken once it is deleted, because it may carry our finalizer from before.
    return controller_class(obj) == our_class and (not is_left_alone(obj) or "deletionTimestamp" in obj["metadata"])


def _start_provisioner(context: "Context") -> Provisioner:
    from webhook.packs.teleport.sync.provisioner import TokenProvisioner

    return TokenProvisioner(context)


# A token gets no condition from `serve`, because the operator replaces that list whole.
REPORTED_TOKENS = Adapter(name="provision-token", resource=PROVISION_TOKEN)
SYNCED_TOKENS = Adapter(
    name="provision-token", resource=PROVISION_TOKEN, takes=_takes, provisioning=Provisioning(start=_start_provisioner)
)
