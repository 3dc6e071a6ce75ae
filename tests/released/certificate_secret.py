"""The certificate Secret of the last release. No private key is tracked, so the test makes keys of the same form."""

import base64
import json
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def released_secret():
    """Each certificate is signed again for its new key. All else in it, and in the Secret, is as it was recorded."""
    secret = json.loads((Path(__file__).parent / "certificate-secret.json").read_text())
    data, keys = secret["data"], {}
    for name in ("ca", "tls"):
        recorded = x509.load_pem_x509_certificate(base64.b64decode(data[f"{name}.crt"]))
        key = keys[name] = ec.generate_private_key(recorded.public_key().curve)
        certificate = _signed_again(recorded, key, keys["ca"])
        data[f"{name}.crt"] = base64.b64encode(certificate.public_bytes(Encoding.PEM)).decode()
        key_pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        data[f"{name}.key"] = base64.b64encode(key_pem).decode()
    return secret


def _signed_again(recorded, key, ca_key):
    identifiers = {
        x509.SubjectKeyIdentifier: x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier: x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
    }
    builder = (
        x509.CertificateBuilder(recorded.issuer, recorded.subject, key.public_key(), recorded.serial_number)
        .not_valid_before(recorded.not_valid_before_utc)
        .not_valid_after(recorded.not_valid_after_utc)
    )
    for extension in recorded.extensions:
        builder = builder.add_extension(identifiers.get(type(extension.value), extension.value), extension.critical)
    return builder.sign(ca_key, recorded.signature_hash_algorithm)
