from tests.support.judge import Judge, manifest
from webhook.engine.settings import Settings
from webhook.packs.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_SECRET_STORE,
    EXTERNAL_SECRET,
    SECRET_STORE,
)
from webhook.packs.external_secrets.rules import rule_set

judge = Judge(rule_set(Settings()))

GENERATOR = {"generatorRef": {"kind": "Password", "name": "strong"}}


def item(key="password", **fields):
    return {"secretKey": key, "remoteRef": {"key": "app"}} | fields


def external_secret(name="app", *, status=None, metadata=None, **spec):
    spec = {"secretStoreRef": {"name": "vault"}, "data": [item()]} | spec
    return manifest(EXTERNAL_SECRET, name, spec, status=status, **metadata or {})


def cluster_external_secret(**spec):
    return manifest(CLUSTER_EXTERNAL_SECRET, "app", {"externalSecretSpec": external_secret(**spec)["spec"]})


def store(name="vault", *, ready="True", **metadata):
    return manifest(SECRET_STORE, name, {}, status=readiness(ready), **metadata)


def cluster_store(*conditions, name="vault", ready="True"):
    return manifest(CLUSTER_SECRET_STORE, name, {"conditions": list(conditions)}, status=readiness(ready))


def namespace(**labels):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "otter", "labels": labels}}


def readiness(status):
    return {"conditions": [{"type": "Ready", "status": status}] if status else []}
