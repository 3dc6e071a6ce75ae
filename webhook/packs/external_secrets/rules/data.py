"""An ExternalSecret that does not say clearly what to fetch never syncs.

The operator checks most of this for an ExternalSecret, but not inside a ClusterExternalSecret, which is stored and
then fails in every namespace. In `spec`, or in `spec.externalSecretSpec`:

- `data` or `dataFrom` has an item;
- no two items of `data` have the same `secretKey`, under the default `target.deletionPolicy` of `Retain`;
- each item of `dataFrom` has `extract`, `find` or `sourceRef`, or in `v1alpha1` a `key`;
- it has at most one of `extract`, `find` and `sourceRef.generatorRef`;
- its `sourceRef`, if it has one, has `storeRef` or `generatorRef`;
- its `find.name.regexp` is a Go regular expression.

Items with no store to read from get a warning.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import EXTERNAL_SECRETS
from webhook.packs.external_secrets.rules.field_checks import malformed_pattern
from webhook.packs.external_secrets.specs import deletion_policy, secret_spec, store_references
from webhook.syntax.text import quote


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = secret_spec(change)
    data, data_from = spec["data"].items(), spec["dataFrom"].items()
    if not data and not data_from:
        yield Finding(spec.path, None, "there is nothing to fetch", "add an item to data or dataFrom")
    if deletion_policy(spec) == "Retain":
        yield from _repeated_keys(data)
    for item in data_from:
        if not (change.version == "v1alpha1" and item["key"].present):
            yield from _sources(item)
        yield from malformed_pattern(item["find"]["name"]["regexp"])
    nameless = {reference.path: reference for reference in store_references(spec) if not reference["name"].text()}
    for reference in nameless.values():
        yield reference.finding("no store is named to read from", "set its name", advisory=True)


def _repeated_keys(data: list[Field]) -> Iterator[Finding]:
    first_use: dict[str, int] = {}
    for index, item in enumerate(data):
        key = item["secretKey"]
        if key.text() and (first := first_use.setdefault(key.text(), index)) != index:
            yield key.finding(f"{quote(key.value)} is already the key of data[{first}]", "rename or remove one of them")


def _sources(item: Field) -> Iterator[Finding]:
    reference = item["sourceRef"]
    candidates = {"extract": item["extract"], "find": item["find"], "generatorRef": reference["generatorRef"]}
    sources = [name for name, source in candidates.items() if source.present]
    if not isinstance(item["extract"].value, dict | None):
        yield item["extract"].wrong_type("a map")
    if len(sources) > 1:
        yield item.finding(f"{' and '.join(sources)} exclude each other", "give each an item of its own")
    if not sources and not reference.present:
        yield item.finding("the item names nothing to fetch", "set extract, find or sourceRef")
    if reference.present and not (reference["storeRef"].present or reference["generatorRef"].present):
        yield reference.finding("it refers to nothing", "set storeRef or generatorRef, or remove it")


RULE = Rule(
    id="eso.data",
    summary="Refuses an ExternalSecret with nothing to fetch, a repeated key, an ambiguous source or a bad pattern.",
    description=__doc__,
    resources=EXTERNAL_SECRETS,
    check=_check,
)
