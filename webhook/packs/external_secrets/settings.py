"""The settings of the External Secrets rules."""

from typing import Annotated

from webhook.engine.settings import Group, about


class ExternalSecretsSettings(Group, frozen=True):
    heading = "Rules"

    enable_flood_gate: Annotated[bool, about("Warn when an ExternalSecret's store cannot serve it.")] = True
    template_functions: Annotated[
        tuple[str, ...], about("A template function that a newer External Secrets has. Repeatable.", "NAME")
    ] = ()
