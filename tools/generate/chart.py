"""The registration and the RBAC that the rules call for, and the chart rendered with its default values."""

import json
import subprocess
from collections.abc import Iterator, Sequence

import yaml

from tools.binaries import ROOT, binary
from webhook.cli.engines import build_engine
from webhook.cli.settings import RuleSettings
from webhook.controller.kinds import adapters
from webhook.core import registration
from webhook.core.engine import Engine
from webhook.core.model import Object, Resource
from webhook.core.resources import CRD, EVENT, crd_name
from webhook.core.rule import Pack

CHART = ROOT / "manifests" / "chart"
_HEADER = "# Written by `make generate`. Do not edit.\n"
_VALUES_NAMES = {"kcc": "configConnector", "tailscale": "tailscale", "eso": "externalSecrets", "teleport": "teleport"}
_READ = ("get", "list", "watch")


def derived() -> str:
    engine = build_engine(RuleSettings())
    names = {"mutating": registration.MUTATING_NAME, "validating": registration.VALIDATING_NAME}
    content = {
        "names": names,
        "injection": [
            _permission(registration.MUTATING, (*_READ, "patch"), [names["mutating"]]),
            _permission(registration.VALIDATING, (*_READ, "patch"), [names["validating"]]),
        ],
        "packs": {_VALUES_NAMES[pack.name]: _pack(engine, pack) for pack in engine.packs},
    }
    # Through JSON, so that no list is written as an alias of another.
    return _HEADER + yaml.safe_dump(json.loads(json.dumps(content)), sort_keys=False, width=1000)


def plain() -> str:
    command = [str(binary("helm")), "template", "gatehouse", str(CHART), "--namespace=gatehouse-system"]
    rendered = subprocess.run([*command, "--kube-version=1.34.0"], capture_output=True, text=True, check=True).stdout
    # Written anew, so that the result does not depend on Helm's version.
    documents = [document for document in yaml.safe_load_all(rendered) if document]
    return _HEADER + yaml.dump_all(documents, Dumper=_BlockDumper, sort_keys=False, width=1000)


def _pack(engine: Engine, pack: Pack) -> Object:
    return {
        "prefix": pack.name,
        "mutating": registration.webhooks(engine, pack, mutating=True),
        "validating": registration.webhooks(engine, pack, mutating=False),
        "rbac": list(_permissions(pack)),
        "audit": list(_audit_permissions(pack)),
    }


def _permissions(pack: Pack) -> Iterator[Object]:
    sources = dict.fromkeys(source for rule in pack.rules for source in rule.needs)
    for source in sources:
        yield _permission(source.resource, _READ, [source.only_name] if source.only_name else [])
    reconciled = [each for each in adapters().values() if any(each.resource in hook.resources for hook in pack.hooks)]
    for adapter in reconciled:
        if all(source.resource != adapter.resource for source in sources):
            yield _permission(adapter.resource, ("list", "watch"))
        if adapter.condition_type:
            yield _permission(adapter.resource._replace(plural=f"{adapter.resource.plural}/status"), ["update"])
    if reconciled:
        yield _permission(EVENT, ("create", "get", "patch"))
    # To learn at once when a kind that is not installed yet appears.
    watched = [*(source.resource for source in sources), *(adapter.resource for adapter in reconciled)]
    if awaited := set(map(crd_name, watched)) - {""}:
        yield _permission(CRD, ["list", "watch"], sorted(awaited))


def _audit_permissions(pack: Pack) -> Iterator[Object]:
    reconciled = [adapter.resource for adapter in adapters().values()]
    for hook in pack.hooks:
        if hook.whole_groups:
            groups = sorted({resource.group for resource in hook.resources})
            yield {"apiGroups": groups, "resources": ["*"], "verbs": ["list"]}
        else:
            yield from (_permission(resource, ["list"]) for resource in hook.resources if resource not in reconciled)


def _permission(resource: Resource, verbs: Sequence[str], names: Sequence[str] = ()) -> Object:
    permission = {"apiGroups": [resource.group], "resources": [resource.plural], "verbs": list(verbs)}
    return permission | ({"resourceNames": list(names)} if names else {})


class _BlockDumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_BlockDumper.add_representer(str, _BlockDumper.represent_text)
