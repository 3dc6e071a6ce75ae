"""Certificates in PEM form."""

import base64

BEGIN, _END = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"


def is_pem_certificate(text: str) -> bool:
    """Checks the envelope and the length only: real CAs often break rules that a strict X.509 parser holds to."""
    body, end, _ = text.partition(BEGIN)[2].partition(_END)
    der = from_base64(body)
    # A DER sequence, then how many bytes its length takes, then that length.
    if not end or len(der) < 2 or der[0] != 0x30 or der[1] not in (0x81, 0x82, 0x83):
        return False
    start = 2 + der[1] - 0x80
    return len(der) == start + int.from_bytes(der[2:start])


def from_base64(text: str) -> bytes:
    """Takes either alphabet, and skips white space. Empty for text that is not base64."""
    try:
        return base64.b64decode("".join(text.split()), altchars=b"-_", validate=True)
    except ValueError:
        return b""
