"""Templates: their syntax, the keys that they read, and the keys that a typed Secret needs."""

import pytest

from tests.packs.external_secrets.objects import external_secret, item, judge
from tests.support.judge import Judge, manifest
from webhook.engine.model import Change
from webhook.engine.settings import Settings
from webhook.packs.external_secrets.resources import PUSH_SECRET
from webhook.packs.external_secrets.rules import outlines, rule_set
from webhook.syntax.go_templates.parser import parse

EVERYTHING = [{"extract": {"key": "app"}}]
TLS = "kubernetes.io/tls"


def rendering(text, **target):
    return {"template": {"data": {"out": text}}} | target


def verdicts(lines):
    return [line.partition("]")[0].replace(" [eso.", " ") for line in lines]


@pytest.mark.parametrize(
    ("template", "path"),
    [
        ({"data": {"app.ini": "a\n {{ if 1 }}"}}, 'data["app.ini"]'),
        ({"metadata": {"labels": {"a": "a\n {{ if 1 }}"}}}, "metadata.labels.a"),
        ({"metadata": {"annotations": {"a": "a\n {{ if 1 }}"}}}, "metadata.annotations.a"),
        ({"templateFrom": [{"literal": "a\n {{ if 1 }}"}]}, "templateFrom[0].literal"),
    ],
)
def test_every_template_must_parse(said, template, path):
    assert said(target={"template": template}) == [
        f'deny [eso.template-syntax] SPEC.target.template.{path}: "if" is not closed (line 2, column 5 of the '
        "template); add its {{ end }}"
    ]


def test_a_push_secret_and_a_rewrite_have_templates_too(said):
    (line,) = judge.admit(manifest(PUSH_SECRET, "app", {"template": {"data": {"a": "{{ .any }}", "b": "{{ ."}}}))
    assert line.startswith("deny [eso.template-syntax] spec.template.data.b:")
    steps = [{"transform": {"template": text}} for text in ("{{ .value | upper }}", "{{ .value", "{{ .key }}")]
    assert [line.partition(":")[0] for line in said(dataFrom=[EVERYTHING[0] | {"rewrite": steps}])] == [
        "deny [eso.template-syntax] SPEC.dataFrom[0].rewrite[1].transform.template",
        "warn [eso.template-keys] SPEC.dataFrom[0].rewrite[2].transform.template",
    ]


@pytest.mark.parametrize(
    ("function", "remedy"),
    [
        ("toUpper", 'write "upper", or name it in --template-functions if your operator has it'),
        ("password", 'write ".password" for a key, or name it in --template-functions if your operator has it'),
        ("env", "do without it, since the operator leaves it out on purpose"),
    ],
)
def test_an_unknown_function_is_refused_even_in_a_dead_branch(said, function, remedy):
    assert said(target=rendering("{{if false}}{{" + function + "}}{{end}}")) == [
        f'deny [eso.template-syntax] SPEC.target.template.data.out: the function "{function}" does not exist (line 1, '
        f"column 15 of the template); {remedy}"
    ]


def test_a_setting_names_further_functions():
    newer = Judge(rule_set(Settings(template_functions=("shout",))))
    assert newer.admit(external_secret(target=rendering("{{ .password | shout | b64enc }}")), complete=False) == []


@pytest.mark.parametrize(
    "text", ['hunter2 {{ "hunter2\\d" }}', '{{ "hunter2 }}', "hunter2 {{ nope `hunter2` .absent }}", "{{ 12hunter2 }}"]
)
def test_no_finding_holds_the_text(text):
    findings = judge.engine.judge(
        Change.at_rest(external_secret(target=rendering(text))), judge.world([], complete=False)
    ).findings
    assert findings and "hunter2" not in repr(findings)


def test_what_the_operator_never_runs_is_not_refused(said):
    assert verdicts(said(target=rendering("{{ nope .absent }}", creationPolicy="None"))) == [
        "warn template-syntax",
        "warn template-keys",
    ]
    config_map = {"apiVersion": "v1", "kind": "ConfigMap"}
    assert said(target={"manifest": config_map, "template": {"metadata": {"annotations": {"a": "{{ b"}}}}) == []


def test_the_former_engine_had_other_functions(said):
    assert said(target={"template": {"engineVersion": "v1", "data": {"a": "{{ .absent | base64decode }}"}}}) == []


