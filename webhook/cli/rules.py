"""`gatehouse rules`."""

import sys
from typing import Annotated, Literal

from webhook.cli.inputs import OUTPUT
from webhook.engine.settings import Settings
from webhook.runtime.engines import build_engine


def rules(*, output: Annotated[Literal["text", "json"], OUTPUT] = "text", settings: Settings) -> None:
    """List the rules with their modes."""
    from webhook.cli import terminal
    from webhook.offline.reports.rules import as_json_report, as_table

    engine = build_engine(settings)
    terminal.write_notices(engine)
    terminal.write(sys.stdout, as_json_report(engine) if output == "json" else as_table(engine))
