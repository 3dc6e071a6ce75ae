"""The commands that keep running: `serve`, and a `sync` command for each pack that can do its operator's work."""

from functools import partial

import click

from webhook.cli.options import with_settings
from webhook.controller.marks import DEFAULT_CLASS
from webhook.engine.errors import InputError
from webhook.engine.settings import Settings, settings_in
from webhook.packs.pack import Sync
from webhook.runtime.settings import (
    ADAPTERS,
    SERVE_GROUPS,
    SERVE_SETTINGS,
    SYNCS,
    ReconcilerSettings,
    ServerSettings,
    StatusSettings,
    TlsSettings,
    sync_groups,
    sync_settings,
)


@click.command()
@with_settings(SERVE_SETTINGS)
def serve(settings: Settings) -> None:
    """Run the webhook and the reconcilers."""
    _check_together(settings)
    from webhook.runtime import daemon, serve

    daemon.run_daemon(settings, serve.assemble)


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


def _check_required(sync: Sync, settings: Settings) -> None:
    needs, reconcilers = f"sync {sync.name} needs", settings[ReconcilerSettings]
    if sync.needs_namespace and not reconcilers.namespace:
        raise InputError(f"{needs} --namespace")
    if sync.needs_own_class and reconcilers.controller_class in ("", DEFAULT_CLASS):
        raise InputError(f'{needs} --controller-class, which cannot be "default", the class of the real operator')
    for setting in settings_in(sync.settings):
        if setting.required and not settings.value_of(setting):
            raise InputError(f"{needs} --{setting.key}")


def _sync_command(sync: Sync) -> click.Command:
    @click.command(sync.name, help=sync.summary)
    @with_settings(sync_settings(sync))
    def run(settings: Settings) -> None:
        _check_required(sync, settings)
        for group in sync_groups(sync):
            settings[group].check()
        from webhook.runtime.daemon import run_daemon
        from webhook.runtime.sync import assemble

        run_daemon(settings, partial(assemble, sync))

    return run


syncs = click.Group(
    "sync",
    list(map(_sync_command, SYNCS)),
    no_args_is_help=False,
    help="Do an operator's work, in a cluster that does not run it.",
)
