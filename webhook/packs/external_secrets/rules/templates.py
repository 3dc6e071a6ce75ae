"""Where an object holds Go templates."""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change
from webhook.packs.external_secrets.rules.specs import creation_policy, pushes, rewrites, secret_spec


def secret_templates(change: Change) -> Iterator[Field]:
    """The templates that are given the secret's keys, in the order in which the operator runs them."""
    spec = secret_spec(change)
    template = (spec if pushes(change) else spec["target"])["template"]
    maps = [template["data"]]
    # On a target that is given as a manifest, labels and annotations are copied as they are.
    if not spec["target"]["manifest"].present:
        maps += [template["metadata"]["labels"], template["metadata"]["annotations"]]
    literals = (item["literal"] for item in template["templateFrom"].items())
    return filter(_has_action, (*literals, *(text for each in maps for _, text in each.entries())))


def key_templates(change: Change) -> Iterator[Field]:
    """The templates that rename a key, which they are given as `.value`."""
    return filter(_has_action, (step["transform"]["template"] for step in rewrites(change)))


def writes_nothing(change: Change) -> bool:
    """The operator then never runs the `secret_templates`."""
    return creation_policy(secret_spec(change)) == "None"


def has_former_engine(change: Change) -> bool:
    """Engine v1, which older operators had, knew other functions and let a missing key pass."""
    default = "v1" if change.version == "v1alpha1" and not pushes(change) else "v2"
    return (secret_spec(change)["target"]["template"]["engineVersion"].text() or default) == "v1"


def _has_action(template: Field) -> bool:
    return "{{" in template.text()
