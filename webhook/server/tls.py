"""The certificate that is being served, which can be replaced while the server runs."""

import asyncio
import ssl
from datetime import UTC, datetime

import structlog
from cryptography import x509
from prometheus_client import CollectorRegistry, Gauge

from webhook.engine.errors import InputError
from webhook.isolation.files import read_bounded
from webhook.kube.key_files import as_file

log = structlog.get_logger()


class ServingCertificate:
    """Each pair gets a context of its own: a failed load into the live context would break every later handshake."""

    def __init__(self, registry: CollectorRegistry, client_ca_file: str = "") -> None:
        self.loaded = asyncio.Event()
        self._client_ca_file = client_ca_file
        self._pair = (b"", b"")
        self._expiry = Gauge(
            "gatehouse_certificate_expiry_timestamp_seconds", "When the served certificate expires.", registry=registry
        )
        try:
            # Whether a client certificate is demanded is decided by this context, not by the one swapped in.
            self.listening_context = self._current = self._new_context()
        except OSError as error:
            raise InputError(f"--client-ca-file: {client_ca_file} cannot be used: {error.strerror}") from error
        self.listening_context.sni_callback = self._choose_context

    def offer(self, certificate: bytes, key: bytes) -> None:
        """Serves this pair from the next handshake on. If it is broken, raises ValueError and changes nothing."""
        if (certificate, key) == self._pair:
            return
        try:
            leaf = x509.load_pem_x509_certificates(certificate)[0]
        except ValueError:
            raise ValueError("tls.crt holds no PEM certificate") from None
        if self.loaded.is_set() and not leaf.not_valid_before_utc <= datetime.now(UTC) < leaf.not_valid_after_utc:
            raise ValueError(f"tls.crt is valid only from {leaf.not_valid_before_utc} to {leaf.not_valid_after_utc}")
        try:
            context = self._new_context()
            with as_file(certificate + b"\n" + key) as path:
                context.load_cert_chain(path, password="")
        except OSError as error:
            raise ValueError(f"tls.key is not the unencrypted key of tls.crt ({error.strerror})") from error
        self._current, self._pair = context, (certificate, key)
        self._expiry.set(leaf.not_valid_after_utc.timestamp())
        self.loaded.set()
        log.info("serving a certificate", serial=f"{leaf.serial_number:x}", expires=str(leaf.not_valid_after_utc))

    def _new_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        if self._client_ca_file:
            context.verify_mode = ssl.CERT_REQUIRED
            with as_file(read_bounded(self._client_ca_file)) as path:
                context.load_verify_locations(path)
        return context

    def _choose_context(self, connection: ssl.SSLSocket | ssl.SSLObject, _name: str | None, _: ssl.SSLContext) -> None:
        connection.context = self._current
