"""Decides which folders and files are applied to a cluster from outside, and has the queue follow them.

A kustomization that no other includes may be such an entry point, and so may a folder with a deployer that no
kustomization lists. Those that are no entry point, and that no deployer reaches, are built as "not deployed".
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from webhook.repo import flux, folders
from webhook.repo.builds import Builder, BuildTools
from webhook.repo.deployments import Job, Queue, renderer_of
from webhook.repo.documents import Document
from webhook.repo.drafts import Drafter
from webhook.repo.externals import External
from webhook.repo.kustomizations import has_kustomization
from webhook.repo.manifests import Manifest
from webhook.repo.mirror import Bounds
from webhook.repo.moves import moved_files
from webhook.repo.reader import Progress, Tree
from webhook.repo.repository import Repository
from webhook.repo.survey import Candidate, Survey
from webhook.repo.workshop import Site


class Past(NamedTuple):
    """What the old tree deployed. Its paths are relative to `start`, the folder that was named."""

    start: str = ""
    entries: Collection[str] = ()
    reached: Collection[str] = ()
    has_deployers: bool = False


class Deployed(NamedTuple):
    trees: list[Tree]
    # The errors and the skipped files that concern no one build.
    rest: Tree
    # The real paths of the files that went into a build, and the files below the paths that did not.
    used: set[str]
    unused: list[str]
    past: Past
    # Builds those of the trees that are drafts, in place, and adds to `trees` what they deploy.
    render: Callable[[Collection[Tree]], None]


class Request(NamedTuple):
    tools: BuildTools
    variables: Mapping[str, str]
    progress: Progress
    # As `--entry` names them, but relative to the folder that was named.
    entries: Sequence[str] = ()
    # Where a chart that is an entry point is released.
    namespace: str = ""
    drafter: Drafter | None = None


class EntrySearch:
    def __init__(self, survey: Survey, repository: Repository, request: Request, past: Past) -> None:
        self._survey, self._request, self._past = survey, request, past
        # Flux lifts kustomize's load restriction. Which folders it builds is not always written down, so all count.
        is_flux = any(flux.is_kustomization(each) for found in survey.deployers.values() for each in found)
        outer_files = is_flux or External.OUTER_FILES in request.tools.allowed
        bounds = Bounds([*survey.named, repository.root], outer_files=outer_files)
        is_excluded = folders.exclusion(survey.leave_out.exclude, os.path.relpath(survey.start, repository.root))
        builder = Builder(survey.known, request.tools)
        self._site = Site(repository, builder, bounds, request.variables, is_excluded, request.drafter)
        self._queue = Queue(self._site, survey.sources, request.progress)
        self._started: dict[str, Candidate] = {}
        self._moved = self._moved_from(past.reached) - self._moved_from(past.entries)

    def run(self) -> Deployed:
        survey = self._survey
        candidates = [part for each in survey.candidates() for part in self._split(each)]
        if self._request.entries:
            named = (os.path.realpath(os.path.join(survey.start, each)) for each in self._request.entries)
            self._follow(map(survey.candidate_at, filter(os.path.exists, named)), is_deployed=True)
        else:
            self._infer([each for each in candidates if not self._is_orphan(each)])
        self._follow(self._maybe_generated(self._unreached(candidates)), is_deployed=True)
        self._follow(self._unreached(each for each in candidates if self._deployers_in(each)), is_deployed=False)
        self._follow(self._unreached(candidates), is_deployed=False)
        trees = self._without_repeats()
        used = {file for tree in trees for file in tree.used}
        for error in survey.broken:
            if os.path.realpath(error.file) not in used:
                trees.append(Tree(errors=[error], is_deployed=not (self._has_deployers() or self._request.entries)))
        deployed = [tree for tree in trees if tree.is_deployed]
        kept = (self._started[entry] for entry in {tree.entry for tree in deployed} & self._started.keys())
        entries = {self._relative(file) for each in kept for file in each.files}
        reached = {self._relative(file) for tree in deployed for file in tree.used}
        unused = [file for file, real in survey.real.items() if real not in used]
        now = Past(survey.start, entries, reached, self._has_deployers())
        return Deployed(trees, survey.rest, used, unused, now, partial(self._render, trees))

    def _render(self, trees: list[Tree], drafted: Collection[Tree]) -> None:
        known = len(self._queue.trees)
        self._queue.render(drafted)
        trees += self._queue.trees[known:]

    def _infer(self, candidates: list[Candidate]) -> None:
        """Starts with what no deployer seems to name, since that is likely to reach the rest."""
        holding = {each: files for each in candidates if (files := self._deployers_in(each))}
        written = {file: self._survey.paths_in(file) for file in self._survey.deployers}
        self._follow([each for each in holding if not self._is_named(each, written, holding[each])], is_deployed=True)
        # What lies in a folder that a deployer builds, and was not reached, has been taken off a list there.
        built = tuple(os.path.join(folder, "") for tree in self._queue.trees for folder in tree.folders)
        outside = (each for each in holding if not os.path.join(each.folder, "").startswith(built))
        self._follow(self._unreached(outside), is_deployed=True)
        rest = self._unreached(candidates)
        if self._has_deployers():
            rest = [each for each in rest if any(self._relative(file) in self._past.entries for file in each.files)]
        self._follow(rest, is_deployed=True)

    def _maybe_generated(self, candidates: list[Candidate]) -> list[Candidate]:
        """Those that fit the paths of an ApplicationSet whose generator cannot be run here.

        They stand in for its Applications. Otherwise an object could be taken out of one unnoticed.
        """
        sets = (
            tree.deployer.object for tree in self._queue.trees if tree.is_deployed and tree.unrendered and tree.deployer
        )
        globs = {
            os.path.normpath(path)
            for obj in sets
            if obj["kind"] == "ApplicationSet" and (renderer := renderer_of(obj))
            for path in renderer.paths(obj)
        }

        def fits(candidate: Candidate) -> bool:
            folder = os.path.relpath(candidate.folder, self._site.repository.root)
            # The last parameter of a path may be empty.
            return any(fnmatchcase(folder, glob) or fnmatchcase(f"{folder}/", glob) for glob in globs)

        return [each for each in candidates if fits(each) and not self._is_orphan(each)]

    def _has_deployers(self) -> bool:
        """Whether Flux or Argo CD says what is deployed from this repository."""
        ours = (tree.deployer for tree in self._queue.trees if tree.is_deployed and (tree.used or tree.faults))
        failed = (tree for tree in self._queue.trees if tree.is_deployed and tree.errors and not tree.manifests)
        # What a broken build would deploy does not become an entry point meanwhile.
        is_stuck = any(self._deployers_in(self._started[tree.entry]) for tree in failed)
        return self._past.has_deployers or is_stuck or any(each and _names_folders(each) for each in ours)

    def _deployers_in(self, candidate: Candidate) -> set[str]:
        closure = self._survey.known.closure([candidate.kustomization] if candidate.kustomization else [])
        files = {*candidate.files, *(file for each in closure for file in each.members)}
        return {file for file in files if any(map(_names_folders, self._survey.deployers.get(file, ())))}

    def _is_named(self, candidate: Candidate, written: Mapping[str, list[str]], own: Collection[str]) -> bool:
        folder = Path(os.path.relpath(candidate.folder, self._site.repository.root))
        globs = {os.path.normpath(path.lstrip("/")) for file in written if file not in own for path in written[file]}
        return any(fnmatchcase(str(each), glob) for each in (folder, *folder.parents) for glob in globs)

    def _is_orphan(self, candidate: Candidate) -> bool:
        """Whether something else deployed it in the old tree. It does not become an entry point by being dropped."""
        if candidate.kustomization and self._moved.issuperset(candidate.files):
            # Many kustomizations have the same text, so a file that it lists must have come with it.
            listed = list(filter(os.path.isfile, candidate.kustomization.members))
            return not listed or any(map(self._was_reached, listed))
        return all(map(self._was_reached, candidate.files))

    def _was_reached(self, file: str) -> bool:
        path = self._relative(file)
        if path in self._past.entries:
            return self._is_newly_unlisted(file)
        return file in self._moved or path in self._past.reached

    def _is_newly_unlisted(self, file: str) -> bool:
        """Whether its folder was applied whole, and has got a kustomization that lists only others of those files."""
        folder = os.path.dirname(file)
        own = self._survey.known.at(folder)
        if not own or has_kustomization(os.path.join(self._past.start, self._relative(folder))):
            return False
        return any(
            self._relative(each) in self._past.entries for each in own.members if os.path.dirname(each) == folder
        )

    def _moved_from(self, old: Collection[str]) -> set[str]:
        """The real paths that these files of the old tree have been moved to, as into a folder `archive`."""
        start = self._survey.start
        new = map(self._relative, self._survey.real.values())
        return {os.path.join(start, path) for path in moved_files(self._past.start, start, old, new)}

    def _split(self, candidate: Candidate) -> list[Candidate]:
        """Files that were dropped from a list are kept apart from their neighbours."""
        dropped = tuple(filter(self._was_reached, candidate.files))
        parts = (dropped, tuple(file for file in candidate.files if file not in dropped))
        if candidate.kustomization:
            return [candidate]
        return [candidate._replace(files=files) for files in parts if self._survey.deployers.keys() & files]

    def _unreached(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        used = {file for tree in self._queue.trees for file in tree.used}
        partly = (each for each in candidates if not used.issuperset(each.files))
        left = (each._replace(files=tuple(file for file in each.files if file not in used)) for each in partly)
        return [each for each in left if each.kustomization or self._survey.deployers.keys() & each.files]

    def _follow(self, candidates: Iterable[Candidate], *, is_deployed: bool) -> None:
        jobs = []
        for candidate in candidates:
            # Loose files may share their folder with a kustomization, and with other loose files.
            entry = self._relative(candidate.folder) + ("" if candidate.kustomization else "/*")
            entry += self._relative(candidate.files[0]) if entry in self._started and candidate.files else ""
            self._started[entry] = candidate
            tree = Tree(build=self._survey.known.shown(candidate.folder), entry=entry, is_deployed=is_deployed)
            jobs.append(self._chart(candidate, tree) or (tree, partial(self._build, candidate)))
        self._queue.follow(jobs)

    def _chart(self, candidate: Candidate, tree: Tree) -> tuple[Tree, Job] | None:
        """A chart that is named as an entry point is rendered as an Application would have it.

        So is a file of values beside a Chart.yaml, which comes before it among the candidate's files.
        """
        if [Path(file).name for file in candidate.files][-1:] != ["Chart.yaml"]:
            return None
        source = {
            "repoURL": next(iter(self._site.repository.remotes), "."),
            "path": os.path.relpath(candidate.folder, self._site.repository.root),
            "helm": {"valueFiles": [Path(file).name for file in candidate.files[:-1]]},
        }
        metadata = {"name": Path(candidate.folder).name}
        obj = {
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": metadata,
            "spec": {
                "source": source,
                "destination": {"namespace": self._request.namespace},
                "syncPolicy": {"automated": {"prune": True}},
            },
        }
        deployer = Manifest(obj, Document(self._survey.known.shown(candidate.files[0]), 1, "{}", obj))
        renderer = renderer_of(obj)
        return self._queue.deployment(deployer, renderer, tree) if renderer else None

    def _build(self, candidate: Candidate, tree: Tree) -> list[Manifest]:
        if candidate.kustomization:
            return self._site.build(candidate.kustomization, tree)
        files = [self._survey.read(real) for real in candidate.files]
        tree.errors = [error for each in files for error in each.errors]
        tree.local_objects = sum(each.local_objects for each in files)
        tree.used = {os.path.realpath(file) for each in files for file in each.files}
        return [manifest for each in files for manifest in each.manifests]

    def _without_repeats(self) -> list[Tree]:
        """An entry point that a deployer turned out to reach is judged only as that deployer builds it."""
        trees = self._queue.in_order()
        for entry, candidate in reversed(self._started.items()):
            own = next((tree for tree in trees if tree.entry == entry and not tree.deployer), None)
            if own is None or not (files := own.used.intersection(candidate.files)):
                continue
            reaching = [tree for tree in trees if tree.deployer and tree.is_deployed >= own.is_deployed]
            if not files.difference(*(tree.used for tree in reaching if tree.entry != entry)):
                trees = [tree for tree in trees if tree.entry != entry]
            elif repeated := {file for tree in reaching if tree.manifests for file in files & tree.used}:
                kept = [each for each in own.manifests if os.path.realpath(each.file) not in repeated]
                own.manifests = [] if candidate.kustomization else kept
                own.is_rendered, own.drafts = bool(own.manifests), []
        return trees

    def _relative(self, real: str) -> str:
        below = real.removeprefix(f"{self._survey.start}/")
        return os.path.relpath(real, self._survey.start) if below == real else below


def _names_folders(deployer: Manifest) -> bool:
    """A HelmRelease says nothing of which other folders are deployed."""
    return bool(deployer.object["kind"] != "HelmRelease")
