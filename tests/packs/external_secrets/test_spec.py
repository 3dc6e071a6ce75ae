"""What an ExternalSecret's spec alone decides, which is the same inside a ClusterExternalSecret."""

import pytest

from tests.packs.external_secrets.objects import GENERATOR, cluster_external_secret, external_secret, item, judge
from tests.support.judge import manifest
from webhook.packs.external_secrets.resources import CLUSTER_EXTERNAL_SECRET, CLUSTER_PUSH_SECRET, PUSH_SECRET

POLICY_REMEDY = 'use deletionPolicy "Retain", or creationPolicy "Owner"'
ACCOUNT_TOKEN = "kubernetes.io/service-account-token"
ACCOUNT_NAME = {"annotations": {"kubernetes.io/service-account.name": "admin"}}


def test_something_must_be_fetched(said):
    assert said(data=[]) == ["deny [eso.data] SPEC: there is nothing to fetch; add an item to data or dataFrom"]
    assert said(data=[], dataFrom=[{"extract": {"key": "a"}}, {"find": {}}, {"sourceRef": GENERATOR}]) == []


def test_a_key_may_repeat_only_under_another_deletion_policy(said):
    data = [item("a"), item("b"), item("a")]
    assert said(data=data, target={"deletionPolicy": "Delete"}) == []
    assert said(data=data) == [
        'deny [eso.data] SPEC.data[2].secretKey: "a" is already the key of data[0]; rename or remove one of them'
    ]


def test_each_item_of_data_from_has_one_source(said):
    items = [{"extract": {}, "find": {}}, {"find": {}, "sourceRef": GENERATOR}, {}, {"sourceRef": {}}, {"extract": "a"}]
    assert said(dataFrom=[*items, {"extract": {}, "sourceRef": {"storeRef": {"name": "other"}}}]) == [
        "deny [eso.data] SPEC.dataFrom[0]: extract and find exclude each other; give each an item of its own",
        "deny [eso.data] SPEC.dataFrom[1]: find and generatorRef exclude each other; give each an item of its own",
        "deny [eso.data] SPEC.dataFrom[2]: the item names nothing to fetch; set extract, find or sourceRef",
        "deny [eso.data] SPEC.dataFrom[3].sourceRef: it refers to nothing; set storeRef or generatorRef, or remove it",
        'deny [eso.data] SPEC.dataFrom[4].extract: must be a map, not "a"; write it as a map',
    ]


def test_an_item_of_v1alpha1_names_its_key_directly():
    obj = external_secret(dataFrom=[{"key": "ledger"}])
    assert judge.admit(obj | {"apiVersion": "external-secrets.io/v1alpha1"}, complete=False) == []
    assert len(judge.admit(obj, complete=False)) == 1


def test_a_missing_store_only_warns(said):
    assert said(secretStoreRef=None) == [
        "warn [eso.data] SPEC.secretStoreRef: no store is named to read from; set its name"
    ]
    assert said(secretStoreRef=None, data=[], dataFrom=[{"sourceRef": GENERATOR}]) == []


def test_a_pattern_to_find_by_must_compile(said):
    assert said(dataFrom=[{"find": {"name": {"regexp": each}}} for each in (".*", "*")]) == [
        'deny [eso.data] SPEC.dataFrom[1].find.name.regexp: "*" is not a regular expression: no argument for '
        "repetition operator; use Go's syntax, which has no look-around or back-references, and in which "
        '".*" matches anything'
    ]


def test_every_pair_of_policies(said):
    def undeletable(outcome, creation):
        return [
            f'{outcome} [eso.policies] SPEC.target.deletionPolicy: "Delete" cannot delete a Secret that '
            f'creationPolicy "{creation}" does not own; {POLICY_REMEDY}'
        ]

    verdicts = {
        (deletion, creation): lines
        for deletion in (None, "Retain", "Delete", "Merge")
        for creation in (None, "Owner", "Orphan", "Merge", "CreateOrMerge", "None")
        if (lines := said(target={"deletionPolicy": deletion, "creationPolicy": creation}))
    }
    assert verdicts == {
        **{("Delete", creation): undeletable("deny", creation) for creation in ("Merge", "CreateOrMerge", "None")},
        ("Delete", "Orphan"): undeletable("warn", "Orphan"),
        ("Merge", "None"): [
            'deny [eso.policies] SPEC.target.deletionPolicy: "Merge" has no Secret to act on under '
            f'creationPolicy "None"; {POLICY_REMEDY}'
        ],
    }


