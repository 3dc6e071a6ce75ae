import pytest

from tests.packs.teleport.objects import VALID, joining, judge, token

STRICT = {"strictFields": True}


def denials(obj):
    return [line for line in judge.admit(obj) if line.startswith("deny")]


@pytest.mark.parametrize(
    ("obj", "place", "name"),
    [
        (token() | {"join_method": "github"}, "", "join_method"),
        (token(joinMethod="github"), "spec: ", "joinMethod"),
        (token(allow=[{"aws_role": "a"}], ec2={"allow": []}), "spec: ", "ec2"),
        (joining("gitlab", domian="git.example.com"), "spec.gitlab: ", "domian"),
        (joining("github", {"repository": "a/b", "branch": "main"}), "spec.github.allow[0]: ", "branch"),
        (joining("iam", {"aws_account": "1", "arn": "a"}), "spec.allow[0]: ", "arn"),
    ],
)
def test_an_unknown_field_is_refused_only_under_our_crd(obj, place, name):
    assert denials(obj | STRICT) == [
        f'deny [teleport.unknown-fields] {place}the field "{name}" is unknown, and tctl may drop it; '
        "correct it, or set strictFields: false beside spec if it is newer than Gatehouse"
    ]
    assert denials(obj) == denials(obj | {"strictFields": False}) == []


@pytest.mark.parametrize(
    "obj",
    [
        *map(joining, VALID),
        token(suggested_labels={"any": "thing"}, suggested_agent_matcher_labels={"*": "*"}) | {"status": {}},
        token(join_method="bound_keypair", bound_keypair={"recovery": {"limit": 1}}),
        token(join_method="carrier_pigeon", carrier_pigeon={"allow": [{"loft": "a"}]}),
    ],
)
def test_known_fields_and_the_blocks_of_newer_methods_pass(obj):
    assert denials(obj | STRICT) == []


def test_no_wrong_value_crashes_it():
    assert judge.crashes([joining(method) | STRICT for method in ("github", "iam")]) == []
