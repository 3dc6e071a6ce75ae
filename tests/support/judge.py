"""Runs one rule pack and returns what it says, as whole messages."""

import copy

import yaml

from webhook.engine.engine import Engine
from webhook.engine.model import Change
from webhook.engine.world import StoredWorld

WRONG_VALUES = (None, True, 0, -7, 1.5, 10**30, "", "text", [], [None], ["text"], [{}], [[]], {}, {"key": [1]})


class Judge:
    def __init__(self, rule_set, *mode_settings):
        self.engine = Engine([rule_set], mode_settings)

    def facts(self, objects, *, complete=True):
        return StoredWorld.of(self.engine.sources, objects, complete=complete)

    def admit(self, new, *, old=None, cluster=(), complete=True):
        """Each finding as `deny` or `warn`, then its text."""
        findings = self.engine.judge(Change.of(new, old), self.facts(cluster, complete=complete)).findings
        assert not [finding.error for finding in findings if finding.crashed]
        return [f"{'deny' if finding.denies else 'warn'} {finding}" for finding in findings]

    def assess(self, stored, *, cluster=()):
        """Each finding of a stored object as `unready` or `remark`, then its text."""
        findings = self.engine.judge(Change.at_rest(stored), self.facts(cluster)).findings
        assert not [finding.error for finding in findings if finding.crashed]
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
        facts = self.facts(cluster)
        for example in examples:
            for broken in with_wrong_values(example):
                self.engine.secrecy(broken)
                for new, old in ((broken, None), (broken, example), (example, broken)):
                    findings += self.engine.judge(Change.of(new, old), facts).findings
                findings += self.engine.judge(Change.at_rest(broken), facts).findings
        for fact in cluster:
            for broken in with_wrong_values(fact):
                facts = self.facts([*cluster, broken])
                findings += [
                    each for example in examples for each in self.engine.judge(Change.at_rest(example), facts).findings
                ]
        assert findings
        return [finding.error for finding in findings if finding.crashed]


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
