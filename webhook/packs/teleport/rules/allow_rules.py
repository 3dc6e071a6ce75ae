"""Teleport refuses a token whose allow rules are missing, or so loose that a stranger could meet them.

The rules are in `spec.allow` for `ec2` and `iam`, and in `spec.<method>.allow` for the others. There is at least one.
With no `spec.join_method`, the method is `ec2` if `spec.allow` has rules, and otherwise `token`, which takes none.

| method | each rule needs |
| --- | --- |
| `azure` | `subscription` or `tenant` |
| `bitbucket` | `workspace_uuid` or `repository_uuid` |
| `circleci` | `project_id` or `context_id` |
| `ec2` | `aws_account` or `aws_role`, and no `aws_arn` or `aws_organization_id` |
| `gcp` | `project_ids` |
| `github` | `repository`, `repository_owner`, `sub`, `enterprise` or `enterprise_id` |
| `gitlab` | `project_path`, `namespace_path`, `sub` or `ci_config_ref_uri` |
| `iam` | `aws_account`, `aws_arn` or `aws_organization_id`, and no `aws_role` or `aws_regions` |
| `kubernetes` | `service_account`, as `namespace:name`, or `service_account_name` and `service_account_namespace` |
| `oracle` | `tenancy` |
| `spacelift` | `space_id` or `caller_id` |
| `terraform_cloud` | `organization_id` or `organization_name`, and the id or name of a project or a workspace |
| `tpm` | `ek_public_hash` or `ek_certificate_serial` |

A rule that lacks these but has a field that Gatehouse does not know only gets a warning, since a newer Teleport may
accept that field in their place.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.teleport.resources import PROVISION_TOKEN
from webhook.packs.teleport.vocabulary import RULE_FIELDS, STATIC, is_set, join_method
from webhook.syntax.text import either, quote


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = Field(change.new)["spec"]
    method = join_method(spec)
    if method == STATIC and spec["allow"].items():
        remedy = "remove them, or set join_method to ec2 or iam"
        yield spec["allow"].finding("a static token takes no allow rules", remedy)
    if method not in RULE_FIELDS:
        return
    fields = RULE_FIELDS[method]
    allow = fields.allow(spec, method)
    if not allow.items():
        needed = ", and ".join(either(list(group)) for group in fields.needed)
        yield Finding(allow.path, method, f"join method {method} needs an allow rule", f"add one with {needed}")
    for rule in allow.items():
        yield from _rule(rule, method)
        if method == "kubernetes":
            yield from _service_account(rule["service_account"])


def _rule(rule: Field, method: str) -> Iterator[Finding]:
    fields = RULE_FIELDS[method]
    has_stand_in = bool(fields.instead) and all(is_set(rule, name) for name in fields.instead)
    for group in fields.needed:
        if not has_stand_in and not any(is_set(rule, name) for name in group):
            may_be_newer = bool(rule.mapping().keys() - fields.known)
            message = f"the {method} rule has no {either(list(group))}, so it does not say who may join"
            remedy = "set it" if len(group) == 1 else "set one of them"
            if fields.instead:
                remedy += f", or {' and '.join(fields.instead)}"
            yield Finding(rule.path, (method, group, rule.value), message, remedy, advisory=may_be_newer)
    for name in fields.refused:
        if is_set(rule, name):
            other = "iam" if method == "ec2" else "ec2"
            yield rule[name].finding(f"join method {method} takes no {name}", f"remove it, or use join method {other}")


def _service_account(account: Field) -> Iterator[Finding]:
    if account.text() and account.text().count(":") != 1:
        yield account.finding(f"{quote(account.value)} is not a service account", 'write it as "NAMESPACE:NAME"')


RULE = Rule(
    id="teleport.allow-rules",
    summary="Refuses allow rules that are missing, too loose, or wrong for the join method.",
    description=__doc__,
    resources=(PROVISION_TOKEN,),
    check=_check,
)
