"""The kinds of Teleport's operator that have rules."""

from webhook.core.model import Resource

PROVISION_TOKEN = Resource("resources.teleport.dev", "v2", "TeleportProvisionToken", "teleportprovisiontokens")
