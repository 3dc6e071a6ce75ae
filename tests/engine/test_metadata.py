import pytest

from webhook.engine.fields import Field
from webhook.engine.metadata import annotation_findings, label_findings
from webhook.syntax.labels import MAX_ANNOTATION_BYTES

SYNTAX = 'is not valid; use letters, digits, "-", "_" and ".", with a letter or digit at each end'
PREFIX = (
    "has a prefix that is not a DNS subdomain; "
    'start it with a lower-case domain of at most 253 characters, as in "example.com/team"'
)


def said(findings, entries):
    return [f"{each.message}; {each.remedy}" for each in findings(Field(entries))]


@pytest.mark.parametrize("key", ["a", "A.b_c-9", "k" * 63, "example.com/Team", "d" * 253 + "/" + "k" * 63])
def test_valid_keys(key):
    assert said(label_findings, {key: ""}) == said(annotation_findings, {key: ""}) == []


@pytest.mark.parametrize(
    ("key", "fault"),
    [
        ("", SYNTAX),
        ("a b", SYNTAX),
        ("-a", SYNTAX),
        ("a.", SYNTAX),
        ("é", SYNTAX),
        ("example.com/", SYNTAX),
        ("/a", PREFIX),
        ("a_b/c", PREFIX),
        ("a/b/c", 'has more than one "/"; write it as "name" or "example.com/name"'),
        ("k" * 64, "has 64 characters; shorten it to 63"),
        ("a/" + "k" * 64, 'has 64 characters after the "/"; shorten that part to 63'),
    ],
)
def test_invalid_keys(key, fault):
    assert said(label_findings, {key: ""}) == [f'label key "{key}" {fault}']
    assert said(annotation_findings, {key: ""}) == [f'annotation key "{key}" {fault}']


def test_only_an_annotation_may_have_upper_case_in_its_prefix():
    assert said(annotation_findings, {"Example.com/a": ""}) == []
    assert said(label_findings, {"Example.com/a": ""}) == [f'label key "Example.com/a" {PREFIX}']


def test_every_value_is_judged_even_after_one_of_the_wrong_type():
    assert said(label_findings, {"a": 1, "b": "x\n", "c": None, "d": "v" * 63}) == [
        "must be a string, not 1; quote it",
        f'label value "x\\n" {SYNTAX}',
    ]


def test_annotations_are_measured_in_bytes_with_their_keys():
    value = "é" * (MAX_ANNOTATION_BYTES // 2 - 1)
    assert said(annotation_findings, {"ab": value}) == []
    assert said(annotation_findings, {"ab": value, "c": ""}) == [
        "keys and values take 262145 bytes, and Kubernetes allows 262144; move the large values to a ConfigMap"
    ]