def test_templates_make_no_cluster_credentials(said):
    prefix, remedy = (
        "deny [eso.template] SPEC.target.template",
        f'remove it, or use a type other than "{ACCOUNT_TOKEN}"',
    )
    assert said(target={"template": {"type": "bootstrap.kubernetes.io/token"}}) == [
        f'{prefix}.type: a Secret of type "bootstrap.kubernetes.io/token" would let nodes join the cluster; '
        "use another type"
    ]
    binding = {"metadata": ACCOUNT_NAME, "templateFrom": [{}, {"target": "annotations"}]}
    assert said(target={"template": binding}) == said(target={"template": {"type": ACCOUNT_TOKEN}}) == []
    assert said(target={"template": binding | {"type": ACCOUNT_TOKEN}}) == [
        f'{prefix}.metadata.annotations["kubernetes.io/service-account.name"]: Kubernetes would fill the Secret with '
        f'a token for "admin"; {remedy}',
        f'{prefix}.templateFrom[1].target: "annotations" could ask for the token of any service account; {remedy}',
    ]


def test_only_a_secret_limits_where_a_template_writes(said):
    target = {"template": {"templateFrom": [{"target": "DATA"}, {"target": "Labels"}, {"target": "type"}]}}
    assert said(target=target | {"manifest": {"apiVersion": "example.com/v1", "kind": "Secret"}}) == []
    assert said(target=target | {"manifest": {"apiVersion": "v1", "kind": "Secret"}}) == said(target=target)
    assert said(target=target) == [
        'deny [eso.template] SPEC.target.template.templateFrom[2].target: "type" is not a part of a Secret that a '
        'template may write; use "Data", "Annotations" or "Labels"'
    ]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("1d", 'write "24h"'),
        ("1w2d12h", 'write "228h"'),
        ("1.5 days", 'write "36h"'),
        ("1H 30m", 'write "1h30m"'),
        ("90", 'write "1m30s"'),
        *((text, 'use the units h, m and s, as in "1h30m"') for text in ("", "daily", "1M", "1y", "9" * 30 + "d")),
    ],
)
def test_a_bad_duration_is_respelled(said, text, remedy):
    assert said(refreshInterval=text) == [
        f'deny [eso.durations] SPEC.refreshInterval: "{text}" is not a Go duration; {remedy}'
    ]


@pytest.mark.parametrize(
    ("resource", "spec", "path"),
    [
        (PUSH_SECRET, lambda text: {"refreshInterval": text}, "refreshInterval"),
        (CLUSTER_PUSH_SECRET, lambda text: {"refreshTime": text}, "refreshTime"),
        (
            CLUSTER_PUSH_SECRET,
            lambda text: {"pushSecretSpec": {"refreshInterval": text}},
            "pushSecretSpec.refreshInterval",
        ),
        (
            CLUSTER_EXTERNAL_SECRET,
            lambda text: cluster_external_secret()["spec"] | {"refreshTime": text},
            "refreshTime",
        ),
        (
            CLUSTER_EXTERNAL_SECRET,
            lambda text: cluster_external_secret(syncWindows={"windows": [{"duration": text}]})["spec"],
            "externalSecretSpec.syncWindows.windows[0].duration",
        ),
    ],
)
def test_every_duration_field_is_read(resource, spec, path):
    assert judge.admit(manifest(resource, "app", spec("0"))) == []
    assert judge.admit(manifest(resource, "app", spec("1d"))) == [
        f'deny [eso.durations] spec.{path}: "1d" is not a Go duration; write "24h"'
    ]
