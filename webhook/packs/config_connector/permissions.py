"""Puts into words who has which role on what, for each kind that grants access."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Change, Path
from webhook.packs.config_connector.rules import grants, placement
from webhook.packs.pack import Access, CloudName, RoleGrant

_PUBLIC = (*grants.EVERYONE, "principalSet://goog/public:all")
_MEMBER_KINDS = {
    "bigQueryConnectionConnectionRef": "BigQueryConnectionConnection",
    "logSinkRef": "LoggingLogSink",
    "serviceAccountRef": "IAMServiceAccount",
    "serviceIdentityRef": "ServiceIdentity",
    "sqlInstanceRef": "SQLInstance",
}
# BigQuery's fields for a member, and what IAM writes before such a member.
_DATASET_MEMBERS = {
    "userByEmail": "user:",
    "groupByEmail": "group:",
    "domain": "domain:",
    "specialGroup": "",
    "iamMember": "",
}
_ACCOUNT = "{id}@{project}.iam.gserviceaccount.com"
# How a grant names an object of these kinds by its id, in the words of this module.
BY_ID = {
    "IAMServiceAccount": CloudName(
        "serviceAccount:" + _ACCOUNT, "IAMServiceAccount projects/{project}/serviceAccounts/" + _ACCOUNT
    ),
    "Project": CloudName(as_resource="project {id}"),
    "PubSubSubscription": CloudName(as_resource="PubSubSubscription projects/{project}/subscriptions/{id}"),
    "PubSubTopic": CloudName(as_resource="PubSubTopic projects/{project}/topics/{id}"),
    "SecretManagerSecret": CloudName(as_resource="SecretManagerSecret projects/{project}/secrets/{id}"),
    "StorageBucket": CloudName(as_resource="StorageBucket {id}"),
}


class _Party(NamedTuple):
    text: str
    # The kind, namespace and name of the object, if it is named by one.
    target: tuple[str, ...] = ()


def named_by_id(kind: str, id_: str, project: str) -> CloudName | None:
    if (forms := BY_ID.get(kind)) and (project or "{project}" not in forms.as_resource):
        return CloudName(*(each.format(id=id_, project=project) for each in forms))
    return None


def _permission(member: _Party, role: str, resource: _Party, condition: str = "") -> RoleGrant:
    is_public, is_owner = member.text in _PUBLIC, role.lower().endswith("owner")
    return RoleGrant(member.text, role, resource.text, condition, is_public, is_owner, member.target, resource.target)


def _referenced(kind: str, reference: Field, change: Change) -> _Party:
    if external := reference["external"].text():
        if kind in grants.HIERARCHY:
            return _Party(f"{kind.lower()} {placement.bare_id(kind.lower(), external)}")
        return _Party(f"{kind} {external}")
    namespace, name = reference["namespace"].text() or change.namespace, reference["name"].text()
    if kind == "Project" and not name:
        return _Party(f"the project of namespace {change.namespace}", ("Namespace", "", change.namespace))
    return _Party(f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}", (kind, namespace, name))


def _of_iam(change: Change, spec: Field) -> Iterator[RoleGrant]:
    resource = _referenced(spec["resourceRef"]["kind"].text(), spec["resourceRef"], change)
    for binding in grants.bindings(change):
        role, condition = binding["role"].text(), binding["condition"]["expression"].text()
        for member in grants.grantees(change, binding):
            yield from (_permission(each, role, resource, condition) for each in _iam_members(member, change))


def _iam_members(member: Field, change: Change) -> list[_Party]:
    if not isinstance(member.value, dict):
        return [_Party(member.text())]
    if member["member"].text():
        return [_Party(member["member"].text())]
    return [_referenced(_MEMBER_KINDS.get(key, key), each, change) for key, each in member["memberFrom"].entries()]


def _of_dataset(change: Change, spec: Field) -> Iterator[RoleGrant]:
    dataset = spec["resourceID"].text() or change.name
    # A dataset that stops stating its access keeps what it had.
    entries = spec["access"] if spec["access"].present else Field(change.old)["spec"]["access"]
    for entry in entries.items():
        yield from _of_dataset_entry(entry, dataset, change)


def _of_dataset_access(change: Change, spec: Field) -> Iterator[RoleGrant]:
    return _of_dataset_entry(spec, spec["datasetId"].text(), change)


def _of_dataset_entry(entry: Field, dataset: str, change: Change) -> Iterator[RoleGrant]:
    project = placement.referenced("project", change.new)
    is_placed = bool(project.id) and not project.by_name
    resource = _Party(f"BigQueryDataset {project.id}:{dataset}")
    if not is_placed:
        resource = _Party(f"BigQueryDataset {dataset}", ("BigQueryDataset", change.namespace, dataset))
    for key, prefix in _DATASET_MEMBERS.items():
        if name := entry[key].text():
            yield _permission(_Party(prefix + name), entry["role"].text(), resource)
    # What is authorized to read the dataset has no role.
    authorized = {"view": entry["view"], "routine": entry["routine"], "dataset": entry["dataset"]["dataset"]}
    for type_, ids in authorized.items():
        parts = (ids[key].text() for key in ("projectId", "datasetId", "tableId", "routineId"))
        if name := ".".join(filter(None, parts)):
            yield _permission(_Party(f"{type_} {name}"), "READER", resource)


def _of_access_control(change: Change, spec: Field) -> Iterator[RoleGrant]:
    bucket = _referenced("StorageBucket", spec["bucketRef"], change)
    if change.kind == "StorageDefaultObjectAccessControl":
        bucket = bucket._replace(text=f"new objects in {bucket.text}")
    yield _permission(_Party(spec["entity"].text()), spec["role"].text(), bucket)


def _of_membership(change: Change, spec: Field) -> Iterator[RoleGrant]:
    member = _Party(spec["preferredMemberKey"]["id"].text() or spec["memberKey"]["id"].text())
    group = _referenced("CloudIdentityGroup", spec["groupRef"], change)
    for role in spec["roles"].items():
        end = role["expiryDetail"]["expireTime"].text()
        yield _permission(member, role["name"].text(), group, end and f"before {end}")


def _of_fleet_binding(change: Change, spec: Field) -> Iterator[RoleGrant]:
    role = spec["role"]["predefinedRole"].text() or spec["role"]["customRole"].text()
    scope = _referenced("GKEHubScope", spec["scopeRef"], change)
    for key in ("user", "group"):
        if name := spec[key].text():
            yield _permission(_Party(f"{key}:{name}"), role, scope)


class _Granting(NamedTuple):
    read: Callable[[Change, Field], Iterator[RoleGrant]]
    field: Path = ("spec",)
    does_no_more: bool = True


_KINDS = {
    "IAMPolicyMember": _Granting(_of_iam),
    "IAMPartialPolicy": _Granting(_of_iam, ("spec", "bindings")),
    # It also takes away every grant that it does not list.
    "IAMPolicy": _Granting(_of_iam, ("spec", "bindings"), does_no_more=False),
    "BigQueryDataset": _Granting(_of_dataset, ("spec", "access"), does_no_more=False),
    "BigQueryDatasetAccess": _Granting(_of_dataset_access),
    "StorageBucketAccessControl": _Granting(_of_access_control),
    "StorageDefaultObjectAccessControl": _Granting(_of_access_control),
    "CloudIdentityMembership": _Granting(_of_membership),
    "GKEHubScopeRBACRoleBinding": _Granting(_of_fleet_binding),
}


def access(change: Change) -> Access:
    """An object whose grants cannot be read is taken for any other resource, so that its fields are shown."""
    if granting := _KINDS.get(change.kind):
        with suppress(Malformed):
            granted = tuple(granting.read(change, Field(change.new)["spec"]))
            return Access(granted, (granting.field,), granting.does_no_more and bool(granted))
    return Access()
