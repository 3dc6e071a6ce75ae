"""Reads the paths of a command: some as they are, and some as the tools that deploy them would."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from webhook.engine.engine import Engine
from webhook.engine.errors import InputError
from webhook.repo.files import STDIN, shown
from webhook.repo.folders import Filter, Skipped
from webhook.repo.reader import IN_NO_BUILD, Progress, Tree, as_facts, parse_once, read_tree

if TYPE_CHECKING:
    from webhook.repo.base import Base
    from webhook.repo.entries import Deployed

# Is given the new trees, the old, and the means to render those that are drafts.
_Choose = Callable[[list[Tree], list[Tree], list["Deployed"]], None]


class Trees(NamedTuple):
    """Each of `inputs` and of `old` is judged apart: the files that are read as they are, and each build."""

    inputs: Sequence[Tree]
    facts: Tree
    old: Sequence[Tree] = ()
    # With `--since`: the facts as they were, if git holds any of them, and the copy that the old trees were read from.
    old_facts: Tree | None = None
    base: "Base | None" = None
    # Gives the path in the new tree for a file of the old.
    now: Callable[[str], str] = str
    # The files that `--old` names, and that are no earlier version of a file of the new tree.
    exports: Collection[str] = ()


class TreePaths(NamedTuple):
    """The paths of one tree: those that are read as they are, those of `-k`, and those of `--facts`."""

    paths: list[str]
    kustomized: list[str]
    facts: list[str]


class Sources(NamedTuple):
    leave_out: Filter
    progress: Progress
    allowed: Sequence[str]
    local_only: bool
    entries: Sequence[str] = ()
    variables: Mapping[str, str] = {}
    build_progress: Progress = iter
    namespace: str = ""

    def read(self, named: TreePaths, old: list[str]) -> Trees:
        for path in old:
            if path != STDIN and not os.path.exists(path):
                raise InputError(f"--old: {path} does not exist; name a file or a folder of the earlier tree")
        _require_folders(named.kustomized)
        folders = list(filter(os.path.isdir, old)) if named.kustomized else []
        earlier = TreePaths(old if named.paths else [path for path in old if path not in folders], folders, named.facts)
        inputs, before = self._both(named, earlier, self, ignored=old)
        names = {Path(path).name for path in named.paths}
        exports = {shown(path) for path in old if Path(path).name not in names}
        return Trees(inputs, self._facts(named.facts), before, now=partial(_counterpart, old, named), exports=exports)

    def read_since(self, named: TreePaths, ref: str, engine: Engine, *, complete: bool) -> Trees:
        from webhook.repo.base import Base

        if STDIN in named.paths:
            raise InputError("--since compares files of a git repository; for standard input, pass --old instead")
        base = Base(ref, [*named.paths, *named.kustomized])

        def existing(paths: Iterable[str]) -> list[str]:
            return [then for path in paths if path != STDIN and os.path.exists(then := base.then(path))]

        def staying(paths: Iterable[str]) -> list[str]:
            """Without those that the change deletes."""
            return [path for path in paths if os.path.lexists(path) or not existing([path])]

        _require_folders(staying(named.kustomized))
        earlier = TreePaths(existing(named.paths), list(map(base.then, named.kustomized)), existing(named.facts))
        for folder in earlier.kustomized:
            # A folder that the change adds was empty.
            with suppress(OSError):
                os.makedirs(folder)
        # All that git holds counts, even if it is ignored today.
        at_base = self._replace(leave_out=Filter(self.leave_out.exclude, shown=base.now))
        facts, old_facts = self._facts(named.facts), None
        if earlier.facts:
            # Facts that git does not hold are the same before and after.
            old_facts = at_base._facts(earlier.facts)
            kept = [path for path in named.facts if not existing([path])]
            old_facts.manifests += (each for each in facts.manifests if _is_below(each.document.file, kept))
        # Every build is judged against the facts, so none can be left out once they change.
        is_alike = not old_facts or _contents(old_facts) == _contents(facts)
        choose = partial(self._choose, engine, facts, complete) if is_alike else None
        inputs, before = self._both(named._replace(paths=staying(named.paths)), earlier, at_base, choose=choose)
        base.relabel([*before, *filter(None, [old_facts])])
        return Trees(inputs, facts, before, old_facts, base)

    def _both(
        self,
        named: TreePaths,
        earlier: TreePaths,
        at_base: "Sources",
        ignored: Sequence[str] = (),
        choose: _Choose | None = None,
    ) -> tuple[list[Tree], list[Tree]]:
        """The new trees and the old. `at_base` reads the old."""
        if not named.kustomized:
            return [self._files(named.paths)], [at_base._files(earlier.paths)]
        for path in self.entries:
            if not os.path.exists(path):
                raise InputError(f"--entry: {path} does not exist; name a folder or a file, from the current folder")
        inputs, before = self._built(named, earlier, at_base, ignored, choose)
        if not any(tree.build or tree.errors for tree in inputs) and not any(tree.build for tree in before):
            remedy = "leave out -k, or name a chart or a file of its values with --entry"
            raise InputError(f"-k: there is no kustomization to build in {', '.join(named.kustomized)}; {remedy}")
        if not any(tree.build for tree in before):
            # An old tree with nothing to build, such as an export, is read as it is.
            before = [at_base._files([*earlier.paths, *earlier.kustomized])]
        return inputs, before

    def _built(
        self, named: TreePaths, earlier: TreePaths, at_base: "Sources", ignored: Sequence[str], choose: _Choose | None
    ) -> tuple[list[Tree], list[Tree]]:
        """The old trees are built first, since they bear on what is an entry point now."""
        from webhook.repo.builds import BuildTools, scratch_folder
        from webhook.repo.drafts import Drafter
        from webhook.repo.entries import EntrySearch, Past, Request
        from webhook.repo.externals import External
        from webhook.repo.outputs import Outputs
        from webhook.repo.survey import Survey

        parse = parse_once()
        survey = Survey(named.kustomized, self.leave_out, [*named.facts, *ignored], parse)
        repository = survey.repository()
        entries = [os.path.relpath(os.path.realpath(each), survey.start) for each in self.entries]
        outputs, drafter = Outputs(keeps=bool(earlier.kustomized)), Drafter(parse) if choose else None
        with scratch_folder() as scratch:
            tools = BuildTools(scratch, outputs, list(map(External, self.allowed)), local_only=self.local_only)
            request = Request(tools, self.variables, self.build_progress, entries, self.namespace, drafter)
            old = None
            if earlier.kustomized:
                surveyed = Survey(earlier.kustomized, at_base.leave_out, earlier.facts, parse)
                inside = survey.start.removeprefix(repository.root)
                is_alike = surveyed.start.endswith(inside)
                root = surveyed.start.removesuffix(inside) if is_alike else surveyed.repository().root
                old = EntrySearch(surveyed, repository._replace(root=root), request, Past()).run()
            new = EntrySearch(survey, repository, request, old.past if old else Past()).run()
            files = self._rest(new, named.paths)
            if not old:
                return [*new.trees, files], []
            old_files = at_base._rest(old, earlier.paths)
            if choose:
                choose([*new.trees, files], [*old.trees, old_files], [old, new])
            return [*new.trees, files], [*old.trees, old_files]

    def _choose(
        self, engine: Engine, facts: Tree, complete: bool, new: list[Tree], old: list[Tree], both: list["Deployed"]
    ) -> None:
        """Renders the drafts that are needed, and empties the others."""
        from webhook.repo.inventory import placing_for
        from webhook.repo.needs import Needs

        def render(drafted: set[Tree]) -> None:
            for deployed in both:
                deployed.render(drafted)

        placing = placing_for(engine, [facts, *new], self.namespace, self.variables, variable_defaults=True)
        for tree in Needs(engine, placing, render, complete=complete).meet(new, old):
            tree.is_unaffected = True
        for tree in (each for each in (*new, *old) if each.drafts):
            tree.manifests, tree.files = [], set()

    def _rest(self, deployed: "Deployed", paths: list[str]) -> Tree:
        """Whatever `paths` hold that is in no build."""
        files = read_tree(paths, leave_out=self.leave_out, progress=self.progress, built=deployed.used)
        seen = {os.path.realpath(file) for file in (*files.files, *(each.file for each in files.skipped))}
        files.errors += deployed.rest.errors
        files.skipped += [each for each in deployed.rest.skipped if each not in files.skipped]
        files.skipped += [Skipped(file, IN_NO_BUILD) for file in deployed.unused if os.path.realpath(file) not in seen]
        return files

    def _files(self, paths: list[str]) -> Tree:
        return read_tree(paths, leave_out=self.leave_out, progress=self.progress)

    def _facts(self, paths: list[str]) -> Tree:
        return as_facts(self._files(paths), paths)


def _require_folders(kustomized: Iterable[str]) -> None:
    for path in kustomized:
        if not os.path.isdir(path):  # To Path, "" is the current folder
            raise InputError(f"-k: {path} is no folder; name the one that holds the kustomization, or one above")


def _contents(tree: Tree) -> set[bytes]:
    return {each.content() for each in tree.manifests}


def _is_below(file: str, paths: Iterable[str]) -> bool:
    return any(Path(file).is_relative_to(shown(path)) for path in paths)


def _counterpart(old: Sequence[str], named: TreePaths, file: str) -> str:
    """Where a file of `--old` would be in the new tree."""
    before, after = (
        os.path.commonpath(list(map(os.path.abspath, paths))) for paths in (old, [*named.paths, *named.kustomized])
    )
    return os.path.normpath(os.path.join(after, os.path.relpath(file, before)))
