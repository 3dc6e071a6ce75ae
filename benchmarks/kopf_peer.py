"""The same two defaults in kopf, with no validation. Arguments: PORT CERT_DIR."""

import sys
from typing import Any

import kopf

_DEFAULTS = {
    "cnrm.cloud.google.com/project-id": "acme-prod",
    "cnrm.cloud.google.com/management-conflict-prevention-policy": "none",
}


@kopf.on.startup()
async def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    port, folder = sys.argv[1:]
    settings.posting.enabled = False
    settings.admission.server = kopf.WebhookServer(
        addr="127.0.0.1", port=int(port), certfile=f"{folder}/tls.crt", pkeyfile=f"{folder}/tls.key"
    )


@kopf.on.mutate("pubsub.cnrm.cloud.google.com", "pubsubtopics", id="mutate")
async def mutate(annotations: kopf.Annotations, patch: kopf.Patch, **_: Any) -> None:
    for key, value in _DEFAULTS.items():
        if key not in annotations:
            patch.metadata.annotations[key] = value


if __name__ == "__main__":
    kopf.configure(quiet=True)
    kopf.run(standalone=True, clusterwide=True)
