"""The real kubectl must read what we read, and read back what we write."""

import json
import random
import subprocess

import pytest

from tests.repo.yaml_examples import REFUSED, VALUES, sample
from tools.binaries import binary
from webhook.engine.errors import InputError
from webhook.repo.reader import read_objects
from webhook.reports.writer import as_yaml

CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: samples.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Sample, plural: samples}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""
READABLE = {text: value for text, value in VALUES.items() if value is not REFUSED}


@pytest.fixture(scope="module")
def stored_spec(cluster):
    """What the API server would store for a file, when the kind has no schema."""
    crd = cluster.folder / "crd.yaml"
    crd.write_text(CRD)
    cluster.install_crds([crd])

    def create(file):
        output = cluster.kubectl("create", "--dry-run=server", "--validate=false", "-o", "json", "-f", file).stdout
        return json.loads(output)["spec"]

    return create


@pytest.fixture
def saved(tmp_path):
    def save(content):
        file = tmp_path / "sample.yaml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return save


def exact(value):
    """Tells 1 from true and from 1.0. Go writes a float under 1e21 in plain digits, which Python takes for an int."""
    if isinstance(value, dict):
        return {key: exact(member) for key, member in value.items()}
    if isinstance(value, list):
        return [exact(member) for member in value]
    return repr(float(value) if type(value) is int and not -(2**63) <= value < 2**63 else value)


def mapping_of(texts):
    return sample("") + "".join(f"  case{index}: {text}\n" for index, text in enumerate(texts))


def by_text(texts, spec):
    return {text: exact(spec[f"case{index}"]) for index, text in enumerate(texts)}


def generated_scalars(count):
    pieces = [*"0011789__..+-eExXoObBaf:", "00", "0x", "0o", "0b", "e+", "e-", "e3", "22", "2024-01-05", "T10:00:00Z"]
    pieces += ["9223372036854775807", "18446744073709551615", "7" * 22, "f" * 15, "1" * 63, "y", "No", "null", "~"]
    chance = random.Random(1)
    texts = {"".join(chance.choices(pieces, k=chance.randint(1, 5))) for _ in range(count)}
    return sorted(text for text in texts if text != "-" and not text.endswith(":"))


def generated_strings(count):
    pieces = [
        *" \t\n\r:#-?&*!|>'\"%@`,[]{}\\a1é\x00\x1b\x7f\x85\xa0\u2028\u202e\ufeff😀",
        "---",
        "...",
        "::",
        "##[",
        "<<",
    ]
    chance = random.Random(2)
    return sorted({"".join(chance.choices(pieces, k=chance.randint(0, 6))) for _ in range(count)})


def test_the_examples_have_the_values_that_kubectl_gives_them(stored_spec, saved):
    assert by_text(READABLE, stored_spec(saved(mapping_of(READABLE)))) == exact(READABLE)


@pytest.mark.parametrize("texts", [list(READABLE), generated_scalars(12_000)], ids=["examples", "generated"])
def test_we_read_the_values_that_kubectl_reads(stored_spec, saved, texts):
    file = saved(mapping_of(texts))
    (ours,) = read_objects([str(file)])
    assert by_text(texts, ours["spec"]) == by_text(texts, stored_spec(file))


def test_we_read_the_keys_that_kubectl_reads(stored_spec, saved):
    # Leaves out those that kubectl refuses as a key: nulls, and integers that need all 64 bits.
    keys = [text for text in generated_scalars(12_000) if len(text) < 17 and text not in ("~", "null")]
    texts = [f"\n    {key}: 1" for key in keys]
    file = saved(mapping_of(texts))
    (ours,) = read_objects([str(file)])
    assert by_text(texts, ours["spec"]) == by_text(texts, stored_spec(file))


def test_kubectl_reads_back_what_we_write(stored_spec, saved):
    strings = [*generated_scalars(3000), *generated_strings(3000), *(text for text in VALUES if len(text) < 100)]
    numbers = [1e-7, 1.5e300, -0.25, 2**63 - 1, 1e19]
    spec = {"values": [*strings, *READABLE.values(), *numbers], "keys": dict.fromkeys(strings, 1), "last": "a\n\n"}
    obj = {"apiVersion": "example.com/v1", "kind": "Sample", "metadata": {"name": "sample"}, "spec": spec}
    assert exact(stored_spec(saved(as_yaml([obj])))) == exact(spec)


