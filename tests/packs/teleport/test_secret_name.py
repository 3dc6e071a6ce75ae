import pytest

from tests.packs.teleport.objects import VALID, joining, judge, token

SECRET = "s3cr3t-0f-the-token"


def with_text_everywhere(value, text):
    """Copies of a map or a list, with the text in place of one field, or as one more key."""
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        for replacement in (text, *(with_text_everywhere(child, text) if isinstance(child, dict | list) else ())):
            changed = value.copy()
            changed[key] = replacement
            yield changed
    if isinstance(value, dict):
        yield value | {text: text}


@pytest.mark.parametrize(
    ("spec", "secret"),
    [
        *(({"join_method": method}, False) for method in ("github", "iam", "bound_keypair")),
        ({"allow": [{"aws_account": "1"}]}, False),
        *(({"join_method": method}, True) for method in ("token", "", None, "Token", "GitHub", "newer", 5, ["iam"])),
        *((spec, True) for spec in (None, "text", {}, {"allow": []}, {"allow": "text"})),
    ],
)
def test_a_name_is_secret_unless_the_method_is_known_not_to_use_it(spec, secret):
    assert bool(judge.engine.secrecy(token() | {"spec": spec})) is secret


@pytest.mark.parametrize("name", [SECRET, SECRET * 13], ids=["short", "longer than a quotation"])
@pytest.mark.parametrize("form", [str, str.upper, "https://{}/a:b:c".format, ("x" * 105 + "{}").format])
def test_no_field_gives_away_a_name_that_is_or_was_secret(name, form):
    static = token(name, join_method="token", roles=["Node", form(name), form(name)], bot_name="ci", allow=[{}])
    specs = [static["spec"], *(joining(method)["spec"] for method in VALID)]
    said = [
        line
        for spec in specs
        for changed in (form(name), *with_text_everywhere(spec, form(name)))
        for line in judge.admit(static | {"spec": changed}, old=token(name))
    ]
    assert any("(secret name)" in line for line in said)
    assert [line for line in said if SECRET[:8] in line.lower()] == []


def test_only_the_secret_is_withheld():
    assert judge.admit(token("8675309", roles=["Node", "node"], bot_name=8675309)) == [
        'deny [teleport.roles] spec.roles[1]: "node" repeats roles[0]; remove one of them',
        "deny [teleport.bot] spec.bot_name: must be a string, not (secret name); quote it",
    ]


def test_the_name_of_a_delegated_token_is_shown():
    assert judge.admit(token("ci", join_method="env0", bot_name="ci")) == [
        'deny [teleport.bot] spec.bot_name: bot "ci" cannot join without the role Bot; '
        "add Bot to roles, or remove bot_name"
    ]
