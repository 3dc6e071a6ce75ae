"""A template also fails on what lies in another object. The operator finds that out only when it syncs.

- A template that `templateFrom` takes from a ConfigMap gets the checks of `eso.template-syntax` and
  `eso.template-keys`, as warnings. It is often an application's own file, whose `{{ }}` was not meant for the operator.
- A PushSecret's templates read the keys of the Secret that it pushes, so each `.name` must be one of them.

This applies among files, where the ConfigMap is seen, and where all that makes the Secret has known keys. `dataFrom`
leaves them unknown. Gatehouse reads neither kind in a cluster.
"""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from webhook.engine.fields import Field
from webhook.engine.links import ref_to
from webhook.engine.model import Change, Finding, Key, Object
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.resources import CONFIG_MAP, SECRET
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import Source, World
from webhook.packs.external_secrets.resources import CLUSTER_EXTERNAL_SECRET, EXTERNAL_SECRETS, PUSH_SECRET
from webhook.packs.external_secrets.rules import template_keys, template_syntax
from webhook.packs.external_secrets.rules.functions import FUNCTIONS
from webhook.packs.external_secrets.rules.target_claims import CLUSTER_CLAIMS
from webhook.packs.external_secrets.specs import (
    has_former_engine,
    pushes,
    secret_keys,
    secret_spec,
    secret_templates,
    template_of,
    writes_nothing,
)
from webhook.syntax.go_templates.errors import line_and_column
from webhook.syntax.text import quote

_MAX_FAULTS = 5
_ESCAPE = "if it is meant for the application, write it as {{ `{{ ... }}` }}"


class _Held(NamedTuple):
    key: Key
    data: Object


_CONFIG_MAPS = Source(
    resource=CONFIG_MAP,
    keep=lambda obj: _Held(Key.of(obj), Field(obj)["data"].mapping()),
    index=lambda held: [held.key.name],
    only_in_files=True,
)


def _check(functions: Collection[str], change: Change, world: World) -> Iterator[Finding]:
    template = template_of(change)
    if not (template["templateFrom"].present or (template.present and pushes(change))):
        return
    if has_former_engine(change) or writes_nothing(change):
        return
    spec = secret_spec(change)
    pushed = spec["selector"]["secret"]["name"].text()
    keys = _keys_of(pushed, change, world) if pushes(change) else secret_keys(spec)
    candidates = template_keys.candidates_among(keys)

    def lacking(name: str) -> tuple[str, str]:
        if not pushes(change) or "." in name:
            return template_keys.explanation(name, keys, candidates)
        secret = f"Secret {quote(pushed)}{world.place_of(ref_to(SECRET, change.namespace, pushed))}"
        other = template_keys.other_read(name, candidates)
        return f"the template reads the key {quote(name)}, which {secret} lacks", f"add it there, or {other}"

    for own in secret_templates(change) if pushes(change) and keys else ():
        # A name with a dot fails whatever the keys are, which `eso.template-keys` reports.
        for name in (each for each in template_keys.reads(change, own) if "." not in each and each not in (keys or ())):
            yield Finding(own.path, (name, pushed), *lacking(name), grounds=(spec["selector"].path,))

    for named, held, key, text in _from_config_maps(template, change, world):
        faults: dict[tuple[str, str], tuple[str, str]] = {}
        for fault, _ in islice(template_syntax.faults(change, text, functions), _MAX_FAULTS):
            message = f"{fault.reason} (line {line_and_column(text.text(), fault.position)[0]} of the template)"
            faults[fault.reason, fault.word] = message, f"{fault.remedy}; {_ESCAPE}"
        unread = (each for each in template_keys.reads(change, text) if template_keys.is_unreadable(each, keys))
        faults |= {("", each): lacking(each) for each in islice(unread, _MAX_FAULTS)}
        for identity, (message, remedy) in faults.items():
            place = world.place_of(ref_to(CONFIG_MAP, *held.key))
            grounds = (spec["data"].path, spec["dataFrom"].path)
            message = f"in {quote(key)} of ConfigMap {quote(named.value)}{place}, {message}"
            yield Finding(named.path, (named.value, key, *identity), message, remedy, grounds=grounds)


def _keys_of(secret: str, change: Change, world: World) -> set[str] | None:
    """None where they are unknown, as when all that is seen only adds keys to a Secret that something else makes."""
    made = [each.made for each in world.makers_of(ref_to(SECRET, change.namespace, secret))] if change.namespace else []
    known = [each for each in made if each and each.keys is not None]
    is_certain = any(each.target.namespace and not each.only_adds for each in known)
    return {key for each in known for key in each.keys or ()} if is_certain and len(known) == len(made) else None


def _from_config_maps(template: Field, change: Change, world: World) -> Iterator[tuple[Field, _Held, str, Field]]:
    """For each template: the field that names its ConfigMap, that ConfigMap, its key there, and its text."""
    for reference in (each["configMap"] for each in template["templateFrom"].items()):
        if held := _config_map(reference["name"].text(), change, world):
            for key in (item["key"].text() for item in reference["items"].items()):
                if isinstance(text := held.data.get(key), str) and "{{" in text:
                    yield reference["name"], held, key, Field(text)


def _config_map(name: str, change: Change, world: World) -> _Held | None:
    """A ClusterExternalSecret reads one in each namespace that it selects. The first stands for all."""
    if change.kind == CLUSTER_EXTERNAL_SECRET.kind:
        claim, namesakes = CLUSTER_CLAIMS.keep(change.new), world.find(_CONFIG_MAPS, name)
        return next((each for each in namesakes if claim.reaches(each.key.namespace, world)), None)
    # One that states no namespace is applied to the same one as the other files.
    return world.get(_CONFIG_MAPS, name, change.namespace) or world.get(_CONFIG_MAPS, name)


def rule(further_functions: Collection[str]) -> Rule:
    return Rule(
        id="eso.template-inputs",
        summary="Warns of a faulty template in a ConfigMap, and of a PushSecret's that reads a key its Secret lacks.",
        description=__doc__,
        resources=(*EXTERNAL_SECRETS, PUSH_SECRET),
        mode=Mode.WARN,
        needs=(_CONFIG_MAPS, NAMESPACES),
        check=partial(_check, FUNCTIONS.union(further_functions)),
    )
