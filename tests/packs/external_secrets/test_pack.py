from tests.packs.external_secrets.objects import (
    GENERATOR,
    cluster_external_secret,
    cluster_store,
    external_secret,
    item,
    judge,
    namespace,
    readiness,
    store,
)
from tests.support.judge import manifest
from webhook.packs.external_secrets.resources import CLUSTER_PUSH_SECRET, PUSH_SECRET

REWRITE = [
    {"regexp": {"source": "(a)", "target": "$2"}},
    {"transform": {"template": "{{ .key }}"}},
    {"merge": {"strategy": "JSON", "into": "all"}},
]
TEMPLATE = {"type": "kubernetes.io/tls", "engineVersion": "v2", "mergePolicy": "Merge", "data": {"a": "{{ .b | c }}"}}
DATA_TO = [{"storeRef": {"name": "a"}, "remoteKey": "a", "match": {"regexp": "a"}, "rewrite": REWRITE}]
SPEC = {
    "refreshInterval": "1h",
    "syncWindows": {"windows": [{"duration": "1h"}]},
    "data": [item(), item("other", sourceRef={"storeRef": {"name": "vault", "kind": "ClusterSecretStore"}})],
    "dataFrom": [
        {"extract": {"key": "a"}},
        {"find": {"name": {"regexp": "a"}}, "rewrite": REWRITE},
        {"sourceRef": GENERATOR},
    ],
    "target": {
        "name": "shared",
        "creationPolicy": "Owner",
        "deletionPolicy": "Retain",
        "manifest": {"apiVersion": "v1", "kind": "Secret"},
        "template": {
            "type": "kubernetes.io/service-account-token",
            "metadata": {"annotations": {"kubernetes.io/service-account.name": "a"}},
            "templateFrom": [{"target": "Data"}],
        },
    },
}
STORED = {"status": readiness("True") | {"binding": {"name": "shared"}}, "metadata": {"creationTimestamp": "2026"}}
SELECTOR = {"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "a", "operator": "In", "values": ["b"]}]}


def test_no_wrong_type_crashes_a_rule():
    examples = [
        external_secret(**STORED, **SPEC),
        cluster_external_secret(**SPEC),
        external_secret(target={"template": TEMPLATE}),
        manifest(PUSH_SECRET, "app", {"refreshInterval": "1h", "template": TEMPLATE, "dataTo": DATA_TO}),
        manifest(CLUSTER_PUSH_SECRET, "app", {"refreshTime": "1h", "pushSecretSpec": {"refreshInterval": "1h"}}),
    ]
    cluster = [
        namespace(tier="gold"),
        store(),
        cluster_store({"namespaces": ["heron"], "namespaceRegexes": ["^x"], "namespaceSelector": SELECTOR}),
        external_secret("first", **STORED, target=SPEC["target"]),
    ]
    assert judge.crashes(examples, cluster) == []


def test_upstreams_samples_are_admitted_but_for_those_that_could_not_sync(upstream):
    assert judge.samples(upstream / "external-secrets" / "samples") == {
        # An excerpt, which leaves the store out. It is still admitted.
        "ibm-es-types.yaml": ["warn [eso.data] spec.secretStoreRef: no store is named to read from; set its name"],
        # Shows two ways to fetch one key. The operator's own webhook has the same check.
        "volcengine-external-secrets.yaml": [
            'deny [eso.data] spec.data[1].secretKey: "password" is already the key of data[0]; '
            "rename or remove one of them"
        ],
    }
