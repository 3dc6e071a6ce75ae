"""`gatehouse serve`."""

from pathlib import Path

from webhook.cli.lean_imports import import_leanly
from webhook.cli.settings import (
    ProvisionerSettings,
    ReconcilerSettings,
    RuleSettings,
    ServerSettings,
    ServeSettings,
    TelemetrySettings,
    TlsSettings,
)
from webhook.core.errors import InputError
from webhook.core.files import read_text
from webhook.core.text import quote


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
    settings = ServeSettings(rules, server, tls, reconcilers, provisioner, telemetry)
    _check_together(settings)
    import_leanly()
    from webhook.cli import manager

    manager.run(settings)


def _check_together(settings: ServeSettings) -> None:
    tls, provisioner = settings.tls, settings.provisioner
    if settings.server.facts and tls.tls_mode != "files":
        raise InputError(f"--tls-mode {tls.tls_mode} needs a cluster, and --facts runs without one")
    if not (tls.tls_secret and tls.service_name and provisioner.proxy_namespace):
        raise InputError("--tls-secret, --service-name and --proxy-namespace cannot be empty")
    if tls.certificate_lifetime * 4 > tls.ca_lifetime:
        raise InputError("--certificate-lifetime must be at most a quarter of --ca-lifetime")
    if provisioner.enable_connector_provisioner:
        if settings.server.facts or not settings.reconcilers.enable_connector_reconciler:
            raise InputError("--enable-connector-provisioner needs a cluster and the Connector reconciler")
        _check_provisioner(provisioner)


def _check_provisioner(settings: ProvisionerSettings) -> None:
    files = [file for file in (settings.oauth_client_id_file, settings.oauth_client_secret_file) if file]
    if len(files) != (0 if settings.auth_key_secret else 2):
        raise InputError(
            "--enable-connector-provisioner needs either --auth-key-secret, "
            "or --oauth-client-id-file and --oauth-client-secret-file"
        )
    for file in files:
        read_text(Path(file))
    if not settings.login_server.startswith(("https://", "http://")):
        raise InputError(f"--login-server: {quote(settings.login_server)} is not valid: expected https://HOST")
    if not settings.tags or not all(tag.startswith("tag:") for tag in settings.tags):
        raise InputError(f"--proxy-tags: {quote(settings.proxy_tags)} is not valid: expected tag:NAME,tag:NAME")
