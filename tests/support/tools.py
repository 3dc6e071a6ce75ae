import os

import pytest

from tools.binaries import Unavailable, binary


def require_binary(name):
    """Skips the test where the program cannot be had, except in CI."""
    try:
        return binary(name)
    except Unavailable as unavailable:
        if os.environ.get("CI") == "true":
            pytest.fail(str(unavailable), pytrace=False)
        pytest.skip(str(unavailable))
