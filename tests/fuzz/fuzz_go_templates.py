"""Fuzzes the Go template parser with atheris, which is no dependency of the project.

    pip install atheris
    python -m tests.fuzz.fuzz_go_templates -max_total_time=180 -timeout=5

Any text must give a tree or a syntax error and never another exception. An error must point into the text, and be
printable.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["webhook"]):
    from tests.support.cases import recorded
    from webhook.syntax.go_templates.errors import TemplateSyntaxError
    from webhook.syntax.go_templates.parser import parse

SEEDS = [
    *(case["template"] for case in recorded("go-templates")[:200]),
    '{{define "a"}}{{range $k, $v := .}}{{break}}{{else}}{{$k = 1}}{{end}}{{end}}',
    '{{block `b` .}}{{template "a"}}{{end}}',
    r"""{{ print 0x1p-2 1_0 0o7 0b1 1+2i '\'' "\u00e9\377\xff" nil (f).a }}{{- /* c */ -}}""",
]


def read(content):
    text = content.decode(errors="surrogateescape")
    try:
        template = parse(text)
    except TemplateSyntaxError as error:
        assert 0 <= error.position < len(text) and (error.reason + error.remedy).isprintable(), error
    else:
        assert all(text.startswith(name, position) for name, position in template.functions.items())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS):
            Path(corpus, str(index)).write_text(seed)
        atheris.Setup([*sys.argv, corpus], read)
        atheris.Fuzz()
