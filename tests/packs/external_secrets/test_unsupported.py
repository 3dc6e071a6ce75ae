import pytest

from tests.packs.external_secrets.objects import cluster_external_secret, external_secret, item, judge


def said(obj):
    return [line for line in judge.admit(obj, complete=False) if "[eso.unsupported]" in line]


@pytest.mark.parametrize("build", [external_secret, cluster_external_secret])
@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ({"syncWindows": {"kind": "allow"}}, "syncWindows: gatehouse sync secrets does not support this field"),
        ({"target": {"creationPolicy": "owner"}}, 'creationPolicy: "owner" is not supported'),
        ({"data": [item(remoteRef={"key": "a", "propety": "b"})]}, "data[0].remoteRef.propety"),
        ({"data": [{"secretKey": "a"}]}, "missing required field `remoteRef`"),
    ],
)
def test_it_is_refused_under_our_crds_and_not_under_the_operators(build, spec, named):
    [line] = said(build(**spec) | {"strictFields": True})
    assert line.startswith("deny") and named in line
    assert said(build(**spec)) == []


def test_a_null_is_as_if_left_out():
    assert said(external_secret(target=None, syncWindows=None) | {"strictFields": True}) == []
