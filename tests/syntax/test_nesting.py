import json
import tracemalloc

import pytest

from webhook.syntax.nesting import MAX_DEPTH, cut_below_the_limit, may_nest_too_deeply, nests_too_deeply


def test_only_what_is_too_deep_is_cut():
    deep = '{"a": ["]", ' * 2000 + "1" + "]}" * 2000
    cut = json.loads(cut_below_the_limit(f'{{"one": {deep}, "text": "[[\\"{{", "two": {deep}, "last": [1]}}'.encode()))
    assert (cut["text"], cut["last"], cut["one"] == cut["two"]) == ('[["{', [1], True)
    assert not nests_too_deeply(cut) and nests_too_deeply([cut])
    at_the_limit = b"[" * MAX_DEPTH + b"]" * MAX_DEPTH
    assert cut_below_the_limit(at_the_limit) == at_the_limit


@pytest.mark.parametrize("text", ["", "]}]}", "[{[{", '"]', "\\", '\\"]', "]\n"])
@pytest.mark.parametrize("siblings", [0, 31, 100])
def test_no_text_hides_depth_from_the_quick_test_or_feigns_it(text, siblings):
    def nested(levels):
        value = text
        for level in range(levels - 1):
            value = {text: value} if level % 2 else [text, value]
        return [*[{text: [text]}] * siblings, value]

    assert nests_too_deeply(nested(MAX_DEPTH + 1)) and not nests_too_deeply(nested(MAX_DEPTH))
    assert may_nest_too_deeply(json.dumps(nested(MAX_DEPTH + 1)).encode())
    assert not may_nest_too_deeply(json.dumps(nested(100)).encode())


@pytest.mark.parametrize(
    "value", ['"ab' * 50_000, "\\" * 50_000, [["["]] * 50_000], ids=["quotes", "slashes", "brackets"]
)
def test_no_text_makes_the_quick_test_take_much_memory(value):
    text = json.dumps([[[]] * MAX_DEPTH, value]).encode()
    tracemalloc.start()
    try:
        may_nest_too_deeply(text)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4 * len(text)
