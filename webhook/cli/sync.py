"""`gatehouse sync`, with a command for each pack that can do its operator's work."""

from collections.abc import Callable
from functools import partial

import typer

from webhook.cli.options import with_settings
from webhook.engine.errors import InputError
from webhook.engine.settings import Settings
from webhook.packs.pack import Sync
from webhook.runtime.settings import SYNCS, sync_groups, sync_settings


def _command(sync: Sync) -> Callable[..., None]:
    def run(*, settings: Settings) -> None:
        for name in sync.required:
            if not settings.given.get(name):
                raise InputError(f"sync {sync.name} needs --{name.replace('_', '-')}")
        for group in sync_groups(sync):
            settings[group].check()
        sync.check(settings)
        from webhook.runtime.process import run_process
        from webhook.runtime.sync import assemble

        run_process(settings, partial(assemble, sync))

    return with_settings(run, sync_settings(sync))


app = typer.Typer(rich_markup_mode=None, help="Do an operator's work, in a cluster that does not run it.")
for each in SYNCS:
    app.command(each.name, help=each.summary)(_command(each))
