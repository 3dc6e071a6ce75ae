"""Declares `gatehouse sync secrets`: its reconcilers and its access. Their code is in sync/, and is loaded late."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from webhook.controller.adapter import Adapter, Provisioning
from webhook.controller.marks import DEFAULT_CLASS
from webhook.engine.errors import InputError
from webhook.engine.model import DOMAIN, Key, Resource
from webhook.engine.resources import NAMESPACE, SECRET
from webhook.engine.settings import Settings
from webhook.packs.access import READ, Grant, Permission, for_provisioning
from webhook.packs.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_SECRET_STORE,
    EXTERNAL_SECRET,
    PUSH_SECRET,
    SECRET_STORE,
)
from webhook.packs.external_secrets.settings import SecretSyncSettings
from webhook.packs.pack import Sync

FINALIZER = f"{DOMAIN}/sync-secrets"
OPERATORS_PUSH_FINALIZER = "pushsecret.externalsecrets.io/finalizer"
CONFIG_MAP = Resource("", "v1", "ConfigMap", "configmaps")
_SERVICE_ACCOUNT = Resource("", "v1", "ServiceAccount", "serviceaccounts")
# A Role can give access to the Namespace that it is in, so under `--namespace` this reaches no other.
_NAMESPACE_IN_SCOPE = Resource("", "v1", NAMESPACE.kind, NAMESPACE.plural)


def _check(settings: Settings) -> None:
    if settings.given["controller_class"] == DEFAULT_CLASS:
        raise InputError('--controller-class cannot be "default", which is the class of the real operator')


def _later(module: str, name: str) -> Callable[..., Any]:
    """A function or class of the folder sync/, which is loaded when it is first called."""
    return lambda *arguments: getattr(import_module(f"{__package__}.sync.{module}"), name)(*arguments)


def _stores(name: str, resource: Resource) -> Adapter:
    provisioning = Provisioning(
        start=_later("secret_stores", "SecretStores"),
        finalizer=FINALIZER,
        inherited_finalizer="secretstore.externalsecrets.io/finalizer",
        upstream=lambda obj, _: Key.of(obj),
        needs_clean_up=_later("stores", "is_needed_for_a_deletion"),
        failure_reason="InvalidProviderConfig",
    )
    return Adapter(name=name, resource=resource, takes=_later("stores", "takes"), provisioning=provisioning)


SECRET_STORES = _stores("secret-store", SECRET_STORE)
CLUSTER_STORES = _stores("cluster-store", CLUSTER_SECRET_STORE)
EXTERNAL_SECRETS = Adapter(
    name="external-secret",
    resource=EXTERNAL_SECRET,
    takes=_later("stores", "takes"),
    provisioning=Provisioning(
        start=_later("external_secrets", "ExternalSecrets"),
        finalizer=FINALIZER,
        inherited_finalizer="externalsecrets.external-secrets.io/externalsecret-cleanup",
        upstream=_later("stores", "upstream"),
        needs_clean_up=lambda obj, _: obj.get("spec", {}).get("target", {}).get("deletionPolicy") == "Delete",
        failure_reason="UpdateFailed",
    ),
)
CLUSTER_EXTERNAL_SECRETS = Adapter(
    name="cluster-external-secret",
    resource=CLUSTER_EXTERNAL_SECRET,
    # It has no class, so it is for the user to say that no operator will fan it out too.
    takes=lambda *_: True,
    on_by_default=False,
    provisioning=Provisioning(
        start=_later("cluster_external_secrets", "ClusterExternalSecrets"),
        finalizer=FINALIZER,
        inherited_finalizer="externalsecrets.external-secrets.io/clusterexternalsecret-cleanup",
        failure_reason="UpdateFailed",
    ),
)
PUSH_SECRETS = Adapter(
    name="push-secret",
    resource=PUSH_SECRET,
    takes=_later("stores", "takes"),
    provisioning=Provisioning(
        start=_later("push_secrets", "PushSecrets"),
        finalizer=FINALIZER,
        inherited_finalizer=OPERATORS_PUSH_FINALIZER,
        upstream=_later("stores", "upstream"),
        needs_clean_up=lambda obj, _: obj.get("spec", {}).get("deletionPolicy") == "Delete",
        failure_reason="Errored",
        cleanup_failure_reason="Errored",
    ),
)
_ADAPTERS = (SECRET_STORES, CLUSTER_STORES, EXTERNAL_SECRETS, CLUSTER_EXTERNAL_SECRETS, PUSH_SECRETS)


def _as_an_owner(resource: Resource) -> Permission:
    """Some clusters ask this of whoever sets an owner reference that blocks deletion."""
    return Permission(resource, ["update"], subresource="finalizers")


_ACCESS = (
    *(grant for adapter in _ADAPTERS for grant in for_provisioning(adapter, when=adapter.switch)),
    Grant(
        [
            Permission(SECRET_STORE, READ),
            Permission(SECRET, READ),
            Permission(CONFIG_MAP, ["get"]),
            Permission(_SERVICE_ACCOUNT, ["create"], subresource="token"),
        ]
    ),
    Grant([Permission(CONFIG_MAP, READ)], "enable_configmaps_caching"),
    Grant([Permission(NAMESPACE, READ)], CLUSTER_STORES.switch),
    Grant([Permission(_NAMESPACE_IN_SCOPE, ["get"])], PUSH_SECRETS.switch),
    Grant([Permission(SECRET, ["create", "delete", "update"]), _as_an_owner(EXTERNAL_SECRET)], EXTERNAL_SECRETS.switch),
    Grant(
        [
            Permission(EXTERNAL_SECRET, [*READ, "create", "delete", "update"]),
            Permission(NAMESPACE, READ),
            Permission(_NAMESPACE_IN_SCOPE, ["patch"]),
            _as_an_owner(CLUSTER_EXTERNAL_SECRET),
        ],
        CLUSTER_EXTERNAL_SECRETS.switch,
    ),
)

SYNC = Sync(
    name="secrets",
    summary="Fill Secrets from stores, and push them to stores, in place of the External Secrets Operator.",
    settings=(SecretSyncSettings,),
    adapters=_ADAPTERS,
    required=("controller_class",),
    check=_check,
    optional_sources=_later("watches", "watched"),
    jobs=_later("namespace_finalizers", "jobs"),
    access=_ACCESS,
)
