"""How settings are declared and read. Each is a flag, a `GATEHOUSE_*` variable and a key of the configuration file."""

from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, TypeVar, get_args, get_origin

import msgspec

from webhook.engine.mode_exceptions import ExceptionEntry

G = TypeVar("G", bound="Group")
# Follows `about(...)` for a setting without which its `sync` command does not start.
REQUIRED = object()


def about(description: str, metavar: str = "", *, ge: int | None = None, le: int | None = None) -> msgspec.Meta:
    return msgspec.Meta(description=description, title=metavar, ge=ge, le=le)


class Group(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """Settings that belong together. Each field of a subclass is one, with a default:

    port: Annotated[int, about("Where to listen.", "PORT")] = 9443
    """

    # The settings' reference lists the group under this.
    heading: ClassVar[str]

    def check(self) -> None:
        """Raises `InputError` where values that are each valid do not go together."""


class Setting(NamedTuple):
    name: str
    annotation: Any
    default: Any
    heading: str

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
    def required(self) -> bool:
        return REQUIRED in get_args(self.annotation)

    @property
    def shown_default(self) -> str:
        return ("on" if self.default else "off") if self.type is bool else str(self.default or "")

    @property
    def repeatable(self) -> bool:
        return get_origin(self.type) is tuple


def settings_in(groups: Iterable[type[Group]]) -> tuple[Setting, ...]:
    return tuple(
        Setting(field.name, field.type, field.default, group.heading)
        for group in groups
        for field in msgspec.structs.fields(group)
    )


class Settings:
    """The values that were given, by name. `settings[TlsSettings]` is that group, with defaults for the rest."""

    def __init__(self, *, exceptions: tuple[ExceptionEntry, ...] = (), **given: Any) -> None:
        # A list of maps fits no flag or variable, so only the configuration file has these.
        self.exceptions = exceptions
        self._given = given
        self._groups: dict[type[Group], Any] = {}

    def __getitem__(self, group: type[G]) -> G:
        if group not in self._groups:
            self._groups[group] = group(
                **{name: self._given[name] for name in group.__struct_fields__ if name in self._given}
            )
        filled: G = self._groups[group]
        return filled

    def value_of(self, setting: Setting) -> object:
        return self._given.get(setting.name, setting.default)
