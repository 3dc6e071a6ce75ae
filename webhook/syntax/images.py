"""Container image references: `[registry/]repository[:tag][@digest]`, as container runtimes read them."""

import re

_MAX_REFERENCE = 1024
_MAX_REPOSITORY = 255

_HOST_LABEL = "[A-Za-z0-9]++(?:-++[A-Za-z0-9]++)*"
_REGISTRY = re.compile(rf"(?:{_HOST_LABEL}(?:\.{_HOST_LABEL})*|\[[0-9A-Fa-f:]++\])(?::[0-9]++)?")
_REPOSITORY = re.compile(r"[a-z0-9]++(?:(?:[./]|__?|-++)[a-z0-9]++)*")
_TAG = re.compile(r"[A-Za-z0-9_][-A-Za-z0-9_.]{0,127}")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}")
_IMAGE_ID = re.compile(r"[0-9a-f]{64}")


def image_fault(image: str) -> str:
    """Why the text is no image reference, or nothing."""
    if len(image) > _MAX_REFERENCE:
        return "it is too long"
    if _IMAGE_ID.fullmatch(image):
        return "it is a bare image ID"
    repository, tag, digest = _split(image)
    if len(repository) > _MAX_REPOSITORY:
        return f"its repository is longer than {_MAX_REPOSITORY} characters"
    if not _REPOSITORY.fullmatch(repository):
        return 'its repository is not lower-case letters and digits joined by "/", ".", "_" or "-"'
    if tag is not None and not _TAG.fullmatch(tag):
        return 'its tag is not 1 to 128 letters, digits, "_", "." and "-" that start with neither of the last two'
    if digest is not None and not _DIGEST.fullmatch(digest):
        return "its digest is not a whole sha256, sha384 or sha512 in lower case"
    return ""


def repository_of(image: str) -> str:
    """For example `tailscale/k8s-proxy`. Empty for a malformed reference."""
    return "" if image_fault(image) else _split(image)[0]


def _split(image: str) -> tuple[str, str | None, str | None]:
    rest, at, digest = image.partition("@")
    first, slash, below = rest.partition("/")
    # The first part is a registry only if it looks like a host. Otherwise it is a Docker Hub account.
    names_a_host = "." in first or ":" in first or first == "localhost" or first != first.lower()
    if slash and names_a_host and _REGISTRY.fullmatch(first):
        rest = below
    repository, colon, tag = rest.partition(":")
    return repository, tag if colon else None, digest if at else None
