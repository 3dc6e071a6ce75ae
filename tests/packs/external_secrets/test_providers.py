"""What differs from provider to provider, and from generator to generator."""

import pytest
import yaml

from tests.packs.external_secrets.objects import external_secret, item, judge
from tests.support.judge import manifest
from webhook.packs.external_secrets.provider_limits import LIMITS
from webhook.packs.external_secrets.resources import (
    CLUSTER_PUSH_SECRET,
    CLUSTER_SECRET_STORE,
    PUSH_SECRET,
    SECRET_STORE,
    STORES,
)
from webhook.packs.external_secrets.rules.store_provider import _NEED_A_NAMESPACE

NAME, TAGS, PATH = {"name": {"regexp": "^a"}}, {"tags": {"a": "b"}}, {"path": "a"}
SECRETS_MANAGER, PARAMETER_STORE = ({"aws": {"service": each}} for each in ("SecretsManager", "ParameterStore"))
KEY = {"name": "login", "key": "token"}


def unmet(obj, provider):
    """What each warning says of the provider."""
    store = manifest(SECRET_STORE, "vault", {"provider": {provider: {}} if isinstance(provider, str) else provider})
    lines = judge.admit(obj, cluster=[store], complete=False)
    assert all(line.startswith("warn [eso.store-fit]") and 'SecretStore "vault"' in line for line in lines)
    return [line.partition(", which ")[2].partition(";")[0] for line in lines]


@pytest.mark.parametrize(
    ("provider", "find", "expected"),
    [
        *((each, NAME | TAGS, ["ignores find.tags beside find.name"]) for each in ("conjur", "gcpsm", PARAMETER_STORE)),
        ("kubernetes", NAME | TAGS, ["ignores find.name beside find.tags"]),
        ("onepassword", TAGS | PATH, ["ignores find.path beside find.tags"]),
        ("bitwardensecretsmanager", NAME | PATH, ["ignores find.name", "ignores find.path"]),
        ("webhook", NAME | TAGS, ["does not support find"]),
        ("github", NAME, ["does not support a read"]),
        ("gcpsm", PATH, ["does not support find without a name or tags"]),
        ("gitlab", NAME | TAGS, ["does not support tags other than environment_scope"]),
        ("openBao", PATH, ["does not support find without a name"]),
        ({"onepasswordSDK": {"environment": "a"}}, NAME, ["ignores find.name"]),
        ({"onepasswordSDK": {"vault": "a"}}, NAME | TAGS | PATH, []),
        (SECRETS_MANAGER, NAME | TAGS | PATH, []),
        ("bitwardensecretsmanager", {"name": {"regexp": ".*"}}, []),
        ("gitlab", NAME | {"tags": {"environment_scope": "a"}}, []),
        ("vault", PATH, []),
        ("conjur", TAGS, []),
        ("newer", NAME | TAGS, []),
    ],
)
def test_what_a_provider_makes_of_find(provider, find, expected):
    assert unmet(external_secret(data=[], dataFrom=[{"find": find}]), provider) == expected


@pytest.mark.parametrize(
    ("provider", "remote", "as_data", "as_extract"),
    [
        ("doppler", {"property": "a"}, ["ignores a read's property"], ["ignores extract.property"]),
        ("doppler", {"property": "value"}, [], ["ignores extract.property"]),
        ("onepasswordSDK", {"property": "a"}, ["ignores a read's property"], []),
        ({"vault": {"version": "v1", "path": "a"}}, {"version": "2"}, *[["ignores a version"]] * 2),
        ("passbolt", {"version": "2"}, ["ignores a version"], ["does not support extract"]),
        ("onepassword", {"version": "latest"}, *[["does not support a version"]] * 2),
        ("conjur", {"metadataPolicy": "Fetch"}, *[["ignores metadataPolicy: Fetch"]] * 2),
        ("conjur", {"version": "latest", "property": "a", "metadataPolicy": "None"}, [], []),
        ("gcpsm", {"version": "2", "property": "a", "metadataPolicy": "Fetch"}, [], []),
    ],
)
def test_what_a_provider_makes_of_a_read(provider, remote, as_data, as_extract):
    assert unmet(external_secret(data=[item(remoteRef=remote)]), provider) == as_data
    assert unmet(external_secret(data=[], dataFrom=[{"extract": remote}]), provider) == as_extract


