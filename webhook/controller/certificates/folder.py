"""Serves the certificate in a folder."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import structlog

from webhook.controller.certificates import pki
from webhook.controller.certificates.rotation import BUNDLE, CERTIFICATE, KEY
from webhook.engine.errors import InputError

_POLL_SECONDS = 1
_DEVELOPMENT_HOSTS = ("localhost", "127.0.0.1", "::1")
_DEVELOPMENT_LIFETIME = timedelta(days=825)

log = structlog.get_logger()


class FolderKeeper:
    def __init__(self, folder: Path, offer: Callable[[bytes, bytes], None]) -> None:
        """Offers the folder's pair, after making one if there is none."""
        self._folder = folder
        self._offer = offer
        try:
            if not (folder / CERTIFICATE).exists() and not (folder / KEY).exists():
                self._make_development_pair()
            self._load()
        except (OSError, ValueError) as error:
            raise InputError(f"--cert-dir: {folder} cannot be used: {error}") from error

    async def run(self) -> None:
        # Polled, because the kubelet swaps a symbolic link, which file watches on the two names miss.
        reported = ""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                self._load()
                reported = ""
            except (OSError, ValueError) as error:
                if str(error) != reported:
                    log.warning("the new certificate cannot be used, so the old one stays", error=str(error))
                reported = str(error)

    def _load(self) -> None:
        self._offer((self._folder / CERTIFICATE).read_bytes(), (self._folder / KEY).read_bytes())

    def _make_development_pair(self) -> None:
        now = datetime.now(UTC)
        ca = pki.new_ca(now, _DEVELOPMENT_LIFETIME)
        leaf = pki.issue(ca, _DEVELOPMENT_HOSTS, now, _DEVELOPMENT_LIFETIME)
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / BUNDLE).write_bytes(ca.certificate_pem)
        (self._folder / KEY).touch(mode=0o600)
        (self._folder / KEY).write_bytes(leaf.key_pem)
        (self._folder / CERTIFICATE).write_bytes(leaf.certificate_pem)
        log.info("made a certificate for localhost", ca_file=str(self._folder / BUNDLE))