@pytest.mark.parametrize(
    ("text", "explanation"),
    [
        (
            "{{ .pasword }}",
            'the template reads the key "pasword", which nothing fetches; add it to data, or read "password"',
        ),
        (
            "{{ .PASSWORD }}",
            'the template reads the key "PASSWORD", which nothing fetches; add it to data, or read "password"',
        ),
        ("{{ .tls.crt }}", '".tls.crt" does not read the key "tls.crt"; write (index . "tls.crt")'),
        ("{{ .password.old }}", 'the key "password" is text, and has no field "old"; parse it first, as with fromJson'),
    ],
)
def test_a_key_must_be_fetched(said, text, explanation):
    spec = {"data": [item(), item("tls.crt")], "target": rendering(text)}
    assert said(**spec) == [f"deny [eso.template-keys] SPEC.target.template.data.out: {explanation}"]
    assert verdicts(said(**spec, dataFrom=EVERYTHING)) == ["deny template-keys"] * (
        "nothing fetches" not in explanation
    )


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ('{{ .x | default "a" }}', "deny"),
        ("{{ (fromJson .x).a }}", "deny"),
        ("{{ $a := .x }}", "deny"),
        ("{{ if .x }}{{ end }}", "deny"),
        ("{{ with .x }}{{ end }}", "deny"),
        ("{{ or .x .password }}", "deny"),
        ('{{ define "a" }}{{ end }}{{ template "a" .x }}', "deny"),
        ("{{ if .password }}{{ .x }}{{ end }}{{ .x }}", "deny"),
        ("{{ if .password }}{{ .x }}{{ end }}", "warn"),
        ("{{ if .password }}{{ else if .x }}{{ end }}", "warn"),
        ("{{ with .password }}{{ else }}{{ .x }}{{ end }}", "warn"),
        ("{{ or .password (upper .x) }}", "warn"),
        ('{{ index . "x" }} {{ toJson . }}', None),
        ("{{ with fromJson .password }}{{ .x }}{{ if .y }}{{ .z }}{{ end }}{{ end }}", None),
        ("{{ range fromJson .password }}{{ .x }}{{ end }}", None),
        ("{{ $a := fromJson .password }}{{ $a.x }} {{ (fromJson .password).x }}", None),
        ('{{ define "a" }}{{ .x }}{{ end }}{{/* .x */}}{{ `{{ .x }}` }} }}{{ .password }}', None),
        ("{{ $.x }}", "deny"),
        ("{{ range fromJson .password }}{{ $.x }}{{ end }}", "warn"),
        ("{{ $ = fromJson .password }}{{ $.x }}", None),
        ("{{ $a := .password }}{{ $a.x }}", "deny"),
        ("{{ $all := . }}{{ $all.x }}", "deny"),
        ("{{ with .password }}{{ .x }}{{ end }}", "warn"),
        ("{{ with $a := .password }}{{ $a.x }}{{ end }}", "warn"),
        ("{{ $all := . }}{{ $all.password }}{{ with .password }}{{ . }}{{ $.password }}{{ end }}", None),
        ("{{ with .password }}{{ with fromJson . }}{{ .x }}{{ end }}{{ else }}{{ .password }}{{ end }}", None),
        ("{{ $a := .password }}{{ $a = fromJson $a }}{{ $a.x }}", None),
        ("{{ $a := fromJson .password }}{{ if 1 }}{{ $a := .password }}{{ end }}{{ $a.x }}", None),
        ("{{ $a := .password | fromJson }}{{ with $a }}{{ $b := .x }}{{ $b.y }}{{ end }}", None),
        ("{{ range $value := . }}{{ $value.x }}{{ end }}", None),
        ('{{ define "a" }}{{ $.x }}{{ end }}{{ template "a" fromJson .password }}', None),
    ],
)
def test_only_a_read_that_always_happens_is_refused(said, text, verdict):
    assert verdicts(said(target=rendering(text))) == ([f"{verdict} template-keys"] if verdict else [])


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("{{ .Release.Name }}", "deny"),
        ("{{ $.Values.a.b | quote }}", "deny"),
        ("{{ .login.user }}", "deny"),
        ("{{ (.login).user }}", "deny"),
        ('{{ (index . "db-login").user }}', "deny"),
        ('{{ $a := index . "db-login" }}{{ $a.user }}', "deny"),
        ('{{ if hasKey . "login" }}{{ .login.user }}{{ end }}', None),
        ('{{ (index . "db-login" | fromJson).user }} {{ (index (fromJson .login) "a").b }}', None),
        ('{{ with fromJson .login }}{{ (index . "a").b }}{{ (.a).b }}{{ end }}', None),
        ('{{ (.login | fromJson).user.name }} {{ index . "tls.crt" }}', None),
        ("{{ with fromJson .login }}{{ .user.name }}{{ end }}", None),
    ],
)
def test_a_text_has_no_fields_whatever_is_fetched(said, text, verdict):
    expected = [f"{verdict} template-keys"] if verdict else []
    assert verdicts(said(dataFrom=EVERYTHING, target=rendering(text))) == expected
    assert verdicts(judge.admit(manifest(PUSH_SECRET, "app", rendering(text)))) == expected


