import json

from webhook.syntax.nesting import MAX_DEPTH, cut_below_the_limit, nests_too_deeply


def test_only_what_is_too_deep_is_cut():
    deep = '{"a": ["]", ' * 2000 + "1" + "]}" * 2000
    cut = json.loads(cut_below_the_limit(f'{{"one": {deep}, "text": "[[\\"{{", "two": {deep}, "last": [1]}}'.encode()))
    assert (cut["text"], cut["last"], cut["one"] == cut["two"]) == ('[["{', [1], True)
    assert not nests_too_deeply(cut) and nests_too_deeply([cut])
    at_the_limit = b"[" * MAX_DEPTH + b"]" * MAX_DEPTH
    assert cut_below_the_limit(at_the_limit) == at_the_limit
