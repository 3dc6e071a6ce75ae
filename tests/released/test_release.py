"""What the last release offered and stored still works. tests/cluster/test_upgrade.py opens its certificate Secret."""

import gzip
import json
from pathlib import Path

import yaml

from tests.released.interface import interface_of
from tests.released.snapshot_cluster import FOLDER, findings_with
from tests.support.objects import POLICY, PROJECT, resource
from tests.support.paths import ROOT
from tests.support.reviews import admit
from tools.replica import Replica
from webhook.runtime.configuration import load_settings
from webhook.runtime.settings import SERVE_SETTINGS

HERE = Path(__file__).parent


def test_nothing_that_was_offered_is_gone():
    released, current = json.loads((HERE / "interface.json").read_text()), interface_of(ROOT)
    assert all(len(names) > 10 for names in released.values())
    assert {part: [name for name in names if name not in current[part]] for part, names in released.items()} == {
        part: [] for part in released
    }


def test_its_configuration_file_opens_whole():
    written = yaml.safe_load((HERE / "config.yaml").read_text())
    settings = load_settings(SERVE_SETTINGS, {}, HERE / "config.yaml")
    values = {setting.key: settings.value_of(setting) for setting in SERVE_SETTINGS}
    for name in written.keys() - {"version"}:
        value, expected = values[name], written[name]
        assert expected in (value, str(value)) or list(value) == expected, name


def test_its_catalog_is_served(tmp_path):
    (tmp_path / "catalog.json").write_bytes(gzip.decompress((HERE / "catalog.json.gz").read_bytes()))
    flags = (f"--catalog={tmp_path / 'catalog.json'}", f"--facts={ROOT / 'examples/cluster'}")
    with Replica(tmp_path, *flags) as gatehouse, gatehouse.client() as client:
        assert admit(client, resource()).object["metadata"]["annotations"] == {
            PROJECT: "acme-shop-prod",
            POLICY: "resource",
        }
        assert admit(client, resource("RedisCluster")).object["spec"] == {"projectRef": {"external": "acme-shop-prod"}}


def test_its_snapshot_gives_the_same_findings():
    assert findings_with(FOLDER / "version-1.json") == (FOLDER / "findings.txt").read_text().splitlines()
