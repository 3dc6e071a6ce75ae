"""The roles, join methods and rule fields that Gatehouse knows. Teleport adds more with each release."""

from typing import NamedTuple

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Object

STATIC = "token"

ROLES = {
    role.lower(): role
    for role in (
        *("AccessGraphPlugin", "Admin", "App", "Auth", "Bot", "Db", "Discovery", "Instance", "Kube", "MDM", "Node"),
        *("Nop", "Okta", "ProvisionToken", "Proxy", "RemoteProxy", "Signup", "Trusted_cluster", "WindowsDesktop"),
    )
} | {"remote_proxy": "RemoteProxy", "trustedcluster": "Trusted_cluster", "windows_desktop": "WindowsDesktop"}

KUBERNETES_TYPES = ("in_cluster", "static_jwks", "oidc")

# Every other field that a rule is judged by is a string.
_LIST_FIELDS = ("aws_regions", "project_ids")


class RuleFields(NamedTuple):
    """The fields of one join method's allow rules."""

    # A rule needs one field from each group.
    needed: tuple[tuple[str, ...], ...]
    optional: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    # Fields that together stand in for all that is needed.
    instead: tuple[str, ...] = ()
    # Whether the rules are in `spec.allow`, and not in a block named after the method.
    top_level: bool = False

    @property
    def known(self) -> list[str]:
        return [name for group in (*self.needed, self.optional, self.refused, self.instead) for name in group]

    def allow(self, spec: Field, method: str) -> Field:
        return (spec if self.top_level else spec[method])["allow"]


RULE_FIELDS = {
    "azure": RuleFields((("subscription", "tenant"),), ("resource_groups",)),
    "bitbucket": RuleFields((("workspace_uuid", "repository_uuid"),), ("branch_name", "deployment_environment_uuid")),
    "circleci": RuleFields((("project_id", "context_id"),)),
    "ec2": RuleFields(
        (("aws_account", "aws_role"),), ("aws_regions",), refused=("aws_arn", "aws_organization_id"), top_level=True
    ),
    "gcp": RuleFields((("project_ids",),), ("locations", "service_accounts")),
    "github": RuleFields(
        (("repository", "repository_owner", "sub", "enterprise", "enterprise_id"),),
        ("actor", "environment", "ref", "ref_type", "workflow"),
    ),
    "gitlab": RuleFields(
        (("project_path", "namespace_path", "sub", "ci_config_ref_uri"),),
        (
            *("ci_config_sha", "deployment_tier", "environment", "environment_protected", "pipeline_source"),
            *("project_visibility", "ref", "ref_protected", "ref_type", "user_email", "user_id", "user_login"),
        ),
    ),
    "iam": RuleFields(
        (("aws_account", "aws_arn", "aws_organization_id"),),
        ("aws_organizational_units",),
        refused=("aws_role", "aws_regions"),
        top_level=True,
    ),
    "kubernetes": RuleFields((("service_account",),), instead=("service_account_name", "service_account_namespace")),
    "oracle": RuleFields((("tenancy",),), ("instances", "parent_compartments", "regions")),
    "spacelift": RuleFields((("space_id", "caller_id"),), ("caller_type", "scope")),
    "terraform_cloud": RuleFields(
        (("organization_id", "organization_name"), ("project_id", "project_name", "workspace_id", "workspace_name")),
        ("run_phase",),
    ),
    "tpm": RuleFields((("ek_public_hash", "ek_certificate_serial"),), ("description",)),
}

# With these, a joining party proves who it is, so the token's name is no secret. The last three are left to Teleport.
DELEGATED_METHODS = (*RULE_FIELDS, "azure_devops", "bound_keypair", "env0")


def normal_role(role: str) -> str:
    """One spelling for all the ways to write a role."""
    key = role.strip().lower()
    return ROLES.get(key, key)


def is_set(rule: Field, name: str) -> bool:
    return bool(rule[name].items() if name in _LIST_FIELDS else rule[name].text())


def join_method(spec: Field) -> str:
    return spec["join_method"].text() or ("ec2" if spec["allow"].items() else STATIC)


def has_secret_name(obj: Object) -> bool:
    """Whether the token's name is the secret with which one joins.

    It is also True for a misspelt or malformed method, which may have been meant as a static token.
    """
    try:
        return join_method(Field(obj)["spec"]) not in DELEGATED_METHODS
    except Malformed:
        return True
