"""A base is not refused for a fault that an overlay mends in another field."""

from pathlib import Path

from tests.packs.external_secrets.objects import external_secret, item
from tests.support.commands import gatehouse, in_a_scratch_folder, write  # noqa: F401


def test_an_overlay_may_fetch_the_keys_that_a_base_needs():
    template = {"type": "kubernetes.io/tls", "mergePolicy": "Merge", "data": {"tls.crt": "{{ .chain }}"}}
    Path("base").mkdir()
    Path("prod").mkdir()
    write("base/es.yaml", external_secret(target={"template": template}))
    write("base/kustomization.yaml", {"resources": ["es.yaml"]})
    assert gatehouse("check", ".", "-o", "json").json["summary"]["errors"] == 2

    write("prod/keys.yaml", external_secret(data=[item("chain"), item("tls.key")]))
    write("prod/kustomization.yaml", {"resources": ["../base"], "patches": [{"path": "keys.yaml"}]})
    summary = gatehouse("check", ".", "-o", "json").json["summary"]
    assert summary["errors"] == 0 and summary["unevaluated"]
