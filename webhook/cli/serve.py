"""`gatehouse serve`."""

from webhook.cli.settings import (
    ProvisionerSettings,
    ReconcilerSettings,
    RuleSettings,
    ServerSettings,
    TelemetrySettings,
    TlsSettings,
)


def serve(
    *,
    rules: RuleSettings,
    server: ServerSettings,
    tls: TlsSettings,
    reconcilers: ReconcilerSettings,
    provisioner: ProvisionerSettings,
    telemetry: TelemetrySettings,
) -> None:
    """Run the webhook and the reconcilers."""
    from webhook.cli.manager import Manager

    Manager(
        rules=rules, server=server, tls=tls, reconcilers=reconcilers, provisioner=provisioner, telemetry=telemetry
    ).run()