def pushed(key="a", **remote):
    return {"data": [{"match": {"secretKey": key, "remoteRef": {"remoteKey": "a"} | remote}}]}


@pytest.mark.parametrize(
    ("provider", "spec", "expected"),
    [
        *((each, pushed(property="a"), ["does not support a push"]) for each in ("ibm", "onboardbase", "oracle")),
        ("scaleway", pushed(""), ["does not support a push of a whole Secret"]),
        (
            "doppler",
            {"dataTo": [{"storeRef": {"name": "vault"}, "remoteKey": "a"}]},
            ["does not support a push of a whole Secret"],
        ),
        ({"aws": {"service": "CertificateManager"}}, pushed(), ["does not support a push of one key"]),
        ("azurekv", pushed(property="a"), ["ignores a push's property"]),
        ("akeyless", pushed(), ["ignores the choice of one key without a property"]),
        ("kubernetes", pushed(), ["does not support the choice of one key without a property"]),
        ("scaleway", {"updatePolicy": "IfNotExists"}, ["does not support updatePolicy: IfNotExists"]),
        ("pulumi", {"deletionPolicy": "Delete"}, ["does not support deletionPolicy: Delete"]),
        ("pulumi", pushed(), []),
        ("doppler", {"dataTo": [{"storeRef": {"name": "vault"}}]}, []),
        ("kubernetes", pushed(""), []),
        ({"oracle": {"encryptionKey": "a"}}, pushed(""), []),
        (SECRETS_MANAGER, pushed(property="a") | {"updatePolicy": "IfNotExists", "deletionPolicy": "Delete"}, []),
    ],
)
def test_what_a_provider_makes_of_a_push(provider, spec, expected):
    spec = {"secretStoreRefs": [{"name": "vault"}, {"name": "unseen"}]} | spec
    assert unmet(manifest(PUSH_SECRET, "app", spec), provider) == expected
    assert unmet(manifest(CLUSTER_PUSH_SECRET, "app", {"pushSecretSpec": spec}), provider) == []


def nested(path, leaf):
    for step in reversed(path.split(".")):
        leaf = {step.removesuffix("[]"): [leaf] if step.endswith("[]") else leaf}
    return leaf


def objections(provider, resource=CLUSTER_SECRET_STORE):
    return judge.objections(manifest(resource, "safe", {"provider": provider}))


def test_a_cluster_store_names_a_namespace_where_its_provider_needs_one():
    for provider, paths in _NEED_A_NAMESPACE.items():
        for path in paths:
            bare, whole = (
                {provider: nested(path, reference) | {"principalType": "Workload"}}
                for reference in (KEY, KEY | {"namespace": "otter"})
            )
            assert objections(bare) == ["deny eso.store-provider"]
            assert objections(whole) == objections(bare, SECRET_STORE) == []


@pytest.mark.parametrize(
    "provider",
    [
        nested("aws.auth.secretRef.accessKeyIDSecretRef", KEY),
        nested("gcpsm.auth.secretRef.secretAccessKeySecretRef", KEY),
        nested("conjur.auth.apikey.userRef", KEY),
        nested("scaleway.accessKey.value", "a"),
        nested("akeyless.authSecretRef.secretRef.accessTypeParam", {}),
        nested(
            "akeyless.authSecretRef", {"secretRef": {"accessID": KEY}, "kubernetesAuth": {"serviceAccountRef": KEY}}
        ),
        {"secretserver": {"token": {"value": "a"}, "username": {"secretRef": KEY}}},
        {"gitlab": {"caBundle": "YQ==", "caProvider": KEY}},
        {"oracle": {"serviceAccountRef": KEY}},
    ],
)
def test_a_reference_that_takes_the_readers_namespace_or_is_unused_needs_none(provider):
    assert objections(provider) == []


@pytest.mark.parametrize(
    "path", ["bitwardensecretsmanager.auth.secretRef.credentials", "infisical.auth.universalAuthCredentials.clientId"]
)
def test_a_cluster_store_that_is_probed_with_its_credentials_is_warned_of_a_missing_namespace(path):
    assert objections(nested(path, KEY)) == ["warn eso.store-provider"]
    assert objections(nested(path, KEY | {"namespace": "otter"})) == objections(nested(path, KEY), SECRET_STORE) == []


