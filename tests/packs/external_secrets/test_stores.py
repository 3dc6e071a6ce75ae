"""What a store alone decides, and what an ExternalSecret cannot ask of one."""

import base64

import pytest

from tests.packs.external_secrets.objects import external_secret, item, judge
from tests.support.judge import manifest
from webhook.packs.external_secrets.resources import CLUSTER_SECRET_STORE, SECRET_STORE

BOTH = pytest.mark.parametrize("resource", [SECRET_STORE, CLUSTER_SECRET_STORE], ids=lambda each: each.kind)
NAME = {"name": "login"}
KEY = NAME | {"key": "token"}
HERE, ELSEWHERE = KEY | {"namespace": "otter"}, KEY | {"namespace": "heron"}
FAKE = {"fake": {"data": []}}
# Only the envelope of a certificate is checked.
PEM = b"-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n" % base64.b64encode(b"\x30\x81\x80" + bytes(128))
BUNDLE = base64.b64encode(PEM).decode()


def vault(**fields):
    return {"vault": {"server": "https://vault.example:8200"} | fields}


def kubernetes(**fields):
    return {"kubernetes": {"server": {"caBundle": BUNDLE}, "auth": {"serviceAccount": NAME}} | fields}


def faults(resource, provider, **spec):
    """Each finding as its verdict, its rule and its field, less `spec.provider.NAME`."""
    lines = judge.admit(manifest(resource, "safe", {"provider": provider} | spec))
    return [line.partition(":")[0].replace(f"spec.provider.{next(iter(provider), '')}.", "") for line in lines]


@BOTH
@pytest.mark.parametrize(
    "provider",
    [
        vault(),
        vault(server="unix:///run/agent.sock", namespace="team", headers={"name": "a", "namespace": "b"}),
        vault(caBundle=BUNDLE, caProvider={"name": "unread", "namespace": "heron"}),
        vault(caBundle=base64.b64encode(BUNDLE.encode()).decode()),
        vault(caProvider=HERE, tls={"certSecretRef": HERE, "keySecretRef": HERE | {"key": None}}),
        vault(checkAndSet={"required": True}),
        vault(auth={"namespace": "team", "tokenSecretRef": KEY}),
        vault(auth={"appRole": {"roleRef": KEY, "secretRef": KEY}}),
        vault(auth={"appRole": {"roleId": "a", "roleRef": {"name": "unread", "namespace": "b"}, "secretRef": HERE}}),
        vault(auth={"kubernetes": {"role": "a"}}),
        vault(auth={"kubernetes": {"role": "a", "secretRef": NAME}}),
        vault(auth={"jwt": {"kubernetesServiceAccountToken": {"serviceAccountRef": NAME}}}),
        vault(auth={"iam": {}}),
        kubernetes(),
        kubernetes(auth={"cert": {"clientCert": HERE, "clientKey": KEY}}),
        {"kubernetes": {"authRef": HERE}},
        {"fake": {"data": [{"key": "a", "value": "1"}, {"key": "a", "value": "2", "version": "2"}]}},
        {"aws": {"auth": {"jwt": {"serviceAccountRef": NAME}}}},
        {"newer": {"server": "", "auth": {}, "caBundle": "?"}},
    ],
)
def test_a_store_that_works_passes(resource, provider):
    assert faults(resource, provider) == []


@BOTH
def test_a_store_has_one_provider(resource):
    assert faults(resource, {}) == faults(resource, vault() | FAKE) == ["deny [eso.store-provider] spec.provider"]


