"""What lies outside a repository, for tests that a build does not reach it."""

import errno
import http.server
import threading

import landlockpy
import pytest

from webhook.repo import confinement

SECRET = "not-for-the-build"


@pytest.fixture
def web():
    """Answers a GET from `pages`, or else with the secret, and lists in `asked` what it was asked for."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            body = server.pages.get(self.path, f"k={SECRET}".encode())
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.pages, server.url = [], {}, f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def require_landlock():
    try:
        version = landlockpy.abi_version()
    except OSError:
        version = 0
    if version < 4:
        pytest.skip("this system has no Landlock with network rules")


def pretend_landlock(monkeypatch, version):
    """Has the kernel answer with an older version. 0 is a container that forbids the call."""

    def answer():
        if not version:
            raise landlockpy.LandlockError(errno.EPERM, "Operation not permitted")
        return version

    monkeypatch.setattr("landlockpy._syscall.abi_version", answer)
    # What was learnt of the real kernel is remembered.
    monkeypatch.setattr(confinement, "_network_left_to", confinement._network_left_to.__wrapped__)
