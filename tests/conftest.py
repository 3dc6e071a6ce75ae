import tarfile

import pytest
from hypothesis import HealthCheck, settings

from tests.support.shared import require_shared

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    return require_shared()


@pytest.fixture(scope="session")
def upstream(shared, tmp_path_factory):
    """The operators' real CRDs and samples, in config-connector/, tailscale/ and external-secrets/."""
    folder = tmp_path_factory.mktemp("upstream")
    for archive in (shared / "upstream").glob("*.tar.gz"):
        with tarfile.open(archive) as tar:
            tar.extraction_filter = getattr(tarfile, "data_filter", None)
            tar.extractall(folder)
    return folder
