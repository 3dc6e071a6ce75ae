"""`gatehouse registration`."""

import base64
from pathlib import Path
from urllib.parse import urlsplit

import click

from webhook.cli.options import PATH, with_settings
from webhook.engine.errors import InputError
from webhook.engine.settings import Settings
from webhook.runtime.settings import RULE_SETTINGS
from webhook.syntax.text import quote


@click.command()
@click.option("--url", metavar="URL", required=True, help="Where the API server reaches Gatehouse: https://HOST:PORT.")
@click.option("--ca-file", type=PATH, metavar="FILE", required=True, help="The CA that signed Gatehouse's certificate.")
@with_settings(RULE_SETTINGS)
def registration(url: str, ca_file: Path, settings: Settings) -> None:
    """Print both webhook configurations, for a server outside the cluster."""
    import msgspec
    import yaml

    from webhook.engine.registration import configurations
    from webhook.runtime.engines import build_engine

    _check_url(url)
    documents = configurations(build_engine(settings), url=url, ca_bundle=_ca_bundle(ca_file))
    # Through JSON, so that no list is written as an alias of another.
    documents = msgspec.json.decode(msgspec.json.encode(documents))
    print(yaml.safe_dump_all(documents, sort_keys=False, width=1000), end="")


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme == "https" and parts.hostname and not (parts.query or parts.fragment or parts.username)
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"--url: {quote(url)} is not valid: expected https://HOST:PORT, with no query or user")


def _ca_bundle(path: Path) -> str:
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    from webhook.repo.encoding import read_text

    try:
        certificates = x509.load_pem_x509_certificates(read_text(path).encode())
    except ValueError as error:
        raise InputError(f"--ca-file: {path} holds no PEM certificate") from error
    # Written anew, so that a private key in the same file is never published.
    return base64.b64encode(b"".join(each.public_bytes(Encoding.PEM) for each in certificates)).decode()
