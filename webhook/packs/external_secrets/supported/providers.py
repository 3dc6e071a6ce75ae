"""The spec of a store, and the settings of each provider."""

from typing import Literal

from msgspec import field

from webhook.packs.external_secrets.supported.kinds import LabelSelector
from webhook.packs.external_secrets.supported.spec import Spec


class ObjectRef(Spec, frozen=True):
    name: str = ""
    namespace: str = ""


class SecretRef(ObjectRef, frozen=True):
    key: str = ""


class AccountRef(ObjectRef, frozen=True):
    audiences: tuple[str, ...] = ()


class CaProvider(SecretRef, frozen=True):
    type: Literal["Secret", "ConfigMap"] = "Secret"


class Authority(Spec, frozen=True, kw_only=True):
    ca_bundle: bytes = b""
    ca_provider: CaProvider | None = None


class _AppRole(Spec, frozen=True):
    secret_ref: SecretRef
    path: str = "approle"
    role_id: str = ""
    role_ref: SecretRef = SecretRef()


class _KubernetesLogin(Spec, frozen=True):
    role: str
    mount_path: str = "kubernetes"
    service_account_ref: AccountRef | None = None
    secret_ref: SecretRef | None = None


class VaultAuth(Spec, frozen=True):
    token_secret_ref: SecretRef | None = None
    app_role: _AppRole | None = None
    kubernetes: _KubernetesLogin | None = None
    namespace: str | None = None


class _ClientTls(Spec, frozen=True):
    cert_secret_ref: SecretRef | None = None
    key_secret_ref: SecretRef | None = None


class _CheckAndSet(Spec, frozen=True):
    # Has no effect, since every write to version 2 is a check-and-set.
    required: bool = False


class VaultSettings(Authority, frozen=True):
    server: str
    path: str = ""
    version: Literal["v1", "v2"] = "v2"
    namespace: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    # Left out behind a Vault agent.
    auth: VaultAuth | None = None
    tls: _ClientTls = _ClientTls()
    check_and_set: _CheckAndSet = _CheckAndSet()
    read_your_writes: Literal[False] = False
    forward_inconsistent: Literal[False] = False


class _Server(Authority, frozen=True):
    url: str = "kubernetes.default"


class _Certificate(Spec, frozen=True):
    client_cert: SecretRef
    client_key: SecretRef


class _Token(Spec, frozen=True):
    bearer_token: SecretRef


class _KubernetesAuth(Spec, frozen=True):
    cert: _Certificate | None = None
    token: _Token | None = None
    service_account: AccountRef | None = None


class KubernetesSettings(Spec, frozen=True):
    server: _Server | None = None
    auth: _KubernetesAuth = _KubernetesAuth()
    auth_ref: SecretRef | None = None
    remote_namespace: str = "default"


class _FakeItem(Spec, frozen=True):
    key: str
    value: str
    version: str = ""


class FakeSettings(Spec, frozen=True):
    data: tuple[_FakeItem, ...] = ()
    # 0 passes the probe, 1 leaves it undecided, and 2 fails it.
    validation_result: int = 0


class _Provider(Spec, frozen=True):
    vault: VaultSettings | None = None
    kubernetes: KubernetesSettings | None = None
    fake: FakeSettings | None = None


class _Condition(Spec, frozen=True):
    namespaces: tuple[str, ...] = ()
    namespace_regexes: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None


class RetrySettings(Spec, frozen=True):
    max_retries: int = 0
    retry_interval: str = ""


class StoreSpec(Spec, frozen=True):
    provider: _Provider
    controller: str = ""
    conditions: tuple[_Condition, ...] = ()
    refresh_interval: str | int = 0
    # As in the operator, of these providers only Vault heeds it.
    retry_settings: RetrySettings | None = None
