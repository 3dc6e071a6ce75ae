"""The options that several commands have, and a flag for each setting."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from webhook.engine.errors import InputError
from webhook.engine.settings import Setting
from webhook.runtime.configuration import load_settings
from webhook.runtime.settings import ALL_SETTINGS
from webhook.syntax.text import quote

Action = Callable[..., int | None]
Decorator = Callable[[Action], Action]

# These only let a shell complete the name. Whoever opens the file says what is wrong with it.
PATH_AS_TEXT, PATH = click.Path(readable=False), click.Path(readable=False, path_type=Path)

STRICT = click.option("--strict", is_flag=True, help="Fail on warnings too.")
_CONFIG = click.option(
    "--config",
    type=PATH,
    envvar="GATEHOUSE_CONFIG",
    show_envvar=True,
    metavar="FILE",
    help="The same settings as YAML, or the chart's values.",
)


def output_option(*formats: str) -> Decorator:
    """The first is the default."""
    choice = click.Choice(formats)
    return click.option("--output", "-o", type=choice, default=formats[0], show_default=True, help="The format.")


def with_options(action: Action, options: Sequence[Decorator]) -> Action:
    """As if they were written above it, in this order."""
    for option in reversed(options):
        action = option(action)
    return action


def with_settings(wanted: Sequence[Setting]) -> Decorator:
    """Gives a command `--config` and a flag for each setting, and passes it their values as `settings`."""

    def decorate(action: Action) -> Action:
        @functools.wraps(action)
        def run(config: Path | None, **arguments: Any) -> int | None:
            given = {setting.name: arguments.pop(setting.name) for setting in wanted}
            flags = {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}
            return action(**arguments, settings=load_settings(wanted, flags, config))

        return with_options(run, [_CONFIG, *map(_flag, wanted)])

    return decorate


def go_style_booleans(arguments: list[str]) -> list[str]:
    """Accepts `--flag=true` and `--flag=false`, as every Go program in a pod's `args` does."""
    switches = {f"--{each.key}" for each in ALL_SETTINGS if each.type is bool}

    def rewrite(argument: str) -> str:
        flag, _, value = argument.partition("=")
        if flag not in switches or flag == argument:
            return argument
        if value.lower() not in ("true", "false"):
            raise InputError(f"{flag}: {quote(value)} is neither true nor false")
        return flag if value.lower() == "true" else f"--no-{flag[2:]}"

    return [rewrite(argument) for argument in arguments]


def _flag(setting: Setting) -> Decorator:
    # Flags arrive as text and default to None, so that all three origins are converted and checked in one way.
    shown = setting.shown_default
    return click.option(
        f"--{setting.key}/--no-{setting.key}" if setting.type is bool else f"--{setting.key}",
        setting.name,
        type=PATH_AS_TEXT if setting.about.title in ("FILE", "DIR", "PATH") else None,
        default=None,
        multiple=setting.repeatable,
        help=setting.about.description + (f" [default: {shown}]" if shown else ""),
        metavar=setting.about.title or None,
    )
