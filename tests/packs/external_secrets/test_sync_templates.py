import pytest

from tests.support.cases import recorded
from tests.support.paths import ROOT
from webhook.packs.external_secrets.rules.functions import FUNCTIONS as UPSTREAMS
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.templates import render
from webhook.syntax.go_templates.functions import FUNCTIONS

# What Go's recorded outputs were rendered from.
DATA = {"user": b"otter", "password": b'p<a>ss "w"', "host": b" db.example ", "empty": b"", "api-key": b"k-1"}


def test_renders_what_go_rendered():
    cases = [case for case in recorded("go-templates") if "output" in case]
    assert len(cases) > 100
    assert [case for case in cases if render(case["template"], DATA).decode() != case["output"]] == []


def test_no_function_is_offered_that_the_operator_lacks():
    assert FUNCTIONS.keys() <= UPSTREAMS


def test_the_docs_list_every_function():
    page = (ROOT / "docs/sync-secrets.md").read_text()
    assert [name for name in FUNCTIONS if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("template", "output"),
    [
        ('{{ "/wA=" | b64dec }}', b"\xff\x00"),
        ('{{ "/wA=" | b64dec | trim | b64enc }}', b"/wA="),
        ('[{{ index . "absent" }}]', b"[]"),
        ('{{ index . "absent" | default "x" }}', b"x"),
        ('{{ dict "b" .user "a" (list 1 true) | toJson }}', b'{"a":[1,true],"b":"otter"}'),
        ("{{ .password | toJson }}", rb'"p\u003ca\u003ess \"w\""'),
        ('{{ (fromJson `{"a": {"b": 1.5}}`).a.b }}', b"1.5"),
        ('{{ range $i, $x := splitList "," "a,b" }}{{ $i }}={{ $x | quote }};{{ end }}', b'0="a";1="b";'),
        ('{{ define "u" }}<{{ . }}>{{ end }}{{ template "u" .user }}', b"<otter>"),
        ('{{ join "," .user }} {{ join "," 5 }} {{ join "," (list 1 .user) }}', b"otter 5 1,otter"),
        ('{{ printf "%s:%d" .user 5 | nindent 2 }}', b"\n  otter:5"),
    ],
)
def test_renders(template, output):
    assert render(template, DATA) == output


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ('a\n{{ .absent | default "x" }}', 'line 2, column 4: there is no key "absent"'),
        ("{{ .password.upper }}", 'there is no key "upper"'),
        ('{{ if false }}{{ env "HOME" }}{{ end }}', 'the function "env" is not supported'),
        ("{{ .password | b64dec }}", "b64dec: the value is not base64"),
        ("{{ .password | fromJson }}", "fromJson: the value is not JSON"),
        ('{{ "/wA=" | b64dec | toJson }}', "a binary value cannot be treated as text"),
        ("{{ indent .password 1 }}", "indent does not take these arguments"),
        ("{{ indent 2000000 .password }}", "larger than 1 MiB"),
        ("{{ $x := .password }}{{ range 99 }}{{ $x = print $x $x }}{{ end }}", "larger than 1 MiB"),
        ("{{ range 999 }}{{ range 999 }}{{ end }}{{ end }}", "more than 200,000 steps"),
        ('{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', "nested too deeply"),
    ],
)
def test_fails_by_name_and_shows_no_value(template, said):
    with pytest.raises(Failure) as failure:
        render(template, DATA)
    assert said in str(failure.value) and "p<a>ss" not in str(failure.value)


def test_a_template_from_a_secret_is_not_quoted():
    with pytest.raises(Failure, match=r"^line 1, column 4: the template fails here$"):
        render("{{ hunter2 }}", DATA, is_secret=True)


@pytest.mark.parametrize("text", ["{{hunter2}}", "{{$hunter2}}", "{{hunter2!}}", "{{$hunter2 = 1}}", "{{end hunter2}}"])
def test_a_failure_does_not_quote_a_password_between_braces(text):
    with pytest.raises(Failure, match="line 1, column") as failure:
        render(text, DATA)
    assert "hunter2" not in str(failure.value)
