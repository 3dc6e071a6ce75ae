"""Sends our logs and the libraries' to standard error, one record a line."""

import logging
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime

import structlog
from structlog.typing import EventDict, Processor

from webhook.runtime.settings import TelemetrySettings
from webhook.syntax.text import printable

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING, "error": logging.ERROR}


def _rfc3339(precision: str) -> Callable[[], str]:
    return lambda: datetime.now(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


_CLOCKS: dict[str, Callable[[], object]] = {
    "epoch": time.time,
    "millis": lambda: time.time() * 1000,
    "nano": time.time_ns,
    "iso8601": _rfc3339("milliseconds"),
    "rfc3339": _rfc3339("seconds"),
    "rfc3339nano": _rfc3339("microseconds"),
}


def configure_logs(settings: TelemetrySettings) -> None:
    level, clock = _LEVELS.get(settings.loglevel, logging.CRITICAL), _CLOCKS[settings.zap_time_encoding]

    def stamp(_logger: object, _method: str, record: EventDict) -> EventDict:
        return {"ts": clock(), "level": record.pop("level"), "msg": record.pop("event"), **record}

    render: Processor = structlog.processors.JSONRenderer() if settings.log_format == "json" else _render_for_people
    processors: list[Processor] = [structlog.processors.add_log_level, structlog.processors.format_exc_info, stamp]
    structlog.configure(
        processors=[*processors, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=processors,
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, render],
        )
    )
    # Below this the libraries log request details, which may hold credentials.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.captureWarnings(True)


def _render_for_people(_logger: object, _method: str, record: EventDict) -> str:
    trace = record.pop("exception", "")
    head = f"{record.pop('ts')} {record.pop('level'):<7} {record.pop('msg')}"
    line = printable(" ".join([head, *(f"{key}={value!r}" for key, value in record.items())]))
    return "\n    ".join([line, *map(printable, trace.splitlines())])
