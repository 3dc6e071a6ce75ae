import pytest

from webhook.syntax.regexes import MAX_PATTERN, group_names, group_references, search, syntax_error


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


def test_a_unicode_class_that_only_go_knows_is_not_called_malformed():
    assert syntax_error(r"\p{Letter}+") == ""


def test_groups_have_numbers_and_names():
    assert group_names("(a)(?:b)(?P<rest>c)") == ["0", "1", "2", "rest"]
    assert group_names("(") is None


def test_a_reference_takes_the_longest_name():
    assert group_references("$1_a ${1}_a $$2 $$$3 $rest-x ${} ${4 $") == ["1_a", "1", "3", "rest"]