@pytest.mark.parametrize(
    ("provider", "verdict", "path"),
    [
        (vault(auth={"tokenSecretRef": ELSEWHERE}), "deny", "auth.tokenSecretRef"),
        (kubernetes(auth={"token": {"bearerToken": ELSEWHERE}}), "deny", "auth.token.bearerToken"),
        ({"aws": {"auth": {"jwt": {"serviceAccountRef": ELSEWHERE}}}}, "deny", "auth.jwt.serviceAccountRef"),
        ({"kubernetes": {"authRef": ELSEWHERE}}, "warn", "authRef"),
        ({"webhook": {"secrets": [{"name": "a", "secretRef": ELSEWHERE}]}}, "warn", "secrets[0].secretRef"),
    ],
)
def test_only_a_cluster_store_reaches_into_another_namespace(provider, verdict, path):
    assert faults(SECRET_STORE, provider) == [f"{verdict} [eso.store-provider] {path}.namespace"]
    assert faults(CLUSTER_SECRET_STORE, provider) == []
    undecided = manifest(SECRET_STORE, "safe", {"provider": provider}, namespace=None)
    assert judge.admit(undecided) == []


@BOTH
@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"server": ""}, "server"),
        ({"server": "vault.example:8200"}, "server"),
        ({"caBundle": "bm90IGEgY2VydGlmaWNhdGU="}, "caBundle"),
        ({"caBundle": PEM.decode()}, "caBundle"),
        ({"caProvider": HERE | {"key": None}}, "caProvider.key"),
        ({"tls": {"certSecretRef": HERE}}, "tls.keySecretRef"),
        ({"version": "v1", "checkAndSet": {"required": True}}, "checkAndSet.required"),
        ({"auth": {"namespace": "team"}}, "auth"),
        ({"auth": {"tokenSecretRef": NAME}}, "auth.tokenSecretRef.key"),
        ({"auth": {"appRole": {"secretRef": KEY}}}, "auth.appRole"),
        ({"auth": {"appRole": {"roleRef": NAME, "secretRef": KEY}}}, "auth.appRole.roleRef.key"),
        ({"auth": {"kubernetes": {"role": ""}}}, "auth.kubernetes.role"),
        ({"auth": {"kubernetes": {"role": "a", "serviceAccountRef": {}}}}, "auth.kubernetes.serviceAccountRef.name"),
        ({"auth": {"ldap": {"secretRef": {"key": "a"}}}}, "auth.ldap.secretRef.name"),
        ({"auth": {"jwt": {"path": "jwt"}}}, "auth.jwt"),
        ({"auth": {"jwt": {"secretRef": NAME}}}, "auth.jwt.secretRef.key"),
        ({"auth": {"cert": {"secretRef": KEY, "clientCert": NAME}}}, "auth.cert.clientCert.key"),
    ],
)
def test_a_vault_that_cannot_connect_is_refused(resource, fields, path):
    assert faults(resource, vault(**fields)) == [f"deny [eso.vault-store] {path}"]


def test_a_method_that_is_ignored_or_newer_only_warns():
    assert faults(SECRET_STORE, vault(auth={"kubernetes": {}, "tokenSecretRef": KEY})) == [
        "warn [eso.vault-store] auth.kubernetes"
    ]
    assert faults(SECRET_STORE, vault(auth={"newer": {}})) == ["warn [eso.vault-store] auth"]
    assert faults(SECRET_STORE, kubernetes(auth={"newer": {}})) == ["warn [eso.kubernetes-store] auth"]


@pytest.mark.parametrize(
    ("provider", "path"),
    [
        (vault(caProvider=KEY), "caProvider"),
        (vault(tls={"certSecretRef": HERE, "keySecretRef": KEY}), "tls.keySecretRef"),
        (vault(auth={"appRole": {"roleRef": KEY, "secretRef": HERE}}), "auth.appRole.roleRef"),
        (kubernetes(server={"caProvider": KEY}), "server.caProvider"),
        (kubernetes(auth={"token": {"bearerToken": KEY}}), "auth.token.bearerToken"),
        (kubernetes(auth={"cert": {"clientCert": KEY, "clientKey": KEY}}), "auth.cert.clientCert"),
        ({"kubernetes": {"authRef": KEY}}, "authRef"),
    ],
)
def test_where_a_cluster_store_must_name_a_namespace(provider, path):
    assert faults(CLUSTER_SECRET_STORE, provider) == [f"deny [eso.{next(iter(provider))}-store] {path}.namespace"]
    assert faults(SECRET_STORE, provider) == []


