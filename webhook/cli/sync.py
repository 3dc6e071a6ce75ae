"""`gatehouse sync`, with a command for each pack that can do its operator's work."""

from collections.abc import Callable
from functools import partial

import typer

from webhook.cli.options import with_settings
from webhook.controller.marks import DEFAULT_CLASS
from webhook.engine.errors import InputError
from webhook.engine.settings import Settings, settings_in
from webhook.packs.pack import Sync
from webhook.runtime.settings import SYNCS, ReconcilerSettings, sync_groups, sync_settings


def _check_required(sync: Sync, settings: Settings) -> None:
    needs, reconcilers = f"sync {sync.name} needs", settings[ReconcilerSettings]
    if sync.needs_namespace and not reconcilers.namespace:
        raise InputError(f"{needs} --namespace")
    if sync.needs_own_class and reconcilers.controller_class in ("", DEFAULT_CLASS):
        raise InputError(f'{needs} --controller-class, which cannot be "default", the class of the real operator')
    for setting in settings_in(sync.settings):
        if setting.required and not settings.value_of(setting):
            raise InputError(f"{needs} --{setting.key}")


def _command(sync: Sync) -> Callable[..., None]:
    def run(*, settings: Settings) -> None:
        _check_required(sync, settings)
        for group in sync_groups(sync):
            settings[group].check()
        from webhook.runtime.process import run_process
        from webhook.runtime.sync import assemble

        run_process(settings, partial(assemble, sync))

    return with_settings(run, sync_settings(sync))


app = typer.Typer(rich_markup_mode=None, help="Do an operator's work, in a cluster that does not run it.")
for each in SYNCS:
    app.command(each.name, help=each.summary)(_command(each))
