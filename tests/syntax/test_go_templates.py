import pytest

from tests.support.cases import recorded
from webhook.packs.external_secrets.rules.functions import FUNCTIONS
from webhook.syntax.go_templates.errors import TemplateSyntaxError, line_and_column
from webhook.syntax.go_templates.parser import parse
from webhook.syntax.go_templates.tree import (
    Action,
    Break,
    Chain,
    Constant,
    Continue,
    DotField,
    Function,
    If,
    Invoke,
    Pipeline,
    Range,
    Text,
    Variable,
    With,
)


def parses(text):
    try:
        return parse(text).functions.keys() <= FUNCTIONS
    except TemplateSyntaxError:
        return False


def only(operand):
    return Pipeline(operand.position, ((operand,),))


def test_agrees_with_go_on_the_recorded_templates():
    cases = recorded("go-templates")
    assert len(cases) == 805
    assert [case for case in cases if parses(case["template"]) != case["parses"]] == []


def test_a_pipeline_holds_its_commands_and_variables():
    template = parse("{{ $x := (f .a.b).c $.d | g . }}")
    inner = Pipeline(9, ((Function(10, "f"), DotField(12, ("a", "b"))),))
    commands = ((Chain(9, inner, ("c",)), Variable(20, "$", ("d",))), (Function(26, "g"), DotField(28, ())))
    assert template.body == (Action(3, Pipeline(3, commands, ("$x",))),)
    assert template.functions == {"f": 10, "g": 26}
    assert parse("{{ $ = 1 }}").body[0].pipeline.assigns


def test_trim_markers_take_white_space_and_comments_leave_nothing():
    body = parse("a \n{{- /* {{ */ -}}\t b {{ -3 }} \n {{- 3  -}} \xa0}}").body
    assert [node.value for node in body if isinstance(node, Text)] == [b"a", b"b ", b"\xc2\xa0}}"]
    assert [node.pipeline.commands[0][0].value for node in body if isinstance(node, Action)] == [-3, 3]


def test_else_chains_nest_and_share_one_end():
    inner = If(15, only(DotField(18, ("b",))), (Text(22, b"y"),), (Text(31, b"z"),))
    assert parse("{{if .}}{{else if .b}}y{{else}}z{{end}}").body == (If(2, only(DotField(5, ())), (), (inner,)),)
    (outer,) = parse("{{with .a}}{{else with .b}}{{end}}").body
    assert [type(outer), *map(type, outer.otherwise)] == [With, With]


def test_a_range_has_two_variables_and_can_be_left():
    (loop,) = parse("{{range $k, $v := .}}{{break}}{{continue}}{{end}}").body
    assert loop == Range(2, Pipeline(8, ((DotField(18, ()),),), ("$k", "$v")), (Break(23), Continue(32)), ())


def test_definitions_stand_apart_and_a_blank_one_gives_way():
    template = parse('{{define "a"}} {{end}}{{block "a" .}}x{{end}}{{define "a"}}{{end}}{{template "b"}}')
    assert template.definitions == {b"a": (Text(37, b"x"),)}
    assert template.body == (Invoke(24, b"a", only(DotField(34, ()))), Invoke(68, b"b", None))


@pytest.mark.parametrize(
    ("literal", "value"),
    [
        (r'"a\t\"\xff\377\u00e9é"', b'a\t"\xff\xff\xc3\xa9\xc3\xa9'),
        ("`a\\d\r\n}}`", b"a\\d\n}}"),
        ("'é'", 233),
        (r"'\''", 39),
        ("0x_fE", 254),
        ("-017", -15),
        ("1_000", 1000),
        ("1e3", 1000.0),
        (".5", 0.5),
        ("0x1p-2", 0.25),
        ("1-2i", 1 - 2j),
        ("true", True),
        ("nil", None),
    ],
)
def test_constants_have_their_values(literal, value):
    constant = parse("{{" + literal + "}}").body[0].pipeline.commands[0][0]
    assert (constant, type(constant.value)) == (Constant(2, value), type(value))


@pytest.mark.parametrize(
    ("text", "position", "reason"),
    [
        ("{{ .api-key }}", 3, 'the field ".api-key" has a "-" in its name'),
        ("{{ .a-}}", 5, '"-" cannot follow ".a"'),
        ("{{-.a }}", 2, "a number is malformed or too large"),
        ("{{ .a - }}", 6, '"-" is out of place'),
        ("x {{ .a", 2, '"{{" is not closed'),
        ("{{ .a }", 6, 'a single "}" does not close an action'),
        ("{{ .a² }}", 5, '"²" cannot stand in an action'),
        ('{{ "hunter2 }}', 3, "a quotation mark is not closed"),
        (r'{{ "hunter\d" }}', 10, 'a backslash before "d" starts no valid escape'),
        (r'{{ "\ud800" }}', 4, 'a backslash before "u" starts no valid escape'),
        ("{{ 'hunter2' }}", 3, "single quotes hold exactly one character"),
        ('{{ "a""hunter2" }}', 6, "a constant is out of place"),
        ("{{ 18446744073709551616 }}", 3, "a number is malformed or too large"),
        ("{{/* a */ }}", 0, "a comment is not closed"),
        ("{{ }}", 3, 'a value is missing before "}}"'),
        ("{{ (.a }}", 3, '"(" is not closed'),
        ("{{ f(.a) }}", 4, '"(" is out of place'),
        ('{{ .a | "b" }}', 8, 'what follows "|" is no function'),
        ("{{if .a}}{{else if .b}}", 2, '"if" is not closed'),
        ("{{if .a}}{{else with .b}}{{end}}", 16, '"with" is out of place'),
        ("{{if .a}}{{else}}{{else}}{{end}}", 19, '"else" is out of place'),
        ("{{end}}", 2, '"end" is out of place'),
        ("{{if $x := 1}}{{end}}{{$x}}", 23, "a variable is not declared"),
        ('{{$x := 1}}{{define "a"}}{{$x}}{{end}}', 27, "a variable is not declared"),
        ("{{range .}}{{else}}{{break}}{{end}}", 21, '"break" is out of place'),
        ("{{$a, $b := .}}", 4, '"," is out of place'),
        ('{{if 1}}{{define "a"}}{{end}}{{end}}', 10, '"define" is out of place'),
        ('{{define "a"}}x{{end}}{{define "a"}}y{{end}}', 24, "a template is defined twice"),
    ],
)
def test_an_error_gives_the_place_and_at_most_one_token(text, position, reason):
    with pytest.raises(TemplateSyntaxError) as caught:
        parse(text)
    assert (caught.value.position, caught.value.reason) == (position, reason)
    assert "hunter" not in caught.value.remedy


@pytest.mark.parametrize(
    "text", ["{{ .a | }}", "{{ $x = 1 }}", "{{ $x := $x }}", "{{if 1}}{{$x := 1}}{{else}}{{$x}}{{end}}", "{{ now.A }}"]
)
def test_oddities_that_go_accepts(text):
    assert parses(text)


def test_depth_is_limited_only_where_go_limits_it():
    assert parses("{{if 1}}" * 20_000 + "{{end}}" * 20_000)
    assert parses("{{" + "(" * 10_000 + "1" + ")" * 10_000 + "}}")
    assert not parses("{{" + "(" * 10_001 + "1" + ")" * 10_001 + "}}")


def test_lines_and_columns_count_from_one():
    assert [line_and_column("ab\nc", position) for position in (0, 2, 3)] == [(1, 1), (1, 3), (2, 1)]
