"""Reads the fields of a deployer, which no schema has checked, and points at them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from webhook.engine.fields import Malformed
from webhook.engine.model import Object, Path, value_at
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.interface import Mistake


@contextmanager
def malformed_as_mistake() -> Iterator[None]:
    try:
        yield
    except Malformed as malformed:
        raise Mistake(malformed.finding.path, malformed.finding.message, malformed.finding.remedy) from None


def text_at(obj: object, *path: str) -> str:
    """For where nothing may be raised. Whatever is malformed reads as empty."""
    return text if isinstance(text := value_at(obj, path), str) else ""


def list_at(obj: Object, *path: str) -> list[object]:
    return listed if isinstance(listed := value_at(obj, path), list) else []


@dataclass(frozen=True, eq=False)
class Within:
    """The origin of an object that is written at `at` in a deployer, less the first `skipped` steps of each path."""

    deployer: Manifest
    at: Path
    skipped: int = 0

    @property
    def file(self) -> str:
        return self.deployer.file

    def locate(self, path: Path) -> tuple[str, int]:
        return self.deployer.locate((*self.at, *path[self.skipped :]))