@pytest.mark.parametrize(
    ("text", "verdict", "fault"),
    [
        ("{{ htpasswd .password }}", "deny", '"htpasswd" takes 3 arguments, and gets 1 (line 1, column 4'),
        ('{{ .password | replace "a" }}', "deny", '"replace" takes 3 arguments, and gets 2'),
        ("{{ .password | b64enc .password }}", "deny", '"b64enc" takes 1 argument, and gets 2'),
        ('{{ printf "%s" b64enc .password }}', "deny", '"b64enc" takes 1 argument, and gets 0'),
        ("{{ .password b64enc }}", "deny", "a value is given 1 argument (line 1, column 4"),
        ('{{ .password default "a" }}', "deny", "a value is given 2 arguments"),
        ('{{ "otter:" .password }}', "deny", "a value is given"),
        ('{{ "otter:" | .password }}', "deny", "a value is given"),
        ('{{ $a := .password }}{{ $a "b" }}', "deny", "a value is given"),
        ('{{ .password | (printf "%s") }}', "deny", "a value is given"),
        ("{{ range fromJson .password }}{{ . upper }}{{ end }}", "warn", "a value is given"),
        ("{{ .password | now }}", "deny", '"now" takes 0 arguments, and gets 1'),
        ("{{ if eq .password }}{{ end }}", "deny", '"eq" takes at least 2 arguments, and gets 1'),
        ("{{ if .password }}{{ trim }}{{ end }}{{ trim }}", "deny", "gets 0 (line 1, column 41"),
        ('{{ htpasswd "otter" .password }}', "warn", "unless your operator is older"),
        ("{{ if .password }}{{ trim }}{{ end }}", "warn", '"trim"'),
        ("{{ range fromJson .password }}{{ trim . . }}{{ end }}", "warn", '"trim"'),
        ("{{ or .password (trim) }}", "warn", '"trim"'),
        ('{{ define "a" }}{{ trim }}{{ end }}{{ .password }}', "warn", '"trim"'),
    ],
)
def test_a_function_gets_as_many_arguments_as_it_takes(said, text, verdict, fault):
    (line,) = said(target=rendering(text))
    assert line.startswith(f"{verdict} [eso.template-syntax]") and fault in line


@pytest.mark.parametrize(
    "text",
    [
        '{{ .password | trimSuffix "=" | printf "%s:%s" "otter" | quote }}',
        '{{ htpasswd "otter" .password "bcrypt" }}',
        '{{ date "2006" now }} {{ now.Format "2006" }} {{ .password | now.Format }} {{ (now).Year }}',
        '{{ $a := now }}{{ $a.Format .password }}{{ with now }}{{ .Format "2006" }}{{ end }}',
        '{{ list }} {{ push (list 1 2 3) .password }} {{ default "a" }} {{ round 1.5 0 }} {{ round 1.5 0 0.5 }}',
        "{{ $a := .password | upper }}{{ $a | eq 1 }}{{ .password | and 1 }}",
    ],
)
def test_calls_that_go_takes(said, text):
    assert said(target=rendering(text)) == []


def test_each_template_is_parsed_once(monkeypatch):
    parsed = []
    monkeypatch.setattr(outlines, "parse", lambda text: parsed.append(text) or parse(text))
    assert judge.admit(external_secret(target=rendering("{{ .password }}")), complete=False) == []
    assert parsed == ["{{ .password }}"]


