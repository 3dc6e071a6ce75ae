"""What the commands on files print. Each format of `check` is the module of its name, with a function `report`."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from webhook.offline.results import Run

Format = Literal["text", "json", "junit", "sarif", "github"]
# Takes a text and the name of a colour. Formats that are for programs do not use it.
Paint = Callable[[str, str], str]
Reporter = Callable[["Run", Paint], str]


def reporter(format_: Format) -> Reporter:
    report: Reporter = import_module(f"{__name__}.{format_}").report
    return report