def kubectl_reads(file):
    """The names and specs that kubectl finds with no cluster, or REFUSED."""
    command = [
        binary("kubectl"),
        "label",
        "--local",
        "-f",
        file,
        "seen=yes",
        "-o",
        "jsonpath={.metadata.name} {.spec}\n",
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, env={"HOME": str(file.parent)})
    if result.returncode:
        return REFUSED
    return [(name, json.loads(spec)) for name, spec in (line.split(" ", 1) for line in result.stdout.splitlines())]


def we_read(file):
    try:
        return [(each["metadata"]["name"], each["spec"]) for each in read_objects([str(file)])]
    except InputError:
        return REFUSED


A, B = sample("é", "a"), sample(2, "b")
JSON_A, JSON_B = (
    f'{{"apiVersion": "example.com/v1", "kind": "Sample", "metadata": {{"name": "{name}"}}, "spec": {{"v": {value}}}}}'
    for name, value in (("a", '"\\ud83d\\ude00 \\ud800 \\/"'), ("b", "[1.0, 1e3, 0.5]"))
)
FILES_THAT_WORK = {
    "empty documents": f"---\n---\n# nothing\n---\n{A}--- # note\nnull\n---\n{B}---",
    "no space before the comment": f"{A}---#note\n{B}",
    "document ends": f"{A}...\n---\n{B}...\n",
    "CRLF": f"{A}---\n{B}".replace("\n", "\r\n"),
    "BOM": f"---\n{A}---\n{B}".encode("utf-8-sig"),
    "UTF-16": f"{A}---\n{B}".replace("\n", "\r\n").encode("utf-16"),
    "BOM in a later document": f"{A}---\n\ufeff{B}",
    "block scalar without a last newline": sample("|\n    text").rstrip(),
    "JSON with a BOM": JSON_A.encode("utf-8-sig"),
    "JSON stream": f"{JSON_A}\n{JSON_B}{JSON_A}",
    "JSON, then YAML": f"{JSON_A}\n---\n{B}",
    "JSON documents between separators": f"{JSON_B}\n---\n{JSON_B}\n",
    "JSON with a trailing comma": JSON_B.replace("0.5", "0.5,"),
    "flow YAML": "{apiVersion: example.com/v1, kind: Sample, metadata: {name: a}, spec: {v: y}}",
    "List": f'{{"apiVersion": "v1", "kind": "List", "items": [{JSON_A}, {JSON_B}]}}',
    "typed list": "apiVersion: example.com/v1\nkind: SampleList\nitems:\n- {metadata: {name: a}, spec: {v: 1}}\n",
}
FILES_THAT_FAIL = {
    "text after the separator": f"{A}--- {JSON_B}\n",
    "long separator": f"{A}-----\n{B}",
    "directive": f"%YAML 1.1\n---\n{A}",
    "alias of an earlier document": f"{sample('&a 1')}---\n{sample('*a')}",
    "JSON array": f"[{JSON_A}]",
    "two JSON values, then YAML": f"{JSON_A}\n{JSON_B}\n---\n{B}",
    "no kind": A.replace("kind", "Kind"),
    "tab": A.replace("  value", "\tvalue"),
    **{text: sample(text) for text, value in VALUES.items() if value is REFUSED},
}


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize("name", FILES_THAT_WORK)
def test_we_find_the_objects_that_kubectl_finds(saved, name):
    file = saved(FILES_THAT_WORK[name])
    assert we_read(file) == kubectl_reads(file) != REFUSED


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize("name", FILES_THAT_FAIL)
def test_we_refuse_what_kubectl_refuses(saved, name):
    file = saved(FILES_THAT_FAIL[name])
    assert (we_read(file), kubectl_reads(file)) == (REFUSED, REFUSED)


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize(
    ("content", "kept"),
    [(f"{B}...\n{A}", [("b", {"value": 2})]), (A.encode("latin-1"), [("a", {"value": "\ufffd"})])],
    ids=["a document with no separator", "Latin-1"],
)
def test_we_also_refuse_what_kubectl_silently_loses(saved, content, kept):
    file = saved(content)
    assert (we_read(file), kubectl_reads(file)) == (REFUSED, kept)
