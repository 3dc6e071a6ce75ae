"""An object that a cluster can store, and that takes far more to judge than one object may cost."""

import re

from tests.support.commands import manifest

DENIAL = re.compile(r"\[too-costly\] judging this object takes more than [^;]+; make it smaller, or split it")


def costly_secret():
    template = "{{" + "(.a)".join([" "] * 280_000) + "}}"
    spec = {"data": [{"secretKey": "a", "remoteRef": {"key": "a"}}], "target": {"template": {"data": {"a": template}}}}
    return manifest("external-secrets.io/v1", "ExternalSecret", "costly", "shop", spec=spec)
