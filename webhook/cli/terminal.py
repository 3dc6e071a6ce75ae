"""Output for the commands on files. Colour and a progress bar appear only on a terminal."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO, TypeVar

import click

from webhook.engine.engine import Engine
from webhook.engine.errors import InputError
from webhook.reports import Format, Paint, reporter, text
from webhook.reports.escaping import as_lines
from webhook.reports.results import Run

T = TypeVar("T")

# Fewer are read before a bar could be seen.
_FILES_WORTH_A_BAR = 500
_BUILDS_WORTH_A_BAR = 5


def write(stream: TextIO, content: str) -> None:
    """In UTF-8 whatever the locale, since that is what kubectl and the reports' readers expect."""
    rest = memoryview(content.encode())
    try:
        # With PYTHONUNBUFFERED, a write that fills the disk stops short and raises nothing.
        while rest:
            rest = rest[stream.buffer.write(rest) :]
        stream.buffer.flush()
    except BrokenPipeError:
        # The reader had enough, as `head` does. The exit code is still the verdict, and the last flush must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    except OSError as error:
        raise InputError(f"cannot write the report: {error.strerror}") from error


def write_report(run: Run, format_: Format) -> None:
    write(sys.stdout, reporter(format_)(run, paint_for(sys.stdout)))


def save_report(run: Run, format_: Format, path: Path) -> None:
    try:
        path.write_text(reporter(format_)(run, text.plain), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_findings(run: Run) -> None:
    """For a command whose standard output holds something else."""
    if run.lines or run.skipped or run.local_objects or run.rewritten or run.unrendered or run.undeployed:
        write(sys.stderr, text.verdict(run, paint_for(sys.stderr)))


def write_notices(engine: Engine) -> None:
    write(sys.stderr, as_lines([f"gatehouse: {notice}" for notice in engine.exceptions.notices()]))


def paint_for(stream: TextIO) -> Paint:
    return (lambda content, colour: click.style(content, fg=colour)) if _takes_escapes(stream) else text.plain


def progress(files: Sequence[str]) -> Iterable[str]:
    return files if len(files) < _FILES_WORTH_A_BAR else bar("Reading", files)


def build_progress(builds: Sequence[str]) -> Iterable[str]:
    return builds if len(builds) < _BUILDS_WORTH_A_BAR else bar("Building", builds)


def bar(description: str, items: Sequence[T]) -> Iterable[T]:
    if not _takes_escapes(sys.stderr):
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description=description, console=Console(stderr=True), transient=True)


def _takes_escapes(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
