"""Prints figures beside their targets. A benchmark that missed one ends with an error."""

import sys

_missed: list[str] = []


def report(what: str, figure: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"{what:<62} {figure:<34} {target:<14} {verdict}", flush=True)
    if met is False:
        _missed.append(what)


def exit_with_the_verdict() -> None:
    sys.exit(f"missed: {'; '.join(_missed)}" if _missed else 0)
