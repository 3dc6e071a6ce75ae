import ssl

import certifi
import pytest

from tests.packs.teleport.objects import VALID, joining, judge, pem, token
from webhook.packs.teleport.vocabulary import RULE_FIELDS

LOOSE = "so it does not say who may join"
NEWER = "that Gatehouse knows; check that your Teleport version has it"


@pytest.mark.parametrize("method", RULE_FIELDS)
def test_each_method_has_a_valid_token(method):
    assert judge.admit(joining(method)) == []


@pytest.mark.parametrize(
    "obj",
    [
        token(roles=[" kube ", "APP", "trustedcluster", "windows_desktop"]),
        token(roles=["bot"], bot_name="ci", join_method="bound_keypair"),
        token(allow=[{"aws_role": "a"}]),
        token(github={"allow": [{"typo": "a"}], "enterprise_server_host": "https://a"}),
        joining("kubernetes", type="oidc", static_jwks=None),
    ],
)
def test_other_valid_tokens(obj):
    assert judge.admit(obj) == []


def test_roles():
    assert judge.admit(token(roles=[])) == [
        "deny [teleport.roles] spec.roles: the token grants no role; list at least one, such as Node, Kube or App"
    ]
    assert judge.admit(token(roles=["RemoteProxy", " ", "remote_proxy"])) == [
        "deny [teleport.roles] spec.roles[1]: the role is empty; name one, or remove the item",
        'deny [teleport.roles] spec.roles[2]: "remote_proxy" repeats roles[0]; remove one of them',
    ]


def test_a_bot_has_both_role_and_name():
    assert judge.admit(token(roles=["BOT"])) == [
        "deny [teleport.bot] spec.bot_name: the role Bot needs a bot to join as; set bot_name, or remove the role"
    ]
    assert judge.admit(token(bot_name="ci")) == [
        'deny [teleport.bot] spec.bot_name: bot "ci" cannot join without the role Bot; '
        "add Bot to roles, or remove bot_name"
    ]


@pytest.mark.parametrize(
    ("method", "rule", "needed"),
    [
        ("azure", {"resource_groups": ["a"]}, "subscription or tenant"),
        ("bitbucket", {"branch_name": "a"}, "workspace_uuid or repository_uuid"),
        ("circleci", {}, "project_id or context_id"),
        ("ec2", {"aws_regions": ["a"]}, "aws_account or aws_role"),
        ("gcp", {"project_ids": []}, "project_ids"),
        ("github", {"repository": "", "actor": "a"}, "repository, repository_owner, sub, enterprise or enterprise_id"),
        ("gitlab", {"user_login": "a"}, "project_path, namespace_path, sub or ci_config_ref_uri"),
        ("iam", {}, "aws_account, aws_arn or aws_organization_id"),
        ("oracle", {"regions": ["a"]}, "tenancy"),
        ("spacelift", {"scope": "a"}, "space_id or caller_id"),
        ("terraform_cloud", {"project_id": "a"}, "organization_id or organization_name"),
        ("terraform_cloud", {"organization_id": "a"}, "project_id, project_name, workspace_id or workspace_name"),
        ("tpm", {"description": "a"}, "ek_public_hash or ek_certificate_serial"),
    ],
)
def test_a_loose_rule_is_refused_beside_a_good_one(method, rule, needed):
    path = "spec.allow[1]" if method in ("ec2", "iam") else f"spec.{method}.allow[1]"
    remedy = "set one of them" if " or " in needed else "set it"
    assert judge.admit(joining(method, *VALID[method]["allow"], rule)) == [
        f"deny [teleport.allow-rules] {path}: the {method} rule has no {needed}, {LOOSE}; {remedy}"
    ]


@pytest.mark.parametrize(
    ("obj", "fault"),
    [
        (token(join_method="gcp"), "gcp.allow: join method gcp needs an allow rule; add one with project_ids"),
        (
            token(join_method="iam"),
            "allow: join method iam needs an allow rule; add one with aws_account, aws_arn or aws_organization_id",
        ),
        (
            token(join_method="token", allow=[{}]),
            "allow: a static token takes no allow rules; remove them, or set join_method to ec2 or iam",
        ),
        (
            token(allow=[{"aws_account": "1", "aws_arn": "a"}]),
            "allow[0].aws_arn: join method ec2 takes no aws_arn; remove it, or use join method iam",
        ),
        (
            joining("ec2", {"aws_account": "1", "aws_organization_id": "o-1"}),
            "allow[0].aws_organization_id: join method ec2 takes no aws_organization_id; "
            "remove it, or use join method iam",
        ),
        (
            joining("kubernetes", {"service_account_name": "a"}),
            f"kubernetes.allow[0]: the kubernetes rule has no service_account, {LOOSE}; "
            "set it, or service_account_name and service_account_namespace",
        ),
        (
            joining("iam", {"aws_account": "1", "aws_regions": ["a"]}),
            "allow[0].aws_regions: join method iam takes no aws_regions; remove it, or use join method ec2",
        ),
        (
            joining("kubernetes", {"service_account": "a:b:c"}),
            'kubernetes.allow[0].service_account: "a:b:c" is not a service account; write it as "NAMESPACE:NAME"',
        ),
    ],
)
def test_rules_that_do_not_fit_the_method(obj, fault):
    assert judge.admit(obj) == [f"deny [teleport.allow-rules] spec.{fault}"]


