"""Turns the arguments that `check`, `mutate` and `explain` share into a run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os.path import exists

from webhook.cli import terminal
from webhook.core.engine import Engine
from webhook.core.errors import InputError
from webhook.core.names import is_dns_label
from webhook.core.text import quote
from webhook.offline.evaluation import evaluate
from webhook.offline.reader import STDIN, read_tree
from webhook.offline.results import Run

Repeated = list[str] | None


@dataclass(frozen=True)
class Inputs:
    paths: list[str]
    facts: list[str]
    old: list[str]
    namespace: str
    exclude: list[str]

    @classmethod
    def of(
        cls, paths: Repeated, filenames: Repeated, facts: Repeated, old: Repeated, namespace: str, exclude: Repeated
    ) -> "Inputs":
        # kubectl's -f also takes a list with commas.
        listed = [path for each in filenames or () for path in ([each] if exists(each) else each.split(","))]  # noqa: PTH110
        return cls([*listed, *(paths or ())], facts or [], old or [], namespace, exclude or [])

    def __post_init__(self) -> None:
        trees = (self.paths, self.facts, self.old)
        if not self.paths:
            raise InputError("name a file or a folder, or - for standard input")
        if sum(STDIN in paths for paths in trees) > 1:
            raise InputError("standard input can serve only one of PATH, --facts and --old")
        if any(path.startswith(("http://", "https://")) for paths in trees for path in paths):
            raise InputError("URLs are not fetched; download the file, or pipe it to -")
        if self.namespace and not is_dns_label(self.namespace):
            expected = "expected at most 63 lower-case letters, digits and hyphens"
            raise InputError(f"--namespace: {quote(self.namespace)} is not valid: {expected}")

    def evaluate(self, engine: Engine, *, strict: bool = False) -> Run:
        inputs, facts, old = (
            read_tree(paths, exclude=self.exclude, progress=terminal.progress)
            for paths in (self.paths, self.facts, self.old)
        )
        return evaluate(engine, inputs, facts, old, namespace=self.namespace, strict=strict)


@contextmanager
def without_collector() -> Iterator[None]:
    """All that is read stays in use to the end, so the cycle collector would walk it again and again for nothing."""
    gc.disable()
    try:
        yield
    finally:
        # Enabling alone would make the next collection, and the one at exit, walk it all after all.
        gc.freeze()
        gc.enable()
