from typing import NamedTuple

from tests.support.objects import ALLOWED, FOLDER, ORGANIZATION, POLICY, PROJECT, namespace
from webhook.engine import patch
from webhook.engine.engine import Engine
from webhook.engine.model import Change
from webhook.engine.settings import Settings
from webhook.engine.world import StoredWorld
from webhook.packs.config_connector.rules import rule_set

ENGINE = Engine([rule_set(Settings())])
NAMESPACES = [
    namespace("shop", {PROJECT: "shop-prod"}),
    namespace("sandbox"),
    namespace("leased", {PROJECT: "shop-prod", POLICY: "resource"}),
    namespace("broken", {PROJECT: "shop-prod", POLICY: "Resource"}),
    namespace("torn", {FOLDER: "1", ORGANIZATION: ""}),
    namespace("fenced", {PROJECT: "shop-prod", ALLOWED: "shop-*, shared-net"}),
    namespace("misfenced", {PROJECT: "other-prod", ALLOWED: "shop-*"}),
]
FACTS = StoredWorld.of(ENGINE.sources, NAMESPACES, complete=True)


class Outcome(NamedTuple):
    object: dict
    denials: list
    warnings: list

    @property
    def annotations(self):
        return self.object["metadata"].get("annotations", {})


def admit(obj, old=None, *, user="", engine=ENGINE, beside=()):
    usual = engine is ENGINE and not beside
    facts = FACTS if usual else StoredWorld.of(engine.sources, [*NAMESPACES, *beside], complete=True)
    verdict = engine.judge(Change.of(obj, old, user=user), facts)
    assert not [finding.error for finding in verdict.findings if finding.crashed]
    lines = [[str(finding) for finding in verdict.findings if finding.denies is denies] for denies in (True, False)]
    return Outcome(patch.apply(obj, verdict.edits), *lines)


def said(obj, old=None, **options):
    """Each finding as `deny` or `warn`, and its rule."""
    _, denials, warnings = admit(obj, old, **options)
    lines = [("deny", line) for line in denials] + [("warn", line) for line in warnings]
    return [f"{verb} {line[1 : line.index(']')]}" for verb, line in lines]


def at(key):
    return f'metadata.annotations["{key}"]'
