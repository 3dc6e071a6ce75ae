"""The certificate that `serve` makes for itself in an empty folder."""

import errno
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from webhook.controller.certificates.folder import FolderKeeper
from webhook.engine.errors import InputError


def start(folder):
    def offer(certificate, key):
        assert x509.load_pem_x509_certificate(certificate).public_key() == load_pem_private_key(key, None).public_key()

    FolderKeeper(folder, offer)


@pytest.mark.parametrize("name", ["ca.crt", "tls.key", "tls.crt"])
def test_a_full_disk_leaves_nothing_behind(tmp_path, monkeypatch, name):
    write_bytes = Path.write_bytes

    def fill_the_disk(path, content):
        write_bytes(path, content[:100] if path.name == name else content)
        if path.name == name:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(Path, "write_bytes", fill_the_disk)
        start(tmp_path)
    assert list(tmp_path.iterdir()) == []
    start(tmp_path)


@pytest.mark.parametrize("names", [["tls.key"], ["ca.crt", "tls.key", "tls.crt"]])
def test_empty_files_are_replaced(tmp_path, names):
    for name in names:
        (tmp_path / name).touch()
    start(tmp_path)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["ca.crt", "tls.crt", "tls.key"]
    assert (tmp_path / "tls.key").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("kept", "emptied"), [("tls.key", "tls.crt"), ("tls.crt", "tls.key")])
def test_half_a_pair_is_never_overwritten(tmp_path, kept, emptied):
    start(tmp_path)
    before = (tmp_path / kept).read_bytes()
    (tmp_path / emptied).write_bytes(b"")
    with pytest.raises(InputError, match="cannot be used"):
        start(tmp_path)
    assert (tmp_path / kept).read_bytes() == before
