"""The arguments that `check`, `mutate` and `explain` share, and the run that they describe."""

import functools
import os
from collections.abc import Sequence
from dataclasses import replace
from os.path import exists
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from webhook.cli.options import PATH_AS_TEXT, Action, with_options
from webhook.engine.errors import InputError
from webhook.engine.settings import Settings
from webhook.packs import PACKS
from webhook.runtime.engines import build_engine
from webhook.runtime.settings import FileSettings
from webhook.syntax.text import either, quote
from webhook.syntax.values import Name

if TYPE_CHECKING:
    from webhook.reports.results import Run

_ALLOWABLE = ["remote", "helm", "plugins", "outer-files"]

_paths = functools.partial(click.option, type=PATH_AS_TEXT, metavar="PATH", multiple=True)
_OPTIONS = [
    click.argument(
        "paths",
        type=PATH_AS_TEXT,
        metavar="[PATH]...",
        nargs=-1,
        help="Manifests: files, folders, or - for standard input.",
    ),
    _paths("--filename", "-f", "filenames", help="A PATH, as in kubectl."),
    # Accepted because kubectl needs it. Folders are always read to the bottom.
    click.option("--recursive", "-R", is_flag=True, hidden=True, expose_value=False),
    _paths("--kustomize", "-k", help="Judge what kustomize, Flux and Argo CD deploy from here. Repeatable."),
    click.option(
        "--kustomize-allow",
        metavar="WHAT",
        multiple=True,
        help="Let builds use remote, helm, plugins or outer-files. Repeatable.",
    ),
    click.option(
        "--local-only", is_flag=True, help="Skip the remote bases and plugins that are not allowed, and do not fail."
    ),
    _paths("--facts", help="More objects for the rules to read, such as Namespaces. Repeatable."),
    _paths("--old", help="Judge the files as updates of this earlier tree. Repeatable."),
    click.option("--namespace", "-n", metavar="NAME", default="", help="The namespace of objects that name none."),
    click.option("--var", "variables", metavar="NAME=VALUE", multiple=True, help="A value for ${NAME}. Repeatable."),
    click.option("--complete", is_flag=True, help="These objects are all there is: report references to any other."),
    click.option("--gitignore", is_flag=True, help="In folders, skip what git ignores."),
]
SINCE = click.option(
    "--since", metavar="REF", help="Judge the working tree as a change from where it left this git ref."
)


def with_inputs(action: Action) -> Action:
    """Gives a command the shared arguments, and passes it their values as `inputs`."""

    @functools.wraps(action)
    def run(**arguments: Any) -> int | None:
        inputs = Inputs(*map(arguments.pop, Inputs._fields))
        return action(**arguments, inputs=inputs)

    return with_options(run, _OPTIONS)


class Inputs(NamedTuple):
    paths: Sequence[str]
    filenames: Sequence[str]
    kustomize: Sequence[str]
    kustomize_allow: Sequence[str]
    local_only: bool
    facts: Sequence[str]
    old: Sequence[str]
    namespace: str
    variables: Sequence[str]
    complete: bool
    gitignore: bool

    def evaluate(
        self, settings: Settings, *, since: str | None = None, strict: bool = False, for_printing: bool = False
    ) -> "Run":
        from webhook.cli import terminal
        from webhook.commands.check import evaluate
        from webhook.commands.sides import Options
        from webhook.repo.folders import Filter
        from webhook.repo.sources import Sources, TreePaths

        engine, leave_out = build_engine(settings), Filter(settings[FileSettings].exclude, self.gitignore)
        terminal.write_notices(engine)
        options = Options(checked_namespace(self.namespace), self._variables(), for_printing, self.complete, strict)
        entries = settings[FileSettings].entry
        sources = Sources(
            leave_out,
            terminal.progress,
            self._allowed(),
            self.local_only,
            entries,
            options.variables,
            terminal.build_progress,
            self.namespace,
        )
        named = TreePaths(self._paths(), list(self.kustomize), list(self.facts))
        if since is not None and self.old:
            raise InputError("--since and --old each name the earlier tree; pass one of them")
        if since is None:
            trees = sources.read(named, list(self.old))
        else:
            trees = sources.read_since(named, since, engine, complete=self.complete)
        run = evaluate(engine, trees, options)
        if for_printing or (since is None and not self.old):
            return run
        from webhook.reports.plan.steps import make_plan

        return replace(run, plan=make_plan(run, engine, PACKS, settings))

    def _paths(self) -> list[str]:
        from webhook.repo.files import STDIN

        # kubectl's -f also takes a list with commas.
        listed = [path for each in self.filenames for path in ([each] if exists(each) else each.split(","))]  # noqa: PTH110
        trees = ([*listed, *self.paths], self.facts, self.old, self.kustomize)
        if not trees[0] and not self.kustomize:
            raise InputError("name a file or a folder, -k and a folder, or - for standard input")
        if sum(STDIN in paths for paths in trees) > 1:
            raise InputError("standard input can serve only one of PATH, --facts and --old")
        if any(path.startswith(("http://", "https://")) for paths in trees for path in paths):
            raise InputError("URLs are not fetched; download the file, or pipe it to -")
        return trees[0]

    def _variables(self) -> dict[str, str]:
        from webhook.syntax.placeholders import NAME

        pairs = [each.partition("=") for each in self.variables]
        # No value is quoted, since it may be a secret.
        if not all(equals and NAME.fullmatch(name) for name, equals, _ in pairs):
            raise InputError("--var: expected NAME=VALUE, with letters, digits and _ in the name")
        return {name: os.fsencode(value).decode(errors="replace") for name, _, value in pairs}

    def _allowed(self) -> list[str]:
        allowed = [word for each in self.kustomize_allow for word in each.split(",")]
        for word in set(allowed) - set(_ALLOWABLE):
            raise InputError(f"--kustomize-allow: {quote(word)} is not {either(_ALLOWABLE)}")
        if (allowed or self.local_only) and not self.kustomize:
            raise InputError("--kustomize-allow and --local-only apply to builds; pass -k with a folder")
        return allowed


def checked_namespace(name: str) -> str:
    try:
        return str(Name.parse(name))
    except ValueError as error:
        raise InputError(f"--namespace: {quote(name)} is not valid: {error}") from error
