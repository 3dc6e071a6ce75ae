import pytest

from webhook.syntax.names import is_dns_label, is_dns_subdomain


@pytest.mark.parametrize(
    ("text", "label", "subdomain"),
    [
        ("a", True, True),
        ("0--9", True, True),
        ("a" * 63, True, True),
        ("a" * 64, False, True),
        ("a.b-c.d", False, True),
        ("a." * 126 + "a", False, True),
        ("a." * 126 + "aa", False, False),
        *((text, False, False) for text in ("", "A", "-a", "a-", "a_b", "a\n", "é", ".a", "a.", "a..b", "a-.b", "a/b")),
        ("aaaa." * 50 + "!", False, False),
    ],
)
def test_syntax(text, label, subdomain):
    assert (is_dns_label(text), is_dns_subdomain(text)) == (label, subdomain)
