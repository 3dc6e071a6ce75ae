"""Builds the engine that the settings describe."""

import time

from webhook.engine.engine import Engine
from webhook.engine.settings import Settings
from webhook.packs import PACKS
from webhook.runtime.settings import RuleSettings


def build_engine(settings: Settings) -> Engine:
    return Engine(
        [pack.rules(settings) for pack in PACKS],
        settings[RuleSettings].mode,
        exceptions=settings.exceptions,
        clock=time.time,
        record_provenance=settings[RuleSettings].record_provenance,
    )
