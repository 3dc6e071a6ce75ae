"""One queue that builds some entry points, then each deployer in their output, until there are no more."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from webhook.engine.model import Object, Ref, metadata_text, type_of
from webhook.repo import placeholders
from webhook.repo.documents import ReadError
from webhook.repo.manifests import Manifest
from webhook.repo.reader import Fault, Progress, Tree, Unrendered
from webhook.repo.renderers.interface import CannotRender, Failed, Mistake, Renderer
from webhook.repo.renderers.registry import RENDERERS
from webhook.repo.workshop import ConfinedWorkshop, Site

# A deployer that renames its own copy, as with a `namePrefix`, would otherwise go on for ever.
_MAX_DEPTH = 12
_MAX_BUILDS = 20_000

# Makes the objects of a tree.
Job = Callable[[Tree], list[Manifest]]
# An object in one cluster of one entry point.
_Address = tuple[str, str, Ref]


class _NotYet(Exception):
    def __init__(self, address: _Address) -> None:
        self.address = address


def renderer_of(obj: Object) -> Renderer | None:
    return next((each for each in RENDERERS if each.kind == obj["kind"] and each.group == type_of(obj)[0]), None)


def ref_of(obj: Object, namespace: str = "") -> Ref:
    return Ref(type_of(obj)[0], obj["kind"], metadata_text(obj, "namespace") or namespace, metadata_text(obj, "name"))


class Queue:
    """Works in rounds, so that what a renderer finds never depends on which thread was faster."""

    def __init__(self, site: Site, sources: Sequence[Manifest], progress: Progress) -> None:
        """`sources` are Flux's, as the files have them. They serve where no build makes the one that is asked for."""
        self.trees: list[Tree] = []
        self._site, self._sources, self._progress = site, sources, progress
        self._made: dict[_Address, Manifest] = {}
        self._given_up: set[_Address] = set()

    def follow(self, entries: Iterable[tuple[Tree, Job]]) -> None:
        ready = list(entries)
        waiting: dict[_Address, list[tuple[Tree, Job]]] = defaultdict(list)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            while ready or waiting:
                if not ready:
                    self._given_up.update(_least_likely(list(waiting)))
                jobs, ready = ready, []
                results = pool.map(_attempt, jobs)
                # The bar moves as each result arrives. None is taken in until all have, since the threads read `_made`.
                done = [next(results) for _ in self._progress([tree.build for tree, _ in jobs])]
                for job, result in zip(jobs, done, strict=True):
                    if isinstance(result, _NotYet):
                        waiting[result.address].append(job)
                    else:
                        ready += self._take_in(result)
                for address in [each for each in waiting if each in self._made or each in self._given_up]:
                    ready += waiting.pop(address)

    def deployment(self, deployer: Manifest, renderer: Renderer, parent: Tree) -> tuple[Tree, Job]:
        ref, delivery = ref_of(deployer.object, parent.namespace), renderer.delivery(deployer.object)
        tree = Tree(
            build=f"{deployer.file}#{ref.name}",
            entry=parent.entry,
            is_deployed=parent.is_deployed,
            cluster=delivery.cluster or parent.cluster,
            namespace=delivery.namespace,
            deployer=deployer,
            parent=parent,
            delivery=delivery,
            identity=(parent.cluster, ref),
        )
        return tree, partial(self._render, deployer, renderer, parent)

    def _take_in(self, tree: Tree) -> list[tuple[Tree, Job]]:
        self.trees.append(tree)
        further = []
        for manifest in tree.manifests:
            address = (tree.entry, tree.cluster, ref_of(manifest.object, tree.namespace))
            # A deployer that manages itself comes up again in its own output.
            is_new = self._made.setdefault(address, manifest) is manifest and not any(
                each.deployer is manifest for each in tree.lineage()
            )
            if is_new and (renderer := renderer_of(manifest.object)):
                if manifest.unknown is None and self._site.variables:
                    manifest = placeholders.filled(manifest, self._site.variables, defaults=False)
                further.append(self.deployment(manifest, renderer, tree))
        return further

    def _render(self, deployer: Manifest, renderer: Renderer, parent: Tree, tree: Tree) -> list[Manifest]:
        if len(parent.lineage()) > _MAX_DEPTH or len(self.trees) > _MAX_BUILDS:
            message = "the builds that lead here do not end; see whether one deploys itself under a new name"
            raise Failed(ReadError(*deployer.locate(), message))
        return renderer.render(deployer, ConfinedWorkshop(self._site, deployer, tree, partial(self._find, parent)))

    def _find(self, parent: Tree, ref: Ref) -> Manifest | None:
        address = (parent.entry, parent.cluster, ref._replace(namespace=ref.namespace or parent.namespace))
        if address in self._made:
            return self._made[address]
        if address not in self._given_up:
            raise _NotYet(address)
        written = [each for each in self._sources if ref_of(each.object, ref.namespace) == ref]
        agree = all(each.object.get("spec") == written[0].object.get("spec") for each in written)
        return written[0] if written and agree else None


def _attempt(job: tuple[Tree, Job]) -> Tree | _NotYet:
    blank, make = job
    tree = replace(blank, errors=[], skipped=[], unrendered=[], faults=[], unbuilt=[], used=set(), folders=set())
    try:
        tree.manifests = make(tree)
    except _NotYet as not_yet:
        return not_yet
    except CannotRender as reason:
        place = tree.deployer.locate() if tree.deployer else (tree.build, None)
        kind = tree.deployer.object["kind"] if tree.deployer else "kustomization"
        tree.unrendered.append(Unrendered(place[0], place[1], kind, reason.cause))
        tree.is_rendered = False
    except Mistake as mistake:
        tree.faults.append(Fault(mistake.at, mistake.message, mistake.remedy, is_certain=True))
        tree.is_rendered = False
    except Failed as failure:
        tree.errors.append(failure.error)
    tree.files = {manifest.file for manifest in tree.manifests}
    return tree


def _least_likely(wanted: list[_Address]) -> list[_Address]:
    """What to stop waiting for when no build can go on. A build that waits may itself make another's values."""
    sources = [each for each in wanted if each[2].kind not in ("ConfigMap", "Secret")]
    return sources or [each for each in wanted if each[2].kind == "ConfigMap"][:1] or wanted