NO_PEM = "ekcert_allowed_cas[0]: this is not a PEM certificate; paste all of one, from -----BEGIN CERTIFICATE-----"


@pytest.mark.parametrize(
    ("method", "settings", "fault"),
    [
        ("bitbucket", {"audience": ""}, "audience: join method bitbucket needs audience; set it"),
        ("circleci", {"organization_id": None}, "organization_id: join method circleci needs organization_id; set it"),
        ("spacelift", {"hostname": None}, "hostname: join method spacelift needs hostname; set it"),
        ("spacelift", {"hostname": "a.io/"}, 'hostname: "a.io/" is not a bare host name; write "a.io"'),
        ("gitlab", {"domain": "https://a.io/b"}, 'domain: "https://a.io/b" is not a bare host name; write "a.io"'),
        (
            "github",
            {"enterprise_server_host": "/"},
            'enterprise_server_host: "/" is not a bare host name; leave out the scheme and the path',
        ),
        (
            "github",
            {"enterprise_slug": "acme"},
            'enterprise_slug: "acme" cannot be combined with enterprise_server_host; '
            "keep the host for Enterprise Server, or the slug for Enterprise Cloud",
        ),
        (
            "kubernetes",
            {"type": None},
            "static_jwks: type in_cluster takes no static_jwks; set type: static_jwks, or remove this",
        ),
        (
            "kubernetes",
            {"static_jwks": None},
            "static_jwks.jwks: type static_jwks needs the cluster's keys; "
            "paste what `kubectl get --raw /openid/v1/jwks` prints",
        ),
        ("tpm", {"ekcert_allowed_cas": ["é"]}, NO_PEM),
        ("tpm", {"ekcert_allowed_cas": [pem(b"\x30\x81\x80" + bytes(127))]}, NO_PEM),
        ("tpm", {"ekcert_allowed_cas": [pem(b"\x30\x81\x80" + bytes(128), "PRIVATE KEY")]}, NO_PEM),
    ],
)
def test_settings(method, settings, fault):
    assert judge.admit(joining(method, **settings)) == [f"deny [teleport.join-settings] spec.{method}.{fault}"]


def test_real_authorities_are_certificates():
    authorities = ssl.create_default_context(cafile=certifi.where()).get_ca_certs(binary_form=True)
    assert authorities
    assert judge.admit(joining("tpm", ekcert_allowed_cas=[pem(der) for der in authorities])) == []


@pytest.mark.parametrize(
    ("obj", "fault"),
    [
        (token(roles=["Oracle"]), f'roles[0]: "Oracle" is not a role {NEWER}'),
        (
            token(roles=["nodes"]),
            'roles[0]: "nodes" is not a role that Gatehouse knows; write "Node" if that was meant',
        ),
        (token(join_method="carrier_pigeon"), f'join_method: "carrier_pigeon" is not a join method {NEWER}'),
        (
            token(join_method="GitHub"),
            'join_method: "GitHub" is not a join method that Gatehouse knows; write "github" if that was meant',
        ),
        (joining("kubernetes", type="psychic"), f'kubernetes.type: "psychic" is not a type {NEWER}'),
        (
            joining("github", {"sub": "a", "planet": "b"}),
            f'github.allow[0]: "planet" is not a field of github rules {NEWER}',
        ),
    ],
)
def test_unknown_names_only_warn(obj, fault):
    assert judge.admit(obj) == [f"warn [teleport.unknown-names] spec.{fault}"]


@pytest.mark.parametrize(
    ("method", "rule"),
    [
        ("azure", {"tenant": "a"}),
        ("github", {"enterprise": "a"}),
        ("github", {"enterprise_id": "1"}),
        ("iam", {"aws_organization_id": "o-1", "aws_organizational_units": {"include": ["*"]}}),
        ("kubernetes", {"service_account_name": "a", "service_account_namespace": "*"}),
        ("oracle", {"tenancy": "a", "instances": ["b"]}),
    ],
)
def test_other_ways_to_say_who_may_join(method, rule):
    assert judge.admit(joining(method, rule)) == []


def test_an_unknown_field_may_stand_in_for_a_needed_one():
    assert judge.admit(joining("iam", {"galaxy": "a"})) == [
        "warn [teleport.allow-rules] spec.allow[0]: the iam rule has no aws_account, aws_arn or aws_organization_id, "
        f"{LOOSE}; set one of them",
        f'warn [teleport.unknown-names] spec.allow[0]: "galaxy" is not a field of iam rules {NEWER}',
    ]


def test_no_wrong_type_crashes_a_rule():
    assert judge.crashes([token(roles=["Bot"], bot_name="ci", allow=[]), *map(joining, VALID)]) == []
