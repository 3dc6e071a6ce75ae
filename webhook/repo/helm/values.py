"""The values of a release: layers of which the last wins, each of which knows where it is written."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from webhook.engine.model import Object, Path
from webhook.repo.documents import Document, ReadError, read_documents
from webhook.repo.files import documents_of, read_text
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.interface import Failed

Place = tuple[str, int]


class Layer(NamedTuple):
    values: Object
    locate: Callable[[Path], Place]


class ValueSetting(NamedTuple):
    """One value for Helm's `--set`, whose grammar for names and types is Helm's own business."""

    name: str
    text: str
    place: Callable[[], Place]
    # "set", "set-string" or "set-literal".
    flag: str = "set"


def merged(layers: Iterable[Layer]) -> Object:
    """A null is kept, since it tells Helm to drop the chart's default."""
    values: Object = {}
    for layer in layers:
        values = _overlaid(values, layer.values)
    return values


def _overlaid(under: Object, over: Object) -> Object:
    both = {key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict)}
    return under | over | {key: _overlaid(under[key], over[key]) for key in both}


def from_file(file: str) -> list[Layer]:
    """Raises `Failed`, as the next one does."""
    return [_layer(each, lambda document, path: (file, document.line_of(path))) for each in documents_of(file)]


def from_text(text: str, holder: Manifest, at: Path) -> list[Layer]:
    """For YAML that stands as text in a field of an object."""

    def locate(document: Document, path: Path) -> Place:
        (file, line), inner = holder.locate((*at, *path)), document.line_of(path)
        # In a block scalar each line of the text is a line of the file.
        written = (
            lines.split("\n")[line + inner - 1 : line + inner] if isinstance(lines := read_text(file), str) else []
        )
        is_block = [each.strip() for each in written] == [text.split("\n")[inner - 1].strip()]
        return file, line + inner if is_block else line

    try:
        return [_layer(each, locate) for each in read_documents(holder.file, text)]
    except Failed as failed:
        message = f"line {failed.error.line} of these values: {failed.error.message}"
        raise Failed(ReadError(*holder.locate(at), message)) from None


def from_field(values: Object, holder: Manifest, at: Path) -> Layer:
    return Layer(values, lambda path: holder.locate((*at, *path)))


def below(keys: Sequence[str], layer: Layer) -> Layer:
    """A subchart's values as its parent sees them."""
    nested = layer.values
    for key in reversed(keys):
        nested = {key: nested}
    return Layer(nested, lambda path: layer.locate(path[len(keys) :]))


def _layer(document: Document | ReadError, locate: Callable[[Document, Path], Place]) -> Layer:
    if isinstance(document, ReadError):
        raise Failed(document)
    if not isinstance(document.value, dict):
        raise Failed(ReadError(document.file, document.line_of(), "a chart's values must be a map"))
    return Layer(document.value, lambda path: locate(document, path))
