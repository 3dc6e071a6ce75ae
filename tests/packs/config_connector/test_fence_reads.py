"""When the fence asks for the namespace, and which copy of it decides."""

import pytest

from tests.packs.config_connector.objects import judge
from tests.support.objects import ALLOWED, CATALOG, PROJECT, namespace, resource
from webhook.engine.model import Change
from webhook.engine.world import ReadNeeded, StoredWorld
from webhook.packs.config_connector.rules import allowed_projects

CHECK = allowed_projects.rule(CATALOG).check
ELSEWHERE = resource(annotations={PROJECT: "other-prod"})


class Lagging(StoredWorld):
    """The cache has not seen the namespace's fence yet. `current` is what a read has brought, if one was made."""

    def __init__(self, current=None):
        super().__init__(StoredWorld.of(judge.engine.sources, [namespace("shop")], complete=True).stores.values())
        self.current = current

    def require(self, source, name, *, live=False):
        if self.current is None:
            raise ReadNeeded(source, name)
        return source.keep(self.current)


@pytest.mark.parametrize("old", [None, resource(annotations={PROJECT: "shop-prod"})])
def test_a_cached_namespace_without_a_fence_is_no_proof(old):
    change = Change.of(ELSEWHERE, old)
    with pytest.raises(ReadNeeded):
        list(CHECK(change, Lagging()))
    [finding] = CHECK(change, Lagging(namespace("shop", {ALLOWED: "shop-*"})))
    assert 'this is in project "other-prod"' in finding.message


def test_a_write_that_places_nothing_anew_does_not_need_the_namespace():
    edited = ELSEWHERE | {"spec": {"messageRetentionDuration": "600s"}}
    assert list(CHECK(Change.of(edited, ELSEWHERE), Lagging())) == []
    by_name = resource("KMSCryptoKey", spec={"keyRingRef": {"name": "ring"}})
    assert list(CHECK(Change.of(by_name), StoredWorld.of(judge.engine.sources, [], complete=True))) == []
