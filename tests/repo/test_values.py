"""How one document is read and written."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.repo.yaml_examples import REFUSED, VALUES, sample
from webhook.repo.documents import Document, ReadError, read_documents
from webhook.reports.escaping import as_json, holds_command
from webhook.reports.writer import as_yaml


def read(text):
    (document,) = read_documents("f", text)
    return document


@pytest.mark.parametrize("text", VALUES, ids=lambda text: text[:40])
def test_a_value_means_what_it_means_to_kubectl(text):
    document = read(sample(text))
    if VALUES[text] is REFUSED:
        assert isinstance(document, ReadError) and document.line == 5
    else:
        assert json.dumps(document.value["spec"]["value"], sort_keys=True) == json.dumps(VALUES[text], sort_keys=True)


def test_json_numbers_and_escapes_are_read_as_go_reads_them():
    document = read('{"a": [1.0, 1e3, 0.5, 9223372036854775809, "\\ud83d\\ude00", "\\ud800"]}')
    assert repr(document.value["a"]) == repr([1, 1000, 0.5, float(2**63), "😀", "\ufffd"])


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999", "9" * 100_000], ids=lambda text: text[:9])
def test_a_json_number_that_go_cannot_hold_is_refused(number):
    error = read(f'{{"NaN": 1,\n"a": {number}}}')
    assert isinstance(error, ReadError) and error.line == 2


TEXT = st.text(st.sampled_from([*"01.e_x-+:yn~ #\n\t'\"[<=\x1b\x85\u2028\u202eé"]), max_size=6) | st.text(max_size=6)
LEAVES = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | TEXT | st.sampled_from([0.5, 1e-7, 1.5e300])
TREES = st.recursive(LEAVES, lambda tree: st.lists(tree, max_size=3) | st.dictionaries(TEXT, tree, max_size=3))


@given(TREES)
def test_what_is_written_reads_back_the_same(value):
    obj = {"value": value}
    assert repr(read(as_yaml([obj])).value) == repr(read(as_json(obj)).value) == repr(obj)


def test_strings_stay_strings_for_other_yaml_readers_too():
    obj = {"values": ["22:22", "190:20:30.15", "2024-01-05", "2024-01-05T10:00:00Z", "=", "<<", "y", "0_1"]}
    assert yaml.safe_load(as_yaml([obj])) == obj


def test_text_that_needs_no_quotes_gets_none():
    assert as_yaml([{"a": "größe", "b": "one\ntwo\n"}, {"c": "10.0.0.0/8"}]) == (
        "a: größe\nb: |\n  one\n  two\n---\nc: 10.0.0.0/8\n"
    )


@pytest.mark.parametrize(
    "text", ["a\n::error::b", "::stop-commands::a", "a ##[error]b", "##vso[a]", "\x1b[2J\x9b\u202e"]
)
@pytest.mark.parametrize("render", [lambda obj: as_yaml([obj]), as_json], ids=["yaml", "json"])
def test_output_keeps_a_value_that_would_drive_a_terminal_or_a_runner_but_disarms_it(render, text):
    output = render({text: [text]})
    assert read(output).value == {text: [text]}
    assert not holds_command(output) and output.replace("\n", "").isprintable()


YAML = """\
# a comment
---

# another
base: &base
  shared: 1
spec:
  <<: *base
  on: true
  items:
  - first
  - name: second
    port: 80
  copy: *base
"""
JSON = """
{"first": 1}
{
  "text": "a \\" } { [ b",
  "spec": {
    "it\\u0065ms": [
      "first",
      {"name": "second",
       "port": 80}
    ]
  }
}
"""


@pytest.mark.parametrize(
    ("text", "path", "line"),
    [
        (YAML, (), 5),
        (YAML, ("spec", "true"), 9),
        (YAML, ("spec", "items", 1), 12),
        (YAML, ("spec", "items", 1, "port"), 13),
        (YAML, ("spec", "items", 1, "absent", "too"), 12),
        (YAML, ("spec", "shared"), 6),
        (YAML, ("spec", "copy", "shared"), 6),
        (YAML.replace("\n", "\r\n"), ("spec", "items", 1, "port"), 13),
        (YAML.replace("first", '"a\u2028b\x85c"'), ("spec", "items", 1, "port"), 13),
        ("# a comment that a lone CR ends\ra: 1", (), 1),
        (JSON, (), 3),
        (JSON, ("spec", "items", 0), 7),
        (JSON, ("spec", "items", 1, "port"), 9),
        (JSON, ("spec", "absent"), 5),
        ("x: 1\ny2:\n  port: 1\n", ("x", "port"), 1),
        ("# port: 1\nx:\n  port: 2\n", ("x", "port"), 3),
        ('# port: 1\nx:\n  "p\\x6frt": 2\n', ("x", "port"), 3),
        ('{"a": 1}\n---\nb: 1\nc: 2\n', ("c",), 4),
    ],
    ids=lambda value: "" if isinstance(value, str) else str(value),
)
def test_a_field_has_its_own_line_or_that_of_the_nearest_one_above(text, path, line):
    assert list(read_documents("f", text))[-1].line_of(path) == line


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("a: 1\n---\nb: 1\n c: 2\n", 4, "mapping values are not allowed"),
        ('a: 1\nb: "open\nc: 2\nd: 3\n', 2, "quoted scalar"),
        ("a: 1\nno colon\nc: 2\n", 2, "could not find expected ':'"),
        ("a:\n\tb: 1\n", 2, "indent with spaces"),
        ("a: 1\nb: {{ .Values.b }}\n", 2, "render it first"),
        ("{{- if .Values.on }}\na: 1\n{{- end }}\n", 1, "render it first"),
        ("é: é\nb: \x1b\n", 2, "control characters"),
        ("a: 1\nb: *.example.com\n", 2, "invalid YAML"),
        ("a:\xa01\nb: 2\n", 2, "no-break space"),
        ("```yaml\na: 1\n", 1, "Markdown fence"),
        ('// note\n{\n"a": 1}\n', 3, "// starts no comment"),
        ('a: "it\\\'s"\n', 1, "without a backslash"),
        ("a: 1\n--- b: 2\n", 2, "only a comment after ---"),
        ("%YAML 1.1\n---\na: 1\n", 1, "no % directive"),
        ("a: 1\n...\nb: 2\n", 3, "invalid YAML"),
        ("a: 1\r---\rb: 2\r", 1, "end lines with LF or CRLF"),
        ('{\n "a": 1\n "b": 2\n}\n', 3, "invalid JSON: expecting ',' delimiter"),
        ('{"a": 1}\n{"a": 2}\n{"a": \n', 3, "invalid JSON"),
    ],
)
def test_a_syntax_error_names_its_line(text, line, says):
    (error,) = [each for each in read_documents("f", text) if isinstance(each, ReadError)]
    assert error.line == line and says in error.message


def test_a_broken_document_does_not_hide_the_next():
    assert [type(each) for each in read_documents("f", "a: 1\n---\nb: [\n---\nc: 3\n")] == [
        Document,
        ReadError,
        Document,
    ]
