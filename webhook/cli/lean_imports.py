"""Keeps two libraries from loading parts that the server never calls, which come to 13 MiB in every replica."""

import importlib
import importlib.util
import sys


def import_leanly() -> None:
    # The package's __init__ imports the synchronous client, and with it requests, oauthlib and websocket.
    # `kubernetes.aio` needs only that the package exists.
    if "kubernetes" not in sys.modules and (package := importlib.util.find_spec("kubernetes")):
        sys.modules["kubernetes"] = importlib.util.module_from_spec(package)

    # structlog loads rich and pygments if it can, for coloured tracebacks. None makes an import fail.
    if "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("structlog")
        finally:
            del sys.modules["rich"]
