"""Fuzzes the manifest reader with atheris, which is no dependency of the project.

    pip install atheris
    python tests/fuzz/fuzz_reader.py -max_total_time=180 -timeout=5

Any input must give manifests or errors and never an exception. Every field of a manifest must have a line, and what we
write must read back the same.
"""

import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

with atheris.instrument_imports(include=["webhook"]):
    from tests.repo.yaml_examples import VALUES, sample
    from webhook.repo.documents import Document, ReadError, read_documents
    from webhook.repo.files import as_text
    from webhook.repo.reader import Tree, add_file
    from webhook.reports.escaping import as_json, holds_command
    from webhook.reports.writer import as_yaml

JSON = (
    '{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "A", "b": [1.5, "\\ud83d", null]}]}\n'
)
SEEDS = [
    *(sample(text).encode() for text in VALUES if len(text) < 200),
    f"# note\n---\n{sample('|+')}    a\n\n--- # next\n{sample('>-')}    b\n".encode(),
    f"{sample(1)}  ? c\n  : - &d {{e: f}}\n    - *d\n".encode(),
    sample('"::a ##[b] \\x1b\\u2028\\n"').encode("utf-16"),
    b"apiVersion: v1\nkind: ThingList\nitems:\n- metadata: {name: a}\n",
    JSON.encode() * 2,
    f"{JSON}---\n{sample(1)}".encode(),
]


def paths_in(value, path=()):
    yield path
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, member in members:
        yield from paths_in(member, (*path, step))


def read(content):
    text = as_text("input", content)
    if isinstance(text, ReadError):
        return
    tree = Tree()
    add_file(tree, "input", text, named=len(content) % 2 == 0)
    lines = range(1, text.count("\n") + 2)
    for error in tree.errors:
        assert error.line in lines and error.message.isprintable(), error
    for manifest in tree.manifests:
        for path, _ in zip(paths_in(manifest.object), range(200), strict=False):
            assert manifest.line_of(path) in lines, path
        written = as_yaml([manifest.object])
        assert not holds_command(written + as_json(manifest.object)), written
        (again,) = read_documents("output", written)
        assert isinstance(again, Document) and repr(again.value) == repr(manifest.object), written


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS):
            Path(corpus, str(index)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], read)
        atheris.Fuzz()
