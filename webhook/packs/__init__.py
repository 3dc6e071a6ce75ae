"""One folder for each operator, with all that is particular to it. This list is the only place that names them."""

from webhook.packs import config_connector, external_secrets, kubernetes, tailscale, teleport

PACKS = (config_connector.PACK, tailscale.PACK, external_secrets.PACK, teleport.PACK, kubernetes.PACK)
