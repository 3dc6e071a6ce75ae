"""Keys, values and hashes, as the operator has them."""

import pytest

from webhook.engine.fields import Field
from webhook.packs.external_secrets.supported.kinds import DataFromItem
from webhook.packs.external_secrets.sync import documents, keys, marks
from webhook.packs.external_secrets.sync.errors import Failure
from webhook.packs.external_secrets.sync.specs import read_spec


def shaped(data, *rewrite, **reading):
    item = read_spec(Field({"find": reading, "rewrite": list(rewrite)}), DataFromItem)
    return keys.shaped(data, item.rewrite, item.find)


def test_the_hashes_are_the_operators():
    assert marks.data_hash({"b": b"hi", "a": b""}) == "1502c667c51473986903f433f5b890c4894c7a52d989ccf189512419"
    obj = {"metadata": {"namespace": "shop", "name": "db", "generation": 3, "labels": {"x": "y"}}}
    assert marks.creator(obj) == "5cb53bbbf776b3913df48671d8f6ea51a705aac7e8938ae122b52eba"
    assert marks.version(obj) == "3-fd1d8c11508486849f4dcb736cf5b29bfa413eabf280ce1388bf6635"
    assert marks.field_manager("a" * 27).endswith("io/" + "a" * 27) and "io/sha3/" in marks.field_manager("a" * 28)


@pytest.mark.parametrize(
    ("source", "target", "key"),
    [
        ("(.*)", "p_$1", "p_a-b"),
        ("(?P<x>a)-", "${x}_", "a_b"),
        ("(a)", "$1_x", "-b"),
        ("-|b", "", "a"),
        ("x*", ".", ".a.-.b."),
    ],
)
def test_a_rewrite_expands_as_go_does(source, target, key):
    assert shaped({"a-b": b"1"}, {"regexp": {"source": source, "target": target}}) == {key: b"1"}


def test_keys_are_converted_only_without_a_rewrite():
    assert shaped({"a/b": b"1"}) == {"a_b": b"1"}
    assert shaped({"a/b": b"1"}, conversionStrategy="Unicode") == {"a_U002f_b": b"1"}
    with pytest.raises(Failure, match='the key "A/B"'):
        shaped({"a/b": b"1"}, {"transform": {"template": "{{ .value | upper }}"}})


def test_two_keys_that_become_one_lose_no_value():
    with pytest.raises(Failure, match='two keys both become "a_b"'):
        shaped({"a/b": b"1", "a_b": b"2"})


def test_a_merge_takes_the_keys_in_order_and_those_with_priority_last():
    data = {"a": b'{"x": 1, "y": "a"}', "b": b'{"y": "b"}'}
    assert shaped(data, {"merge": {"conflictPolicy": "Ignore"}}) == {"x": b"1", "y": b"b"}
    into = {"conflictPolicy": "Ignore", "priority": ["a"], "strategy": "JSON", "into": "all"}
    assert shaped(data, {"merge": into}) == data | {"all": b'{"x":1,"y":"a"}'}
    with pytest.raises(Failure, match='repeats the field "y"'):
        shaped(data, {"merge": {}})


@pytest.mark.parametrize(
    ("strategy", "value", "result"),
    [
        ("Base64", b"/wA=\n", b"\xff\x00"),
        ("Base64URL", b"_wA=", b"\xff\x00"),
        ("Auto", b"_wA=", b"\xff\x00"),
        ("Auto", b"/wA", b"/wA"),
        ("None", b"/wA=", b"/wA="),
    ],
)
def test_decoding(strategy, value, result):
    assert shaped({"a": value}, decodingStrategy=strategy) == {"a": result}


@pytest.mark.parametrize(
    "reading", [{"decodingStrategy": "Base64URL"}, {"decodingStrategy": "Base64", "nullBytePolicy": "Fail"}]
)
def test_a_value_that_cannot_be_taken_is_not_shown(reading):
    with pytest.raises(Failure, match=r'^the key "a": the value (is not Base64URL with padding|holds a NUL byte)'):
        shaped({"a": b"/wA="}, **reading)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (r"tls\.crt", b"pem"),
        ("list.1.n", b"1000000000000000000000"),
        ("list.0", b""),
        ("list.2", None),
        ("none.x", None),
        ("users.otter@shop", b"a"),
        ("users.@type", b"b"),
    ],
)
def test_a_property_is_a_path(path, value):
    json = b'{"tls.crt": "pem", "list": [null, {"n": 1e21}], "users": {"otter@shop": "a", "@type": "b"}}'
    assert documents.property_of(json, path) == value


@pytest.mark.parametrize("path", ["list.#", "l*", "@this", "list.@reverse.0", "@dig:a", "a|b"])
def test_a_query_is_refused(path):
    with pytest.raises(Failure, match="GJSON query, which is not supported"):
        documents.property_of(b"{}", path)
