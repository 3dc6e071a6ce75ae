"""What a renderer is given, and what it gives back.

A deployer is an object that makes a tool apply further objects. Every deployer in a renderer's output is rendered in
its turn, so an ApplicationSet needs only to return its Applications. Renderers run on several threads at once.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path as FilePath
from typing import TYPE_CHECKING, NamedTuple, Protocol

from webhook.engine.model import Object, Path, Ref
from webhook.repo.documents import ReadError
from webhook.repo.manifests import Manifest

if TYPE_CHECKING:
    from subprocess import CompletedProcess

# The cause for a source whose URL is none of git's remotes.
ANOTHER_REPOSITORY = "another repository"


class CannotRender(Exception):
    """Nothing is wrong, but the objects cannot be known here. The summary counts these by `cause`: "remote chart"."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class Mistake(Exception):
    """The deployer makes its tool fail. This is a finding on its field `at`, with exit code 1."""

    def __init__(self, at: Path, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.at, self.message, self.remedy = at, message, remedy


class Failed(Exception):
    """A program failed, or a file cannot be read. The error holds the whole cause, and the exit code is 2."""

    def __init__(self, error: ReadError) -> None:
        super().__init__(error.message)
        self.error = error


class Delivery(NamedTuple):
    """Where a tool applies a deployer's objects, and when it deletes them."""

    # Empty for the cluster that holds the deployer.
    cluster: str = ""
    # For the objects that name none.
    namespace: str = ""
    # Whether an object is deleted once it is no longer rendered.
    prunes: bool = True
    # Whether the objects are deleted when the deployer is.
    cascades: bool = True
    # These say whether an object is marked to be kept in the first case, and in the second.
    never_prunes: Callable[[Object], bool] = lambda _: False
    never_cascades_to: Callable[[Object], bool] = lambda _: False
    # Whether it deletes a changed object and creates it again, given both versions and whether a fixed field changes.
    replaces: Callable[[Sequence[Object], bool], bool] = lambda _versions, _fixed: False


class Workshop(Protocol):
    """The repository and the programs, for rendering one deployer. Each `at` is a path in that deployer."""

    @property
    def root(self) -> str:
        """The real path of the top of the repository."""

    @property
    def scratch(self) -> FilePath:
        """A temporary folder for this deployer alone. It is all that a program can read."""

    @property
    def variables(self) -> Mapping[str, str]:
        """The values of `--var`."""

    def is_ours(self, url: str) -> bool:
        """Whether a URL is one of git's remotes, in any usual spelling. With no remotes, any may be."""

    def locate(self, text: str, at: Path, *, start: str = "", url: str = "") -> str:
        """The real path of a file or folder, from the real folder `start` or else from the top of the repository.

        Raises `Mistake`, with a suggestion, if it is not there or leads out of the repository. If the source's `url`
        is given, raises `CannotRender` where that is another repository.
        """

    def holds(self, path: str) -> bool:
        """Whether a path exists and, with its links resolved, is in the repository. Read no other."""

    def shown(self, real: str) -> str:
        """A real path as reports should name it."""

    def find(self, ref: Ref) -> Manifest | None:
        """An object that the repository deploys to the same cluster.

        Ask before any costly work: if a later build may still make it, the renderer is stopped and run again.
        """

    def read(self, real: str) -> list[Manifest]:
        """The objects of a file, which then counts as deployed. Raises `Failed`."""

    def parse(self, file: str, text: str) -> list[Manifest]:
        """The objects of a program's output. Give each an `origin` that says where it was written. Raises `Failed`."""

    def kustomize(self, folder: str, edits: Object, at: Path) -> list[Manifest]:
        """Builds a real folder with `edits`, which are fields of a kustomization, merged into its own kustomization.

        Lists are appended to, but for `images` and `replicas`, where an entry replaces one of the same name. Maps are
        merged, and other values replaced. The edits are written at `at`. Raises `Failed` or `CannotRender`.
        """

    def patch(self, manifests: Sequence[Manifest], edits: Object, at: Path) -> list[Manifest]:
        """As `kustomize`, on objects that are already rendered. They keep their places."""

    def run(self, program: str, arguments: Sequence[str]) -> "CompletedProcess[bytes]":
        """Runs a program confined to `scratch`, with no network. Raises `CannotRender` if it is not on the PATH."""

    def use(self, real: str) -> None:
        """Counts a file, or a folder with all below it, as deployed, though it was read in some other way."""

    def leave_out(self, cause: str) -> None:
        """As `CannotRender`, for a part: the rest of the objects are still returned."""

    def warn(self, at: Path, message: str, remedy: str = "") -> None:
        """As `Mistake`, for what may not fail."""


class Renderer(Protocol):
    @property
    def group(self) -> str:
        """The API group of the deployers that it takes."""

    @property
    def kind(self) -> str: ...

    def paths(self, deployer: Object) -> Iterable[str]:
        """The paths or globs that it names as written, from the top of a repository. They are only hints."""

    def delivery(self, deployer: Object) -> Delivery:
        """Never raises, however malformed the deployer is."""

    def render(self, deployer: Manifest, workshop: Workshop) -> list[Manifest]:
        """Raises `CannotRender`, `Mistake` or `Failed`. The objects are then unknown, and never taken as deleted."""
