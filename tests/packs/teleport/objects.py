import base64

from tests.support.judge import Judge, manifest
from webhook.engine.settings import Settings
from webhook.packs.teleport.resources import PROVISION_TOKEN
from webhook.packs.teleport.rules import rule_set

judge = Judge(rule_set(Settings()))


def token(name="agents", **spec):
    return manifest(PROVISION_TOKEN, name, {"roles": ["Node"]} | spec)


def joining(method, *rules, **settings):
    """A token for the method, valid but for the rules or settings that are given."""
    block = VALID[method] | settings | ({"allow": list(rules)} if rules else {})
    return token(join_method=method, **block if method in ("ec2", "iam") else {method: block})


def pem(der, label="CERTIFICATE"):
    return f"-----BEGIN {label}-----\n{base64.encodebytes(der).decode()}-----END {label}-----\n"


VALID = {
    "azure": {"allow": [{"subscription": "a", "resource_groups": ["b"]}]},
    "bitbucket": {"allow": [{"workspace_uuid": "a"}], "audience": "b", "identity_provider_url": "https://c"},
    "circleci": {"allow": [{"context_id": "a"}], "organization_id": "b"},
    "ec2": {"allow": [{"aws_account": "1", "aws_regions": ["a"], "aws_arn": ""}]},
    "gcp": {"allow": [{"project_ids": ["a"]}]},
    "github": {"allow": [{"repository": "a/b", "ref": "c"}], "enterprise_server_host": "git.example.com"},
    "gitlab": {"allow": [{"project_path": "a/b", "ref_protected": True}], "domain": "git.example.com"},
    "iam": {"allow": [{"aws_arn": "a", "aws_regions": []}]},
    "kubernetes": {"allow": [{"service_account": "a:b"}], "type": "static_jwks", "static_jwks": {"jwks": "{}"}},
    "oracle": {"allow": [{"tenancy": "a"}]},
    "spacelift": {"allow": [{"space_id": "a"}], "hostname": "a.app.spacelift.io"},
    "terraform_cloud": {"allow": [{"organization_name": "a", "workspace_id": "b"}]},
    "tpm": {"allow": [{"ek_public_hash": "a"}], "ekcert_allowed_cas": [pem(b"\x30\x81\x80" + bytes(128))]},
}
