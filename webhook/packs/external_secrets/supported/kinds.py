"""The specs of the kinds that use a store, with the defaults of upstream's CRDs."""

from typing import Any, Literal

from msgspec import field

from webhook.packs.external_secrets.supported.spec import Spec

Conversion = Literal["Default", "Unicode"]
Decoding = Literal["Auto", "Base64", "Base64URL", "None"]


class MatchExpression(Spec, frozen=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: tuple[str, ...] = ()


class LabelSelector(Spec, frozen=True):
    match_labels: dict[str, str] = field(default_factory=dict)
    match_expressions: tuple[MatchExpression, ...] = ()


class StoreRef(Spec, frozen=True):
    name: str = ""
    kind: Literal["SecretStore", "ClusterSecretStore"] = "SecretStore"


class SourceRef(Spec, frozen=True):
    store_ref: StoreRef | None = None


class Reading(Spec, frozen=True, kw_only=True):
    conversion_strategy: Conversion = "Default"
    decoding_strategy: Decoding = "None"
    null_byte_policy: Literal["Ignore", "Fail"] = "Ignore"


class RemoteRef(Reading, frozen=True):
    key: str
    property: str = ""
    version: str = ""
    metadata_policy: Literal["None", "Fetch"] = "None"


class FindName(Spec, frozen=True):
    regexp: str = ""


class Find(Reading, frozen=True):
    name: FindName | None = None
    path: str = ""
    tags: dict[str, str] | None = None


class Regexp(Spec, frozen=True):
    source: str
    target: str


class Transform(Spec, frozen=True):
    template: str


class Merge(Spec, frozen=True):
    into: str = ""
    priority: tuple[str, ...] = ()
    priority_policy: Literal["Strict", "IgnoreNotFound"] = "Strict"
    conflict_policy: Literal["Error", "Ignore"] = "Error"
    strategy: Literal["Extract", "JSON"] = "Extract"


class KeyRewrite(Spec, frozen=True):
    merge: Merge | None = None
    regexp: Regexp | None = None
    transform: Transform | None = None


class DataItem(Spec, frozen=True):
    secret_key: str
    remote_ref: RemoteRef
    source_ref: SourceRef = SourceRef()


class DataFromItem(Spec, frozen=True):
    extract: RemoteRef | None = None
    find: Find | None = None
    rewrite: tuple[KeyRewrite, ...] = ()
    source_ref: SourceRef = SourceRef()


class TemplateItem(Spec, frozen=True):
    key: str
    template_as: Literal["Values", "KeysAndValues"] = "Values"


class TemplateRef(Spec, frozen=True):
    name: str
    items: tuple[TemplateItem, ...]


class TemplateFrom(Spec, frozen=True):
    config_map: TemplateRef | None = None
    secret: TemplateRef | None = None
    literal: str | None = None
    target: str = "Data"
    values_decoding_strategy: Decoding = "None"


class MetadataSpec(Spec, frozen=True):
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)


class TemplateMetadata(MetadataSpec, frozen=True):
    finalizers: tuple[str, ...] = ()


class TemplateSpec(Spec, frozen=True):
    type: str = ""
    engine_version: Literal["v2"] = "v2"
    merge_policy: Literal["Replace", "Merge"] = "Replace"
    metadata: TemplateMetadata = TemplateMetadata()
    data: dict[str, str] = field(default_factory=dict)
    template_from: tuple[TemplateFrom, ...] = ()


class TargetSpec(Spec, frozen=True):
    name: str = ""
    creation_policy: Literal["Owner", "Orphan", "Merge", "CreateOrMerge", "None"] = "Owner"
    deletion_policy: Literal["Retain", "Delete", "Merge"] = "Retain"
    immutable: bool = False
    template: TemplateSpec | None = None


class ExternalSecretSpec(Spec, frozen=True):
    secret_store_ref: StoreRef = StoreRef()
    target: TargetSpec = TargetSpec()
    refresh_policy: Literal["Periodic", "OnChange", "CreatedOnce"] = "Periodic"
    refresh_interval: str = "1h"
    data: tuple[DataItem, ...] = ()
    data_from: tuple[DataFromItem, ...] = ()


class ClusterExternalSecretSpec(Spec, frozen=True):
    # Handed on as it is: the children may be another controller's.
    external_secret_spec: dict[str, Any]
    external_secret_name: str = ""
    external_secret_metadata: MetadataSpec = MetadataSpec()
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    namespace_selectors: tuple[LabelSelector, ...] = ()
    refresh_time: str = "1h"


class PushRef(Spec, frozen=True, omit_defaults=True):
    remote_key: str
    property: str = ""


class PushMatch(Spec, frozen=True, omit_defaults=True):
    remote_ref: PushRef
    secret_key: str = ""


class PushItem(Spec, frozen=True):
    match: PushMatch
    conversion_strategy: Literal["None"] = "None"


class PushStoreRef(StoreRef, frozen=True):
    label_selector: LabelSelector | None = None


class PushSource(Spec, frozen=True):
    name: str


class PushSelector(Spec, frozen=True):
    secret: PushSource


class PushSecretSpec(Spec, frozen=True):
    secret_store_refs: tuple[PushStoreRef, ...]
    selector: PushSelector
    data: tuple[PushItem, ...] = ()
    template: TemplateSpec | None = None
    refresh_interval: str = "1h"
    update_policy: Literal["Replace", "IfNotExists"] = "Replace"
    deletion_policy: Literal["None", "Delete"] = "None"