def test_the_tables_fit_upstreams_schema(upstream):
    file = upstream / "external-secrets" / "crds" / "external-secrets.io_clustersecretstores.yaml"
    schema = yaml.load(file.read_text(), yaml.CSafeLoader)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    providers = schema["properties"]["spec"]["properties"]["provider"]["properties"]
    assert {row.split()[0] for row in LIMITS} == providers.keys()
    for provider, paths in _NEED_A_NAMESPACE.items():
        for path in paths:
            field = providers[provider]
            for step in path.split("."):
                field = field["properties"][step.removesuffix("[]")]
                field = field.get("items", field)
            assert "namespace" in field["properties"]


def test_upstreams_samples_fit_their_providers_but_for_one(upstream):
    """A sample's file name starts with its provider's. The archive has no stores, so each gets one."""
    providers = {row.lower(): row for row in LIMITS} | {"1password": "onepassword", "1passwordsdk": "onepasswordSDK"}
    providers |= {"azkv": "azurekv", "bitwarden": "bitwardensecretsmanager", "openbao": "openBao"}
    judged, said = 0, []
    for file in (upstream / "external-secrets" / "samples").iterdir():
        if provider := providers.get(file.name.partition("-")[0]):
            for obj in filter(None, yaml.load_all(file.read_text(), yaml.CSafeLoader)):
                if obj["kind"] in ("ExternalSecret", "PushSecret"):
                    refs = obj["spec"].get("secretStoreRefs") or [obj["spec"].get("secretStoreRef", {"name": "a"})]
                    spec = {"provider": {provider: {"encryptionKey": "a"}}}
                    stores = [manifest(kind, ref["name"], spec) for ref in refs for kind in STORES]
                    obj["metadata"]["namespace"] = "otter"
                    judged += 1
                    lines = judge.admit(obj, cluster=stores, complete=False)
                    said += [file.name for line in lines if "store-fit" in line]
    assert judged > 20
    # It shows a `find`, for which the provider's method only returns "not implemented".
    assert said == ["senhasegura-dsm-external-secret-all.yaml"]


@pytest.mark.parametrize(
    ("kind", "spec", "warned"),
    [
        ("GithubAccessToken", {"refreshInterval": "61m"}, "refreshInterval"),
        ("ECRAuthorizationToken", {"refreshInterval": "24h"}, "refreshInterval"),
        ("CloudsmithAccessToken", {"refreshInterval": "2h"}, "refreshInterval"),
        ("CloudsmithAccessToken", {"refreshInterval": "90m"}, None),
        ("GCRAccessToken", {"refreshInterval": "0"}, "refreshInterval"),
        ("QuayAccessToken", {"refreshPolicy": "CreatedOnce"}, "refreshPolicy"),
        ("GithubAccessToken", {"refreshInterval": "60m", "refreshPolicy": "Periodic"}, None),
        ("GithubAccessToken", {}, None),
        ("ECRAuthorizationToken", {"refreshInterval": "12h"}, None),
        ("STSSessionToken", {"refreshInterval": "24h"}, None),
        ("Password", {"refreshInterval": "0"}, None),
    ],
)
def test_a_token_is_refreshed_before_it_expires(kind, spec, warned):
    source = {"generatorRef": {"kind": kind, "name": "a"}}
    for obj in (
        external_secret(dataFrom=[{"sourceRef": source}], **spec),
        manifest(PUSH_SECRET, "app", {"selector": source} | spec),
    ):
        heads = [line.partition(":")[0] for line in judge.admit(obj, complete=False)]
        assert heads == ([f"warn [eso.durations] spec.{warned}"] if warned else [])


@pytest.mark.parametrize(("kind", "warnings"), [("ECRAuthorizationToken", 1), ("Password", 0)])
def test_an_immutable_target_keeps_its_first_token(said, kind, warnings):
    lines = said(dataFrom=[{"sourceRef": {"generatorRef": {"kind": kind, "name": "a"}}}], target={"immutable": True})
    assert [line.partition(":")[0] for line in lines] == ["warn [eso.durations] SPEC.target.immutable"] * warnings