def test_the_ca_of_a_namespaced_store_is_in_its_namespace():
    assert faults(SECRET_STORE, vault(caProvider=ELSEWHERE)) == ["deny [eso.vault-store] caProvider.namespace"]
    for reference in (HERE, ELSEWHERE):
        assert faults(SECRET_STORE, kubernetes(server={"caProvider": reference})) == [
            "deny [eso.kubernetes-store] server.caProvider.namespace"
        ]


@BOTH
@pytest.mark.parametrize(
    ("fields", "verdict", "path"),
    [
        ({"auth": None}, "deny", "spec.provider.kubernetes"),
        ({"authRef": HERE}, "deny", "spec.provider.kubernetes"),
        ({"auth": None, "authRef": HERE | {"key": ""}}, "deny", "authRef.key"),
        ({"auth": {}}, "deny", "auth"),
        ({"auth": {"serviceAccount": NAME, "token": {"bearerToken": HERE}}}, "deny", "auth"),
        ({"auth": {"cert": {"clientCert": HERE, "clientKey": NAME}}}, "deny", "auth.cert.clientKey.key"),
        ({"server": None}, "deny", "server"),
        ({"server": {"caBundle": "AAAA"}}, "deny", "server.caBundle"),
        ({"server": {}}, "warn", "server"),
    ],
)
def test_a_kubernetes_store_needs_one_way_in(resource, fields, verdict, path):
    assert faults(resource, kubernetes(**fields)) == [f"{verdict} [eso.kubernetes-store] {path}"]


def test_a_fake_item_is_whole_and_its_own():
    data = [{"key": "a", "value": "hunter2"}, {"key": "a", "value": "hunter2"}, {"value": "hunter2"}, {"key": "b"}]
    assert judge.admit(manifest(SECRET_STORE, "safe", {"provider": {"fake": {"data": data}}})) == [
        "deny [eso.fake-store] spec.provider.fake.data[2].key: the item has no key; set one",
        "deny [eso.fake-store] spec.provider.fake.data[3].value: the item has no value; set one",
        'warn [eso.fake-store] spec.provider.fake.data[1].key: "a" hides data[0], which has the same key and version; '
        "remove one of them, or give it another version",
    ]


@pytest.mark.parametrize(
    ("interval", "passes"),
    [(0, True), (300, True), ("5m", True), (-1, False), ("-5m", False), ("300", False), ("1d", False)],
)
def test_a_refresh_interval_is_seconds_or_a_duration(interval, passes):
    expected = [] if passes else ["deny [eso.durations] spec.refreshInterval"]
    assert faults(SECRET_STORE, FAKE, refreshInterval=interval) == expected


def test_a_retry_interval_counts_where_it_is_read():
    retry = {"retryInterval": "1d"}
    assert faults(SECRET_STORE, vault(), retrySettings=retry) == [
        "deny [eso.durations] spec.retrySettings.retryInterval"
    ]
    assert faults(SECRET_STORE, FAKE, retrySettings=retry) == []


def selecting(operator, *values, key="tier"):
    return {"namespaceSelector": {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}}


