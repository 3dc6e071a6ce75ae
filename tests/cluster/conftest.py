import pytest

from tests.support.tools import require_binary
from tools.controlplane import ControlPlane
from tools.vault import Vault


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A control plane of the module's own, with no CRD and no webhook."""
    require_binary("kube-apiserver")
    with ControlPlane(tmp_path_factory.mktemp("cluster")) as control_plane:
        yield control_plane


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    require_binary("vault")
    with Vault(tmp_path_factory.mktemp("vault")) as server:
        yield server
