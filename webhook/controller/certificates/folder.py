"""Serves the certificate in a folder."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import structlog

from webhook.controller.certificates import pki
from webhook.controller.certificates.rotation import BUNDLE, CERTIFICATE, KEY
from webhook.engine.errors import InputError
from webhook.isolation.files import read_bounded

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
            if _holds_nothing(folder / CERTIFICATE) and _holds_nothing(folder / KEY):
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
        self._offer(read_bounded(self._folder / CERTIFICATE), read_bounded(self._folder / KEY))

    def _make_development_pair(self) -> None:
        now = datetime.now(UTC)
        ca = pki.new_ca(now, _DEVELOPMENT_LIFETIME)
        leaf = pki.issue(ca, _DEVELOPMENT_HOSTS, now, _DEVELOPMENT_LIFETIME)
        self._folder.mkdir(parents=True, exist_ok=True)
        contents = {BUNDLE: ca.certificate_pem, KEY: leaf.key_pem, CERTIFICATE: leaf.certificate_pem}
        # No file gets its name before all are written, so a full disk leaves nothing for the next start to trip over.
        with TemporaryDirectory(dir=self._folder) as staging:
            Path(staging, KEY).touch(mode=0o600)
            for name, content in contents.items():
                Path(staging, name).write_bytes(content)
            for name in contents:
                Path(staging, name).replace(self._folder / name)
        log.info("made a certificate for localhost", ca_file=str(self._folder / BUNDLE))


def _holds_nothing(file: Path) -> bool:
    """An empty file is what a write to a full disk leaves, and replacing it loses nothing."""
    return not file.exists() or (file.is_file() and file.stat().st_size == 0)
