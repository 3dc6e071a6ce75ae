"""Reads the paths of a command: some as they are, and some as the tools that deploy them would."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from webhook.engine.errors import InputError
from webhook.repo.folders import Filter, Skipped
from webhook.repo.reader import Progress, Tree, as_facts, read_tree

if TYPE_CHECKING:
    from webhook.repo.entries import Deployed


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
    entries: Sequence[str] = ()
    variables: Mapping[str, str] = {}
    build_progress: Progress = iter
    namespace: str = ""

    def read(self, paths: list[str], kustomized: list[str], facts: list[str], old: list[str]) -> Trees:
        if not kustomized:
            return Trees([self._files(paths)], as_facts(self._files(facts), facts), [self._files(old)])
        for path in kustomized:
            if not os.path.isdir(path):  # To Path, "" is the current folder
                raise InputError(f"-k: {path} is no folder; name the one that holds the kustomization, or one above")
        for path in self.entries:
            if not os.path.exists(path):
                raise InputError(f"--entry: {path} does not exist; name a folder or a file, from the current folder")
        inputs, before = self._built(paths, kustomized, facts, old)
        if not any(tree.build or tree.errors for tree in inputs) and not any(tree.build for tree in before):
            remedy = "leave out -k, or name a chart or a file of its values with --entry"
            raise InputError(f"-k: there is no kustomization to build in {', '.join(kustomized)}; {remedy}")
        # An old tree with nothing to build, such as an export, is read as it is.
        before = before if any(tree.build for tree in before) else [self._files(old)]
        return Trees(inputs, as_facts(self._files(facts), facts), before)

    def _built(
        self, paths: list[str], kustomized: list[str], facts: list[str], old: list[str]
    ) -> tuple[list[Tree], list[Tree]]:
        """The new trees and the old. The old are built first, since they bear on what is an entry point now."""
        from webhook.repo.builds import BuildOptions
        from webhook.repo.entries import Past, Request, deploy
        from webhook.repo.externals import External
        from webhook.repo.survey import Survey

        survey = Survey(kustomized, self.leave_out, [*facts, *old])
        repository = survey.repository()
        options = BuildOptions([External(each) for each in self.allowed], self.local_only)
        entries = [os.path.relpath(os.path.realpath(each), survey.start) for each in self.entries]
        request = Request(options, self.variables, self.build_progress, entries, self.namespace)
        past, before = Past(), []
        if folders := list(filter(os.path.isdir, old)):
            earlier = Survey(folders, self.leave_out, facts)
            inside = survey.start.removeprefix(repository.root)
            is_alike = earlier.start.endswith(inside)
            root = earlier.start.removesuffix(inside) if is_alike else earlier.repository().root
            deployed = deploy(earlier, repository._replace(root=root), request, past)
            past = deployed.past
            before = self._with_files(deployed, old if paths else [path for path in old if path not in folders])
        return self._with_files(deploy(survey, repository, request, past), paths), before

    def _with_files(self, deployed: "Deployed", paths: list[str]) -> list[Tree]:
        """Each build, and then whatever else `paths` hold."""
        files = read_tree(paths, leave_out=self.leave_out, progress=self.progress, built=deployed.used)
        seen = {os.path.realpath(file) for file in (*files.files, *(each.file for each in files.skipped))}
        files.errors += deployed.rest.errors
        files.skipped += [each for each in deployed.rest.skipped if each not in files.skipped]
        files.skipped += [
            Skipped(file, "in no build") for file in deployed.unused if os.path.realpath(file) not in seen
        ]
        return [*deployed.trees, files]

    def _files(self, paths: list[str]) -> Tree:
        return read_tree(paths, leave_out=self.leave_out, progress=self.progress)
