"""The arguments that `check`, `mutate` and `explain` share, and the run that they describe."""

from dataclasses import dataclass
from os.path import exists
from typing import TYPE_CHECKING, Annotated

import typer

from webhook.engine.errors import InputError
from webhook.engine.settings import Settings
from webhook.runtime.engines import build_engine
from webhook.runtime.settings import FileSettings
from webhook.syntax.names import is_dns_label
from webhook.syntax.text import quote

if TYPE_CHECKING:
    from webhook.offline.results import Run

Paths = Annotated[
    list[str] | None, typer.Argument(metavar="PATH", help="Manifests: files, folders, or - for standard input.")
]
Filenames = Annotated[list[str] | None, typer.Option("--filename", "-f", metavar="PATH", help="A PATH, as in kubectl.")]
# Accepted because kubectl needs it. Folders are always read to the bottom.
Recursive = Annotated[bool, typer.Option("--recursive", "-R", hidden=True)]
Facts = Annotated[
    list[str] | None,
    typer.Option("--facts", metavar="PATH", help="More objects for the rules to read, such as Namespaces. Repeatable."),
]
Old = Annotated[
    list[str] | None,
    typer.Option("--old", metavar="PATH", help="Judge the files as updates of this earlier tree. Repeatable."),
]
Namespace = Annotated[
    str, typer.Option("--namespace", "-n", metavar="NAME", help="The namespace of objects that name none.")
]
OUTPUT = typer.Option("--output", "-o", help="The format.")


@dataclass(frozen=True)
class Inputs:
    """A command with a parameter `inputs` gets each of these fields as an argument or an option."""

    paths: Paths = None
    filenames: Filenames = None
    recursive: Recursive = False
    facts: Facts = None
    old: Old = None
    namespace: Namespace = ""

    def evaluate(self, settings: Settings, *, strict: bool = False) -> "Run":
        from webhook.cli import terminal
        from webhook.loader.reader import read_tree
        from webhook.offline.evaluation import evaluate

        engine, exclude = build_engine(settings), settings[FileSettings].exclude
        inputs, facts, old = (read_tree(paths, exclude=exclude, progress=terminal.progress) for paths in self._trees())
        return evaluate(engine, inputs, facts, old, namespace=self.namespace, strict=strict)

    def _trees(self) -> tuple[list[str], list[str], list[str]]:
        """The paths of the manifests, of the facts and of the old tree."""
        from webhook.loader.reader import STDIN

        # kubectl's -f also takes a list with commas.
        listed = [path for each in self.filenames or () for path in ([each] if exists(each) else each.split(","))]  # noqa: PTH110
        trees = ([*listed, *(self.paths or ())], self.facts or [], self.old or [])
        if not trees[0]:
            raise InputError("name a file or a folder, or - for standard input")
        if sum(STDIN in paths for paths in trees) > 1:
            raise InputError("standard input can serve only one of PATH, --facts and --old")
        if any(path.startswith(("http://", "https://")) for paths in trees for path in paths):
            raise InputError("URLs are not fetched; download the file, or pipe it to -")
        if self.namespace and not is_dns_label(self.namespace):
            expected = "expected at most 63 lower-case letters, digits and hyphens"
            raise InputError(f"--namespace: {quote(self.namespace)} is not valid: {expected}")
        return trees
