import pytest

from webhook.syntax.regexes import MAX_PATTERN, search, syntax_error


def test_a_pattern_is_not_anchored():
    assert search("eam-", "team-a") is True
    assert search("^eam-", "team-a") is False


@pytest.mark.timeout(10)
def test_a_pattern_that_would_backtrack_for_ever_is_answered():
    assert search("^(a+)+$", "a" * 62 + "b") is False


@pytest.mark.parametrize(
    ("pattern", "error"), [("*", "no argument for repetition operator"), ("(?!a)", "invalid perl operator")]
)
def test_a_malformed_pattern_decides_nothing_and_logs_nothing(pattern, error, capfd):
    assert (search(pattern, "a"), syntax_error(pattern)) == (None, error)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("pattern", ["a" * (MAX_PATTERN + 1), r"(\pL{100}){10}"], ids=["long", "large"])
def test_a_pattern_beyond_our_limits_is_not_called_malformed(pattern):
    assert (search(pattern, "a"), syntax_error(pattern)) == (None, "")


def test_text_that_is_not_unicode_does_not_raise():
    assert search("a\ud800", "a\ud800") is True
