"""The kinds of Teleport's operator that have rules."""

from webhook.engine.model import Resource

PROVISION_TOKEN = Resource("resources.teleport.dev", "v2", "TeleportProvisionToken", "teleportprovisiontokens")
