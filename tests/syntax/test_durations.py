import pytest

from webhook.syntax.durations import parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0", 0),
        ("-0", 0),
        ("+5s", 5),
        ("-1m30s", -90),
        ("1h0m0s", 3600),
        ("30m1h", 5400),
        ("1.5h", 5400),
        (".5s", 0.5),
        ("5.s", 5),
        ("250ms", 0.25),
        ("1us1\N{MICRO SIGN}s1\N{GREEK SMALL LETTER MU}s", 3e-6),
        ("9223372036854775807ns", pytest.approx(9223372036.854775)),
        ("-9223372036854775808ns", pytest.approx(-9223372036.854775)),
        pytest.param("0" * 10_000 + "1." + "0" * 10_000 + "s", 1, id="padded"),
    ],
)
def test_what_go_accepts(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text",
    [
        *("", "-", "1", "00", "s", ".s", "1d", "1H", "1h ", "1 h", "1h30", "1h-5m", "1e3s", "1.2.3s"),
        *("\N{ARABIC-INDIC DIGIT ONE}s", "9223372036854775808ns", "2562048h"),
        pytest.param("9" * 10_000 + "s", id="huge"),
    ],
)
def test_what_go_refuses(text):
    assert parse_duration(text) is None
