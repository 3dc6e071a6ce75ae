"""A ClusterSecretStore's `spec.conditions` say which namespaces may use it, so a wrong one opens it or shuts it.

Each of `namespaceRegexes` is a Go regular expression, and each `namespaceSelector` is one that Kubernetes can evaluate.
With any other, ExternalSecrets fail when the operator reaches it.

These get a warning:

- conditions on a SecretStore, where the operator ignores them;
- a condition with nothing in it, which admits no namespace;
- a regular expression with no anchor: `prod` admits `not-prod` too.
"""

import re
from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import SECRET_STORE, STORES
from webhook.packs.external_secrets.rules.field_checks import malformed_pattern
from webhook.syntax import regexes
from webhook.syntax.text import quote

_ANCHOR = re.compile(r"(?<!\[)\^|\$|\\[Az]")
_ANYTHING = (".*", ".+")


def _check(change: Change, _: World) -> Iterator[Finding]:
    field = Field(change.new)["spec"]["conditions"]
    conditions = field.items()
    patterns = [each for condition in conditions for each in condition["namespaceRegexes"].items()]
    for pattern in patterns:
        yield from malformed_pattern(pattern)
    if change.kind == SECRET_STORE.kind:
        if conditions:
            message = "a SecretStore's conditions are ignored, and it serves its own namespace alone"
            yield Finding(field.path, None, message, "remove them, or make it a ClusterSecretStore", advisory=True)
        return
    for condition in conditions:
        yield from _condition(condition)
    for pattern in filter(_matches_within_names, patterns):
        message = f"{quote(pattern.value)} admits every namespace that has a match anywhere in its name"
        anchored = f"^({pattern.text()})$" if "|" in pattern.text() else f"^{pattern.text()}$"
        yield pattern.finding(message, f"write {quote(anchored)} to match whole names", advisory=True)


def _condition(condition: Field) -> Iterator[Finding]:
    selector = condition["namespaceSelector"]
    for requirement in selector.selector().requirements:
        if fault := requirement.fault():
            value = (requirement.key, requirement.operator, sorted(requirement.values))
            yield Finding(selector.path, value, *fault)
    if not (selector.present or condition["namespaces"].items() or condition["namespaceRegexes"].items()):
        remedy = "set namespaces, namespaceRegexes or namespaceSelector, or remove it"
        yield condition.finding("an empty condition admits no namespace", remedy, advisory=True)


def _matches_within_names(pattern: Field) -> bool:
    text = pattern.text()
    on_purpose = text.startswith(_ANYTHING) and text.endswith(_ANYTHING)
    return not (on_purpose or _ANCHOR.search(text) or regexes.syntax_error(text))


RULE = Rule(
    id="eso.store-conditions",
    summary="Refuses a store's conditions that cannot be evaluated, and warns of those that do not restrict as meant.",
    description=__doc__,
    resources=STORES,
    check=_check,
)