def test_deep_nesting_is_walked(said):
    text = "{{ if 1 }}" * 3000 + "{{ " + "(" * 3000 + ".x" + ")" * 3000 + " }}" + "{{ end }}" * 3000
    assert verdicts(said(target=rendering(text))) == ["warn template-keys"]


def test_an_update_is_refused_only_for_a_new_fault():
    old = external_secret(target=rendering("{{ .x }}"))
    assert judge.admit(external_secret(target=rendering("moved {{ .x }}")), old=old, complete=False) == []
    new = external_secret(target=rendering("{{ .x }}{{ .y }}"))
    assert verdicts(judge.admit(new, old=old, complete=False)) == ["deny template-keys"]


@pytest.mark.parametrize(
    ("secret_type", "keys"),
    [
        ("tls", ["tls.crt", "tls.key"]),
        ("dockerconfigjson", [".dockerconfigjson"]),
        ("dockercfg", [".dockercfg"]),
        ("ssh-auth", ["ssh-privatekey"]),
        ("basic-auth", ["username"]),
    ],
)
def test_a_typed_secret_needs_its_keys(said, secret_type, keys):
    template = {"type": f"kubernetes.io/{secret_type}"}
    assert said(data=[item(key) for key in keys], target={"template": template}) == []
    assert said(target={"template": template | {"data": dict.fromkeys(keys, "{{ .password }}")}}) == []
    lines = said(data=[item("other")], target={"template": template})
    assert verdicts(lines) == ["deny secret-type"] * len(keys)
    assert all(f'needs the key "{key}"' in line for key, line in zip(keys, lines, strict=True))


def test_a_template_hides_the_fetched_keys_unless_it_merges(said):
    template = {"type": TLS, "data": {"tls.crt": "{{ toJson . }}"}}
    for fetch in ({"data": [item("tls.key")]}, {"dataFrom": EVERYTHING}):
        assert said(**fetch, target={"template": template | {"mergePolicy": "Merge"}}) == []
        assert said(**fetch, target={"template": template}) == [
            'deny [eso.secret-type] SPEC.target.template.type: a Secret of type "kubernetes.io/tls" needs the key '
            '"tls.key"; add it to template.data, or fetch it and set template.mergePolicy to Merge'
        ]


@pytest.mark.parametrize(
    "target",
    [
        {"template": {"type": TLS, "templateFrom": [{"literal": "a: b"}]}},
        {"manifest": {"apiVersion": "v1", "kind": "ConfigMap"}},
        *({"creationPolicy": policy} for policy in ("Merge", "CreateOrMerge", "None")),
    ],
)
def test_keys_that_may_come_from_elsewhere_are_not_missed(said, target):
    assert said(target={"template": {"type": TLS}} | target) == []


@pytest.mark.parametrize(
    ("before", "after", "warns"),
    [
        ({}, {"template": {"type": "a"}}, True),
        ({"template": {"type": "a"}}, {"name": "app", "template": {"type": "Opaque"}}, True),
        ({}, {"template": {"type": "Opaque"}}, False),
        ({"template": {"type": "a"}}, {}, False),
        ({}, {"name": "other", "template": {"type": "a"}}, False),
        ({"creationPolicy": "None"}, {"template": {"type": "a"}}, False),
        ({"creationPolicy": "Merge"}, {"creationPolicy": "Merge", "template": {"type": "a"}}, False),
    ],
)
def test_another_type_for_the_same_secret_warns(before, after, warns):
    lines = judge.admit(external_secret(target=after), old=external_secret(target=before), complete=False)
    assert verdicts(lines) == ["warn secret-type"] * warns


def test_a_key_that_is_a_placeholder_may_be_any(said):
    template = {"type": TLS, "mergePolicy": "Merge", "data": {"tls.crt": "{{ .chain }}"}}
    assert said(data=[item("${KEY}")], target={"template": template}) == []


@pytest.mark.parametrize("text", ["{{ NAME }}", "{{ $NAME }}"])
def test_a_fault_whose_name_is_not_shown_is_still_told_from_the_old_one(text):
    old, new = (external_secret(target=rendering(text.replace("NAME", name))) for name in ("hunter2", "hunter3"))
    assert judge.admit(old, old=old, complete=False) == []
    assert verdicts(judge.admit(new, old=old, complete=False)) == ["deny template-syntax"]