@pytest.mark.parametrize(
    ("condition", "verdict", "words"),
    [
        (selecting("in", "a"), "deny", 'the operator "in" does not exist; write In, NotIn, Exists or DoesNotExist'),
        (selecting("In"), "deny", "needs values"),
        (selecting("Exists", "a"), "deny", "takes no values"),
        (selecting("Exists", key="a b"), "deny", 'the label key "a b" is not valid'),
        ({"namespaceSelector": {"matchLabels": {"team": "shop-*"}}}, "deny", 'the label value "shop-*" is not valid'),
        ({"namespaceRegexes": ["*-prod"]}, "deny", "is not a regular expression"),
        ({"namespaceRegexes": ["prod|live"]}, "warn", 'write "^(prod|live)$"'),
        ({"namespaceRegexes": ["prod-[^x]"]}, "warn", 'write "^prod-[^x]$"'),
        ({}, "warn", "admits no namespace"),
    ],
)
def test_a_condition_must_do_what_it_seems_to(condition, verdict, words):
    (line,) = judge.admit(manifest(CLUSTER_SECRET_STORE, "safe", {"provider": FAKE, "conditions": [condition]}))
    assert line.startswith(f"{verdict} [eso.store-conditions] spec.conditions[0]") and words in line


def test_right_conditions_pass_and_mean_nothing_on_a_namespaced_store():
    patterns = {"namespaceRegexes": ["^prod-", "-prod$", ".*", ".*prod.*"]}
    conditions = [{"namespaceSelector": {}}, selecting("In", "", "a"), {"namespaces": ["a"]}, patterns]
    assert faults(CLUSTER_SECRET_STORE, FAKE, conditions=conditions) == []
    assert faults(SECRET_STORE, FAKE, conditions=conditions) == ["warn [eso.store-conditions] spec.conditions"]


def test_no_wrong_type_crashes_a_rule():
    auth = {"appRole": {"roleRef": KEY, "secretRef": HERE}, "jwt": {"secretRef": KEY}}
    providers = [
        vault(auth=auth, caProvider=HERE, tls={"certSecretRef": HERE}, checkAndSet={"required": True}),
        kubernetes(auth={"token": {"bearerToken": HERE}}),
        {"fake": {"data": [{"key": "a", "value": "b", "version": "1"}]}},
    ]
    rest = {"refreshInterval": 1, "conditions": [selecting("In", "a") | {"namespaceRegexes": ["a"]}]}
    examples = [manifest(SECRET_STORE, "safe", {"provider": provider}) for provider in providers]
    assert judge.crashes([*examples, manifest(CLUSTER_SECRET_STORE, "safe", {"provider": FAKE} | rest)]) == []


def asked_of(*specs, **spec):
    stores = [manifest(SECRET_STORE, name, each) for name, each in zip(("vault", "other"), specs, strict=False)]
    return [line.partition(":")[0] for line in judge.admit(external_secret(**spec), cluster=stores, complete=False)]


@pytest.mark.parametrize(
    ("fetch", "path"),
    [
        ({"data": [item(remoteRef={"metadataPolicy": "Fetch"})]}, "data[0].remoteRef.metadataPolicy"),
        ({"dataFrom": [{"extract": {"metadataPolicy": "Fetch"}}]}, "dataFrom[0].extract.metadataPolicy"),
        ({"dataFrom": [{"find": {"tags": {"a": "b"}}}]}, "dataFrom[0].find.tags"),
    ],
)
def test_vault_v1_has_no_metadata(fetch, path):
    assert asked_of({"provider": vault(version="v1", path="kv")}, **fetch) == [f"warn [eso.store-fit] spec.{path}"]
    assert asked_of({"provider": vault()}, **fetch) == []


def test_vault_v1_is_listed_only_under_a_path():
    find = [{"find": {"name": {"regexp": "a"}}}]
    assert asked_of({"provider": vault(version="v1")}, dataFrom=find) == ["warn [eso.store-fit] spec.dataFrom[0].find"]
    assert asked_of({"provider": vault(version="v1", path="kv")}, dataFrom=find) == []


def test_no_operator_handles_two_classes():
    data = [item(), item("user", sourceRef={"storeRef": {"name": "other"}})]
    assert asked_of({}, {"controller": "b"}, data=data) == []
    assert asked_of({"controller": "a"}, {"controller": "b"}, data=data) == [
        "warn [eso.store-fit] spec.data[1].sourceRef.storeRef"
    ]
