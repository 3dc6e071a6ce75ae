"""Reads `exceptions` in the configuration file. A slip here would excuse too much, so nothing unknown is let pass."""

import fnmatch
import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from difflib import get_close_matches
from pathlib import Path

from webhook.engine.errors import InputError
from webhook.engine.exceptions import Deadline, ExceptionEntry
from webhook.engine.fields import Field, Malformed
from webhook.engine.rule import Mode
from webhook.syntax.labels import label_key_fault, name_fault
from webhook.syntax.selectors import Selector, parse_selector
from webhook.syntax.text import format_path, printable, quote, shorten

_KEYS = ("rules", "mode", "reason", "until", "namespaces", "namespace-selector", "kinds", "names", "paths")
# It is repeated in warnings, of which the API server passes on only so much.
_MAX_REASON = 200


def read_exceptions(listed: object, config: Path) -> tuple[ExceptionEntry, ...]:
    try:
        items = Field(listed, ("exceptions",)).items()
        return tuple(_entry(number, item, config) for number, item in enumerate(items, 1))
    except Malformed as error:
        finding = error.finding
        raise InputError(f"{config}: {format_path(finding.path)}: {finding.message}; {finding.remedy}") from error


def _entry(number: int, item: Field, config: Path) -> ExceptionEntry:
    for key, field in item.entries():
        if key not in _KEYS:
            close = get_close_matches(key, _KEYS, n=1)
            raise _fault(field, "no such key", f"did you mean {close[0]}?" if close else f"use {', '.join(_KEYS)}")
        if field.value in (None, "", [], {}) and key != "reason":
            raise _fault(field, "it is empty", "give it a value, or leave the key out")
    # YAML reads a bare `off` as false.
    mode = "off" if item["mode"].value is False else item["mode"].value
    if mode not in (*Mode, "default"):
        raise _fault(item["mode"], f"{quote(mode)} is no mode", "write enforce, warn, off or default")
    if not (rules := _texts(item["rules"])):
        raise _fault(item["rules"], "it is required", "list rule ids or globs")
    if not (reason := " ".join(item["reason"].text().split())):
        raise _fault(item["reason"], "it is required", "say why the exception is granted")
    return ExceptionEntry(
        number=number,
        rules=rules,
        mode="default" if mode == "default" else Mode(str(mode)),
        reason=shorten(printable(reason), _MAX_REASON),
        until=_deadline(item["until"]) if item["until"].present else None,
        namespaces=_any_of(_texts(item["namespaces"])),
        selector=_selector(item["namespace-selector"]) if item["namespace-selector"].present else None,
        kinds=_any_of(_texts(item["kinds"]), re.IGNORECASE),
        names=_any_of(_texts(item["names"])),
        takes_file=_file_test(_texts(item["paths"]), config),
    )


def _texts(field: Field) -> tuple[str, ...]:
    """A single text stands for a list of one."""
    items = [field] if isinstance(field.value, str) else field.items()
    for item in items:
        if not item.text():
            raise _fault(item, "it is empty", "remove it")
    return tuple(item.text() for item in items)


def _any_of(globs: Iterable[str], flags: int = 0) -> re.Pattern[str] | None:
    pattern = "|".join(map(fnmatch.translate, globs))
    return re.compile(pattern, flags) if pattern else None


def _file_test(globs: Iterable[str], config: Path) -> Callable[[str], bool] | None:
    """A glob does not match just anywhere in a path, or a team could excuse itself by the name of a folder."""

    def anchored(path: str) -> Iterator[str]:
        for folder in (Path.cwd(), config.parent):
            whole = path if path.startswith("*") else os.path.normpath(Path(glob.escape(str(folder.resolve())), path))
            yield from (whole, whole.rstrip("/") + "/*")

    pattern = _any_of(each for path in globs for each in anchored(path))
    if pattern is None:
        return None
    return lambda file: any(pattern.match(str(each)) for each in (Path(file).absolute(), Path(file).resolve()))


def _deadline(field: Field) -> Deadline:
    """A date holds to its end, in UTC."""
    text = str(field.value)
    try:
        if len(text) == len("2027-03-01"):
            moment = datetime.combine(date.fromisoformat(text), time(), UTC).timestamp() + timedelta(1).total_seconds()
        else:
            parsed = datetime.fromisoformat(field.text())
            moment = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except (ValueError, Malformed):
        raise _fault(field, f"{quote(field.value)} is no date", "write 2027-03-01, or 2027-03-01T09:00:00Z") from None
    return Deadline(text, moment)


def _selector(field: Field) -> Selector:
    if isinstance(field.value, str):
        selector = parse_selector(field.value)
    elif field.mapping().keys() <= {"matchLabels", "matchExpressions"}:
        selector = field.selector()
    else:
        selector = Field({"matchLabels": field.value}, field.path).selector()
    if not (selector and selector.requirements and selector.matches({}) is not None and _has_valid_labels(selector)):
        raise _fault(field, "this is no label selector", "write one as for `kubectl get -l`, or use matchLabels")
    return selector


def _has_valid_labels(selector: Selector) -> bool:
    faults = (label_key_fault(key) or any(map(name_fault, values - {""})) for key, _, values in selector.requirements)
    return not any(faults)


def _fault(field: Field, message: str, remedy: str) -> Malformed:
    return Malformed(field.finding(message, remedy))
