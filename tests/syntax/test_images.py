import pytest

from webhook.syntax.images import image_fault, repository_of

DIGEST = "sha256:" + "0f" * 32


@pytest.mark.parametrize(
    ("image", "repository"),
    [
        ("tailscale", "tailscale"),
        ("tailscale/tailscale:v1.64.0-RC_1", "tailscale/tailscale"),
        ("ghcr.io/tailscale/k8s-proxy", "tailscale/k8s-proxy"),
        ("localhost/a__b.c---d", "a__b.c---d"),
        ("Registry:5000/proxy:5000", "proxy"),
        ("Registry/proxy", "proxy"),
        ("[fd00::1]:5000/proxy", "proxy"),
        (f"proxy:stable@{DIGEST}", "proxy"),
    ],
)
def test_references(image, repository):
    assert (image_fault(image), repository_of(image)) == ("", repository)


@pytest.mark.parametrize(
    ("part", "images"),
    [
        ("its repository is not", ["", "Proxy", "a/B", "a b", "a//b", "a/", "a___b", "-a", "a\n", "a" * 200 + "!"]),
        ("its repository is longer", ["a" * 256]),
        ("its tag", ["a:", "a:-b", "a:b:c", "a:" + "b" * 129, "https://ghcr.io/a"]),
        ("its digest", ["a@", "a@sha256:0f", f"a@{DIGEST.upper()}", "a@md5:" + "0f" * 16]),
        ("it is a bare image ID", ["0f" * 32]),
        ("it is too long", ["a." * 1000 + "io/a"]),
    ],
)
def test_the_fault_names_the_part(part, images):
    assert [image for image in images if repository_of(image) or not image_fault(image).startswith(part)] == []
