"""The API server refuses a Secret with a malformed key, and a template that reads nothing drops all that was fetched.

In `target.template`:

- each key of `data` is at most 253 letters, digits, `-`, `_` and `.`, is not `.`, and does not start with `..`. So is
  each `data[].secretKey` that reaches the Secret. A key is never run as a template;
- the keys of `metadata.labels` and `metadata.annotations` are valid, and so is each label's value that is no template;
- with the type `kubernetes.io/dockerconfigjson` or `kubernetes.io/dockercfg`, the key of that name is a JSON object
  unless it is a template.

When no template reads anything that is fetched there is a warning, unless `mergePolicy` is `Merge` or there is a
`templateFrom`. The usual cause is that Helm has rendered the template first. A text such as `[[ .key ]]` counts as a
template, since the operator may run with other delimiters.
"""

import json
import re
from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRETS
from webhook.packs.external_secrets.rules.functions import FUNCTIONS
from webhook.packs.external_secrets.rules.outlines import outline
from webhook.packs.external_secrets.specs import (
    keeps_fetched,
    secret_spec,
    secret_templates,
    target_kind,
    writes_nothing,
)
from webhook.syntax.go_templates.outline import Outline
from webhook.syntax.labels import annotation_key_fault, label_key_fault, name_fault
from webhook.syntax.names import is_data_key
from webhook.syntax.placeholders import is_encrypted
from webhook.syntax.text import quote

_JSON_KEYS = {"kubernetes.io/dockerconfigjson": ".dockerconfigjson", "kubernetes.io/dockercfg": ".dockercfg"}
_KEY_SYNTAX = 'use up to 253 letters, digits, "-", "_" and ".", and do not start with ".."'
# Braces in a string that an action prints: the file is a chart's source, and Helm has yet to take the escape off.
_ESCAPED_FOR_HELM = re.compile(r'\{\{-?\s*+(?:printf?\s++)?(?:`[^`{]*+|"[^"{]*+)\{\{')
# An action such as `[[ .key ]]` or `<< .key >>`, for an operator that runs with other delimiters.
_OTHER_ACTION = re.compile(r"(?!\{\{)[\[<({%$]{2}[^.]{0,100}+(?<!\w)\.")
_ESCAPE = "if Helm renders this file, write each template as {{ `{{ .key }}` }}"


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = secret_spec(change)
    if (kind := target_kind(spec)) not in ("Secret", "ConfigMap") or writes_nothing(change):
        return
    if not (template := spec["target"]["template"]).present:
        yield from _fetched_keys(spec, kind)
        return
    data = template["data"]
    for key in data.mapping():
        if not is_data_key(key):
            remedy = "make the key in a templateFrom literal, since these keys are not run" if "{{" in key else ""
            yield Finding(data[key].path, key, f"no {kind} can have the key {quote(key)}", remedy or _KEY_SYNTAX)
    if keeps_fetched(template):
        yield from _fetched_keys(spec, kind)
    elif not template["templateFrom"].items() and _reads_nothing(change, data):
        message = f"no template reads anything that is fetched, so the {kind} gets none of it"
        remedy = f"read a key or set mergePolicy to Merge, and {_ESCAPE}"
        yield Finding(data.path, None, message, remedy, advisory=True, grounds=(template.path,))
    if not spec["target"]["manifest"].present:
        yield from _metadata(template["metadata"])
        if (key := _JSON_KEYS.get(template["type"].text(), "")) and _is_constant_but_no_json(data[key]):
            message = f"a Secret of type {quote(template['type'].value)} needs a JSON object here, and this is none"
            yield Finding(data[key].path, key, message, f"correct it, and {_ESCAPE}", grounds=(template["type"].path,))


def _fetched_keys(spec: Field, kind: str) -> Iterator[Finding]:
    for item in spec["data"].items():
        key = item["secretKey"]
        # The CRD takes no "$", so a key with one is a placeholder in a file.
        if not is_data_key(text := key.text()) and text and "$" not in text:
            message = f"no {kind} can have the key {quote(key.value)}"
            yield Finding(key.path, key.value, message, _KEY_SYNTAX, grounds=(spec["target"].path,), gives_way=True)


def _reads_nothing(change: Change, data: Field) -> bool:
    for template in secret_templates(change):
        found = outline(change, template)
        # An unknown function may be a key that lacks its dot, and another rule reports it.
        if not isinstance(found, Outline) or found.uses_data or not FUNCTIONS.issuperset(found.functions):
            return False
    texts = [value.text() for _, value in data.entries()]
    return not any(_is_opaque(text) or _ESCAPED_FOR_HELM.search(text) for text in texts)


def _is_opaque(text: str) -> bool:
    """Whether it may be a template although it has no `{{`."""
    return is_encrypted(text) or bool(_OTHER_ACTION.search(text))


def _is_constant(value: Field) -> bool:
    return value.present and "{{" not in value.text() and not _is_opaque(value.text())


def _metadata(metadata: Field) -> Iterator[Finding]:
    for place, key_fault in (("labels", label_key_fault), ("annotations", annotation_key_fault)):
        for key, entry in metadata[place].entries():
            if fault := key_fault(key):
                yield Finding(entry.path, key, f"the key {quote(key)} {fault[0]}", fault[1])
    for _, label in metadata["labels"].entries():
        if label.text() and _is_constant(label) and (fault := name_fault(label.text())):
            yield Finding(label.path, fault[0], f"the label's value {fault[0]}", fault[1])


def _is_constant_but_no_json(value: Field) -> bool:
    if not _is_constant(value):
        return False
    try:
        # The API server decodes it into a map, which also takes null.
        return not isinstance(json.loads(value.text()), dict | None)
    except ValueError:
        return True
    except RecursionError:
        return False


RULE = Rule(
    id="eso.template-output",
    summary="Refuses keys and constants that no Secret can have, and warns when templates use nothing that is fetched.",
    description=__doc__,
    resources=EXTERNAL_SECRETS,
    check=_check,
)
