from typing import NamedTuple

from tests.support.objects import ALLOWED, CATALOG, FOLDER, ORGANIZATION, POLICY, PROJECT, namespace
from webhook.core import patch
from webhook.core.engine import Engine
from webhook.core.facts import StoredFacts
from webhook.core.model import Change
from webhook.rules import config_connector

ENGINE = Engine([config_connector.pack(CATALOG)])
NAMESPACES = [
    namespace("shop", {PROJECT: "shop-prod"}),
    namespace("sandbox"),
    namespace("leased", {PROJECT: "shop-prod", POLICY: "resource"}),
    namespace("broken", {PROJECT: "shop-prod", POLICY: "Resource"}),
    namespace("torn", {FOLDER: "1", ORGANIZATION: ""}),
    namespace("fenced", {PROJECT: "shop-prod", ALLOWED: "shop-*, shared-net"}),
    namespace("misfenced", {PROJECT: "other-prod", ALLOWED: "shop-*"}),
]
FACTS = StoredFacts.of(ENGINE.sources, NAMESPACES, complete=True)


class Outcome(NamedTuple):
    object: dict
    denials: list
    warnings: list

    @property
    def annotations(self):
        return self.object["metadata"].get("annotations", {})


def admit(obj, old=None, *, user="", engine=ENGINE):
    verdict = engine.admit(Change.of(obj, old, user=user), FACTS)
    assert not [problem.error for problem in verdict.problems if problem.crashed]
    lines = [[str(problem) for problem in verdict.problems if problem.denies is denies] for denies in (True, False)]
    return Outcome(patch.apply(obj, verdict.edits), *lines)


def at(key):
    return f'metadata.annotations["{key}"]'
