"""Fills the settings from flags, the environment and the configuration file, in that order of precedence."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec
import typer

from webhook.cli.settings import GROUPS
from webhook.core.errors import InputError
from webhook.core.text import either, quote

CONFIG_VERSION = 1


class Setting(NamedTuple):
    name: str
    annotation: Any
    default: Any

    @property
    def key(self) -> str:
        return self.name.replace("_", "-")

    @property
    def variable(self) -> str:
        return f"GATEHOUSE_{self.name.upper()}"

    @property
    def type(self) -> Any:
        return get_args(self.annotation)[0]

    @property
    def about(self) -> Any:
        return get_args(self.annotation)[1]

    @property
    def shown_default(self) -> str:
        return ("on" if self.default else "off") if self.type is bool else str(self.default or "")

    @property
    def repeatable(self) -> bool:
        return get_origin(self.type) is tuple


def settings_of(group: type[msgspec.Struct]) -> list[Setting]:
    return [Setting(field.name, field.type, field.default) for field in msgspec.structs.fields(group)]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `--config`, and a flag for each field of those parameters whose type is a settings group."""
    parameters = inspect.signature(command).parameters.values()
    groups = {each.name: each.annotation for each in parameters if each.annotation in list(GROUPS)}

    @functools.wraps(command)
    def run(config: Path | None, **arguments: Any) -> None:
        file = _read_config(config) if config else {}
        filled = {name: _fill(group, arguments, file, config) for name, group in groups.items()}
        command(**arguments, **filled)

    config = typer.Option("--config", envvar="GATEHOUSE_CONFIG", metavar="FILE", help="The same settings, as YAML.")
    options = [
        *(each for each in parameters if each.name not in groups),
        _parameter("config", Annotated[Path | None, config]),
        *(_flag(setting) for group in groups.values() for setting in settings_of(group)),
    ]
    run.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in options}
    return run


def go_style_booleans(arguments: list[str]) -> list[str]:
    """Accepts `--flag=true` and `--flag=false`, as every Go program in a pod's `args` does."""
    switches = {f"--{each.key}" for group in GROUPS for each in settings_of(group) if each.type is bool}

    def rewrite(argument: str) -> str:
        flag, _, value = argument.partition("=")
        if flag not in switches or flag == argument:
            return argument
        if value.lower() not in ("true", "false"):
            raise InputError(f"{flag}: {quote(value)} is neither true nor false")
        return flag if value.lower() == "true" else f"--no-{flag[2:]}"

    return [rewrite(argument) for argument in arguments]


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _flag(setting: Setting) -> inspect.Parameter:
    # Flags arrive as text and default to None, so that all three origins are converted and checked in one way.
    is_switch = setting.type is bool
    shown = setting.shown_default
    option = typer.Option(
        f"--{setting.key}/--no-{setting.key}" if is_switch else f"--{setting.key}",
        help=setting.about.description + (f" [default: {shown}]" if shown else ""),
        metavar=setting.about.title or None,
        show_default=False,
    )
    given_as = bool | None if is_switch else list[str] | None if setting.repeatable else str | None
    return _parameter(setting.name, Annotated[given_as, option])


def _fill(group: type[msgspec.Struct], flags: dict[str, Any], file: Mapping[str, Any], config: Path | None) -> Any:
    values = {}
    for setting in settings_of(group):
        given = [_convert(setting, *each) for each in _given(setting, flags.pop(setting.name), file, config)]
        if given:
            # Modes add up, so that a flag about one rule leaves the file's word on the others standing.
            values[setting.name] = sum(given, ()) if setting.name == "mode" else given[-1]
    return group(**values)


def _given(setting: Setting, flag: Any, file: Mapping[str, Any], config: Path | None) -> Iterator[tuple[Any, str]]:
    """Each value that was given with where it was given, the weakest first."""
    if file.get(setting.key) is not None:
        yield file[setting.key], f"{config}: {setting.key}"
    variable = os.environ.get(setting.variable)
    # Beside a Service named gatehouse, the kubelet sets GATEHOUSE_PORT=tcp://... in every pod.
    if variable and not variable.startswith("tcp://"):
        yield variable.split(",") if setting.repeatable else variable, setting.variable
    if flag is not None and flag != []:
        yield flag, f"--{setting.key}"


def _convert(setting: Setting, value: Any, origin: str) -> Any:
    if setting.repeatable and isinstance(value, dict):
        # YAML reads a bare `off` as false.
        value = [f"{rule}={'off' if mode is False else mode}" for rule, mode in value.items()]
    elif setting.repeatable and isinstance(value, str):
        value = [value]
    try:
        if hasattr(setting.type, "parse"):
            return setting.type.parse(str(value))
        return msgspec.convert(value, setting.annotation, strict=False)
    except (ValueError, msgspec.ValidationError) as error:
        choices = [choice for choice in get_args(setting.type) if isinstance(choice, str)]
        reason = f"expected {either(choices)}" if choices else str(error).replace("Expected", "expected")
        raise InputError(f"{origin}: {quote(value)} is not valid: {reason}") from error


def _read_config(path: Path) -> dict[str, Any]:
    from webhook.offline.reader import read_mapping

    file = {key.replace("_", "-"): value for key, value in read_mapping(path).items()}
    if (version := file.pop("version", CONFIG_VERSION)) != CONFIG_VERSION:
        raise InputError(f"{path} has version {quote(version)}, and this Gatehouse reads version {CONFIG_VERSION}")
    known = [setting.key for group in GROUPS for setting in settings_of(group)]
    for key in file:
        if key not in known:
            hint = "".join(f"; did you mean {close}?" for close in get_close_matches(key, known, n=1))
            raise InputError(f"{path}: {quote(key)} is no setting{hint}")
    return file
