import os

import pytest


@pytest.fixture(autouse=True)
def no_proxy_settings(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
