"""`gatehouse serve`."""

from webhook.engine.errors import InputError
from webhook.engine.settings import Settings
from webhook.runtime.settings import ADAPTERS, SERVE_GROUPS, ServerSettings, StatusSettings, TlsSettings


def serve(*, settings: Settings) -> None:
    """Run the webhook and the reconcilers."""
    _check_together(settings)
    from webhook.runtime import process, serve

    process.run_process(settings, serve.assemble)


def _check_together(settings: Settings) -> None:
    has_cluster, tls_mode = not settings[ServerSettings].facts, settings[TlsSettings].tls_mode
    if not has_cluster and tls_mode != "files":
        raise InputError(f"--tls-mode {tls_mode} needs a cluster, and --facts runs without one")
    if not has_cluster and settings[StatusSettings].enable_policy_reports:
        raise InputError("--enable-policy-reports needs a cluster, and --facts runs without one")
    for adapter in ADAPTERS:
        is_asked_for = adapter.provisioning and adapter.provisioning.is_asked_for
        if is_asked_for and is_asked_for(settings) and not (has_cluster and adapter.is_on(settings)):
            flag = f"--enable-{adapter.name}-provisioner"
            raise InputError(f"{flag} needs a cluster and the {adapter.resource.kind} reconciler")
    for group in SERVE_GROUPS:
        settings[group].check()
