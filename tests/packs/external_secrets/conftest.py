import pytest

from tests.packs.external_secrets.objects import cluster_external_secret, external_secret, judge


@pytest.fixture(
    params=[(external_secret, "spec"), (cluster_external_secret, "spec.externalSecretSpec")], ids=["own", "nested"]
)
def said(request):
    """What is said of a spec, with its own path written as `SPEC`."""
    build, path = request.param
    return lambda **spec: [line.replace(f"] {path}", "] SPEC") for line in judge.admit(build(**spec), complete=False)]
