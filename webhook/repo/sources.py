"""Reads the paths of a command: some as they are, and some through kustomize."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from webhook.engine.errors import InputError
from webhook.repo.folders import Filter, Skipped
from webhook.repo.reader import Progress, Tree, as_facts, read_tree


class Trees(NamedTuple):
    """Each of `inputs` and of `old` is judged apart: the files that are read as they are, and each build."""

    inputs: Sequence[Tree]
    facts: Tree
    old: Sequence[Tree] = ()


class Sources(NamedTuple):
    leave_out: Filter
    progress: Progress
    allowed: Sequence[str]
    local_only: bool

    def read(self, paths: list[str], kustomized: list[str], facts: list[str], old: list[str]) -> Trees:
        if not kustomized:
            return Trees([self._files(paths)], as_facts(self._files(facts), facts), [self._files(old)])
        for path in kustomized:
            if not os.path.isdir(path):  # To Path, "" is the current folder
                raise InputError(f"-k: {path} is no folder; name the one that holds the kustomization, or one above")
        inputs = self._built(kustomized, paths)
        if not any(tree.build or tree.errors for tree in inputs):
            raise InputError(f"-k: there is no kustomization to build in {', '.join(kustomized)}; leave out -k")
        return Trees(inputs, as_facts(self._files(facts), facts), self._old(old, with_files=bool(paths)))

    def _old(self, paths: list[str], *, with_files: bool) -> list[Tree]:
        """The old tree is read as the new one is. One with no kustomization, such as an export, is read as it is."""
        folders = list(filter(os.path.isdir, paths))
        trees = self._built(folders, paths if with_files else [path for path in paths if path not in folders])
        return trees if any(tree.build for tree in trees) else [self._files(paths)]

    def _built(self, folders: list[str], paths: list[str]) -> list[Tree]:
        """Each build, and then whatever else `paths` hold."""
        from webhook.repo.builds import BuildOptions, build_all
        from webhook.repo.externals import External

        options = BuildOptions([External(each) for each in self.allowed], self.local_only)
        builds = build_all(folders, self.leave_out, options)
        files = read_tree(paths, leave_out=self.leave_out, progress=self.progress, built=builds.used)
        seen = {os.path.realpath(file) for file in (*files.files, *(each.file for each in files.skipped))}
        files.errors += builds.rest.errors
        files.skipped += [each for each in builds.rest.skipped if each not in files.skipped]
        files.skipped += [Skipped(file, "in no build") for file in builds.unused if os.path.realpath(file) not in seen]
        return [*builds.trees, files]

    def _files(self, paths: list[str]) -> Tree:
        return read_tree(paths, leave_out=self.leave_out, progress=self.progress)
