"""The folder beside the checkout with recorded decisions and the operators' own CRDs, which are not ours to ship."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def require_shared():
    if not (SHARED / "cases").is_dir():
        pytest.skip("there is no shared/ folder beside the checkout")
    return SHARED
