"""Decides which folders and files are applied to a cluster from outside, and has the queue follow them.

A kustomization that no other includes may be such an entry point, and so may a folder with a deployer that no
kustomization lists. Those that are no entry point, and that no deployer reaches, are built as "not deployed".
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from webhook.engine.errors import InputError
from webhook.engine.model import metadata_text, type_of, value_at
from webhook.repo import flux, folders
from webhook.repo.builds import Builder, BuildOptions, files_of
from webhook.repo.deployments import Job, Queue, renderer_of
from webhook.repo.documents import Document, ReadError
from webhook.repo.externals import External
from webhook.repo.files import read_text
from webhook.repo.folders import Filter
from webhook.repo.kustomizations import NAMES, Kustomization, Kustomizations, fragments, has_kustomization
from webhook.repo.manifests import Manifest
from webhook.repo.mirror import Bounds
from webhook.repo.moves import moved_files
from webhook.repo.reader import Progress, Tree, add_file
from webhook.repo.renderers.fields import list_at, text_at
from webhook.repo.renderers.registry import RENDERERS
from webhook.repo.repository import Repository, remotes_of, root_of
from webhook.repo.workshop import Site
from webhook.syntax.placeholders import holds_placeholder


class Candidate(NamedTuple):
    """A kustomization, or else some files of one folder. `files` are real paths: its own, and not all that it uses."""

    folder: str
    files: tuple[str, ...]
    kustomization: Kustomization | None = None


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


class Survey:
    """What the files below some folders say as they are written, before anything is built."""

    def __init__(self, paths: Sequence[str], leave_out: Filter, facts: Collection[str] = ()) -> None:
        """`facts` are files that describe a cluster. They are not deployed, whatever they lie beside."""
        self.named = [os.path.realpath(path) for path in paths]
        self.start = os.path.commonpath(self.named)
        self.leave_out = leave_out
        self.files, skipped, errors = folders.list_files(paths, leave_out)
        self.known, self.rest = (
            Kustomizations(absolute=any(map(os.path.isabs, paths))),
            Tree(errors=errors, skipped=skipped),
        )
        found = [self.known.read(str(Path(file).parent)) for file in self.files if Path(file).name in NAMES]
        self.broken = [each for each in found if isinstance(each, ReadError)]
        self._kustomizations = [each for each in found if isinstance(each, Kustomization)]
        self._facts = {os.path.realpath(each) for each in facts}
        self.deployers: dict[str, list[Manifest]] = defaultdict(list)
        self.sources: list[Manifest] = []
        self._scan()

    def repository(self) -> Repository:
        root = root_of(self.named, (path for file in self.deployers for path in self.paths_in(file)))
        remotes = remotes_of(root)
        return Repository(root, remotes, () if remotes else self._likely_urls(root))

    def _likely_urls(self, root: str) -> set[str]:
        """The URL that Flux was bootstrapped from, and each that an Application gives with a folder of ours."""
        own = (each.object for each in self.sources if metadata_text(each.object, "name") == flux.OWN_SOURCE)
        urls = {text_at(obj, "spec", "url") for obj in own}
        for obj in (each.object for found in self.deployers.values() for each in found):
            for source in (value_at(obj, ("spec", "source")), *list_at(obj, "spec", "sources")):
                path = text_at(source, "path")
                if path.strip("./") and os.path.isdir(os.path.join(root, path.lstrip("/"))):
                    urls.add(text_at(source, "repoURL"))
        return {url for url in urls if url and not holds_placeholder(url)}

    def paths_in(self, file: str) -> list[str]:
        objects = (each.object for each in self.deployers.get(file, ()))
        return [path for obj in objects if (renderer := renderer_of(obj)) for path in renderer.paths(obj)]

    def candidates(self) -> list[Candidate]:
        tops = _top_level(self._kustomizations, self.known)
        listed = files_of(self.known.closure(self._kustomizations), self.known) | self._facts
        loose: dict[str, list[str]] = defaultdict(list)
        for real in map(os.path.realpath, self.files):
            if real not in listed:
                loose[os.path.dirname(real)].append(real)
        return [
            *(Candidate(each.folder, (os.path.realpath(each.document.file),), each) for each in tops),
            *(Candidate(folder, tuple(files)) for folder, files in loose.items() if self.deployers.keys() & files),
        ]

    def candidate_at(self, real: str) -> Candidate:
        beside = os.path.join(os.path.dirname(real), "Chart.yaml")
        if os.path.isfile(real) and os.path.isfile(beside) and Path(real).name not in (*NAMES, "Chart.yaml"):
            return Candidate(os.path.dirname(real), (real, beside))
        if os.path.isfile(real) and Path(real).name not in (*NAMES, "Chart.yaml"):
            return Candidate(os.path.dirname(real), (real,))
        folder = os.path.dirname(real) if os.path.isfile(real) else real
        if own := self.known.at(folder):
            return Candidate(folder, (os.path.realpath(own.document.file),), own)
        if os.path.isfile(chart := os.path.join(folder, "Chart.yaml")):
            return Candidate(folder, (chart,))
        members = [os.path.realpath(os.path.join(folder, each)) for each in flux.resources_in(folder, folder)]
        document = Document(self.known.shown(folder), 1, "", {})
        stated = Kustomization(
            document, folder, {"resources": [os.path.relpath(each, folder) for each in members]}, ("spec",)
        )
        # A build applies the bounds to a link, so only files that are really in the folder are read directly.
        is_plain = all(os.path.isfile(each) and Path(each).is_relative_to(folder) for each in members)
        return Candidate(folder, tuple(members), None if is_plain else stated)

    def _scan(self) -> None:
        groups = {flux.SOURCE_GROUP, *(each.group for each in RENDERERS)}
        roles = fragments(self.known.closure(self._kustomizations))
        for file in self.files:
            text, real, tree = read_text(file), os.path.realpath(file), Tree()
            if not isinstance(text, str) or real in roles or real in self._facts:
                continue
            if any(f"{group}/" in text for group in groups) and not folders.is_helm_template(file, text):
                add_file(tree, file, text, named=False)
            for manifest in tree.manifests:
                if renderer_of(manifest.object):
                    self.deployers[real].append(manifest)
                elif type_of(manifest.object)[0] == flux.SOURCE_GROUP:
                    self.sources.append(manifest)


class Request(NamedTuple):
    options: BuildOptions
    variables: Mapping[str, str]
    progress: Progress
    # As `--entry` names them, but relative to the folder that was named.
    entries: Sequence[str] = ()
    # Where a chart that is an entry point is released.
    namespace: str = ""


def deploy(survey: Survey, repository: Repository, request: Request, past: Past) -> Deployed:
    try:
        with tempfile.TemporaryDirectory(prefix="gatehouse-") as scratch:
            builder = Builder(survey.known, Path(scratch).resolve(), request.options)
            return _Search(survey, repository, builder, request, past).run()
    except OSError as error:
        cause = ": ".join(str(part) for part in (error.filename, error.strerror) if part)
        remedy = "set TMPDIR to a folder that can be written and has room"
        raise InputError(f"-k cannot make its temporary copy: {cause}; {remedy}") from error


class _Search:
    def __init__(self, survey: Survey, repository: Repository, builder: Builder, request: Request, past: Past) -> None:
        self._survey, self._request, self._past = survey, request, past
        # Flux lifts kustomize's load restriction. Which folders it builds is not always written down, so all count.
        is_flux = any(flux.is_kustomization(each) for found in survey.deployers.values() for each in found)
        outer_files = is_flux or External.OUTER_FILES in request.options.allowed
        bounds = Bounds([*survey.named, repository.root], outer_files=outer_files)
        is_excluded = folders.exclusion(survey.leave_out.exclude, os.path.relpath(survey.start, repository.root))
        self._site = Site(repository, builder, bounds, request.variables, is_excluded)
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
        unused = [file for file in survey.files if os.path.realpath(file) not in used]
        now = Past(survey.start, entries, reached, self._has_deployers())
        return Deployed(trees, survey.rest, used, unused, now)

    def _infer(self, candidates: list[Candidate]) -> None:
        """Starts with what no deployer seems to name, since that is likely to reach the rest."""
        holding = {each: files for each in candidates if (files := self._deployers_in(each))}
        written = {file: self._survey.paths_in(file) for file in self._survey.deployers}
        self._follow([each for each in holding if not self._is_named(each, written, holding[each])], is_deployed=True)
        # What lies in a folder that a deployer builds, and was not reached, has been taken off a list there.
        built = [folder for tree in self._queue.trees for folder in tree.folders]
        outside = (each for each in holding if not any(Path(each.folder).is_relative_to(folder) for folder in built))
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
        return self._past.has_deployers or any(each and _names_folders(each) for each in ours)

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
        files = list(candidate.files)
        if candidate.kustomization and self._moved.issuperset(files):
            # Many kustomizations have the same text, so the files that it lists must have come with it.
            files += filter(os.path.isfile, candidate.kustomization.members)
        return all(map(self._was_reached, files))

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
        new = (self._relative(os.path.realpath(file)) for file in self._survey.files)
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
        left = (each._replace(files=tuple(file for file in each.files if file not in used)) for each in candidates)
        return [
            each for each in left if each.files and (each.kustomization or self._survey.deployers.keys() & each.files)
        ]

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
        read = Tree()
        for real in candidate.files:
            file = self._survey.known.shown(real)
            if isinstance(text := read_text(file), ReadError):
                read.errors.append(text)
            else:
                add_file(read, file, text, named=False)
        tree.errors, tree.local_objects = read.errors, read.local_objects
        tree.used = set(map(os.path.realpath, read.files))
        return read.manifests

    def _without_repeats(self) -> list[Tree]:
        """An entry point that a deployer turned out to reach is judged only as that deployer builds it."""
        trees = self._queue.trees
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
                own.is_rendered = bool(own.manifests)
        return trees

    def _relative(self, real: str) -> str:
        return os.path.relpath(real, self._survey.start)


def _names_folders(deployer: Manifest) -> bool:
    """A HelmRelease says nothing of which other folders are deployed."""
    return bool(deployer.object["kind"] != "HelmRelease")


def _top_level(kustomizations: list[Kustomization], known: Kustomizations) -> list[Kustomization]:
    included = {each for outer in known.closure(kustomizations) for each in known.included_by(outer)}
    tops = [each for each in dict.fromkeys(kustomizations) if each not in included and not each.is_component]
    # Kustomizations that include each other have no top. One of them is built, so that kustomize reports the cycle.
    reached = set(known.closure([*tops, *(each for each in kustomizations if each.is_component)]))
    for kustomization in kustomizations:
        if kustomization not in reached:
            tops.append(kustomization)
            reached.update(known.closure([kustomization]))
    return tops
