"""The files that are derived from the rules and the settings. `make generate` writes them, and a test checks them."""

from collections.abc import Callable
from pathlib import Path

from tools.binaries import ROOT
from tools.generate import chart, dashboard, reference

# In order: the plain manifests are rendered from the chart as it is on disk.
FILES: dict[Path, Callable[[], str]] = {
    ROOT / "docs/rules.md": reference.rules,
    ROOT / "docs/settings.md": reference.settings,
    ROOT / "manifests/chart/files/derived.yaml": chart.derived,
    ROOT / "manifests/chart/files/dashboard.json": dashboard.dashboard,
    ROOT / "manifests/chart/values.yaml": chart.values,
    ROOT / "manifests/chart/values.schema.json": chart.values_schema,
    ROOT / "manifests/plain/gatehouse.yaml": chart.plain,
}
