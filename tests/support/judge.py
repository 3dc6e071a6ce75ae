"""Runs one pack's rules through `Engine.judge`, and gives what they say in forms that are easy to compare."""

import copy
from typing import NamedTuple

import yaml

from webhook.engine.engine import Engine
from webhook.engine.model import Change
from webhook.engine.rule import ADMISSION
from webhook.engine.world import StoredWorld

WRONG_VALUES = (None, True, 0, -7, 1.5, 10**30, "", "text", [], [None], ["text"], [{}], [[]], {}, {"key": [1]})


class Outcome(NamedTuple):
    """The object with its defaults, and the text of each finding."""

    object: dict
    denials: list
    warnings: list

    @property
    def annotations(self):
        return self.object["metadata"].get("annotations", {})


class Judge:
    """`cluster` holds the objects that are there in every test. Each call can add more, under the same name."""

    def __init__(self, rule_set, *mode_settings, cluster=()):
        self.engine = Engine([rule_set], mode_settings)
        self._cluster = cluster
        self._usual_world = self.world()

    def world(self, cluster=(), *, complete=True):
        return StoredWorld.of(self.engine.sources, [*self._cluster, *cluster], complete=complete)

    def verdict(self, change, *, cluster=(), complete=True, stages=ADMISSION):
        """Fails if a rule crashes."""
        world = self._usual_world if complete and not cluster else self.world(cluster, complete=complete)
        verdict = self.engine.judge(change, world, stages)
        assert not [finding.error for finding in verdict.findings if finding.crashed]
        return verdict

    def admit(self, new, *, old=None, **options):
        """Each finding as `deny` or `warn`, then its text."""
        return [f"{_verb(finding)} {finding}" for finding in self.verdict(Change.of(new, old), **options).findings]

    def objections(self, new, old=None, **options):
        """Each finding as `deny` or `warn`, then its rule."""
        return [f"{_verb(finding)} {finding.rule}" for finding in self.verdict(Change.of(new, old), **options).findings]

    def outcome(self, new, old=None, *, user="", **options):
        verdict = self.verdict(Change.of(new, old, user=user), **options)
        lines = ([str(finding) for finding in verdict.findings if finding.denies is denies] for denies in (True, False))
        return Outcome(verdict.defaulted.new, *lines)

    def assess(self, stored, **options):
        """Each finding of a stored object as `unready` or `remark`, then its text."""
        findings = self.verdict(Change.at_rest(stored), **options).findings
        return [f"{'unready' if finding.blocks_readiness else 'remark'} {finding}" for finding in findings]

    def samples(self, folder):
        """What is said of each manifest in a folder, by file name, for those of which anything is."""
        manifests = [
            (file.name, obj) for file in folder.iterdir() for obj in yaml.safe_load_all(file.read_text()) if obj
        ]
        assert manifests
        said = {}
        for name, obj in manifests:
            for line in self.admit(obj, complete=False):
                said.setdefault(name, []).append(line)
        return said

    def crashes(self, examples, cluster=()):
        """The errors met with each wrong value at each field of the examples, and then of the cluster's objects."""
        findings = []
        world = self.world(cluster)
        for example in examples:
            for broken in with_wrong_values(example):
                self.engine.secrecy(broken)
                for new, old in ((broken, None), (broken, example), (example, broken)):
                    findings += self.engine.judge(Change.of(new, old), world).findings
                findings += self.engine.judge(Change.at_rest(broken), world).findings
        for fact in cluster:
            for broken in with_wrong_values(fact):
                world = self.world([*cluster, broken])
                findings += [
                    each for example in examples for each in self.engine.judge(Change.at_rest(example), world).findings
                ]
        assert findings
        return [finding.error for finding in findings if finding.crashed]


def _verb(finding):
    return "deny" if finding.denies else "warn"


def with_wrong_values(value):
    """Copies of a map or a list, each with one field replaced, at any depth."""
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        nested = with_wrong_values(child) if isinstance(child, dict | list) else ()
        for replacement in (*WRONG_VALUES, *nested):
            changed = copy.copy(value)
            changed[key] = replacement
            yield changed


def manifest(resource, name, spec, *, status=None, **metadata):
    namespace = {"namespace": "otter"} if resource.namespaced else {}
    obj = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": {"name": name} | namespace | metadata}
    return obj | {"spec": spec} | ({"status": status} if status else {})
