"""Each file that a setting names is read within a limit."""

import os

import pytest

from tests.support.commands import gatehouse, in_a_scratch_folder, write  # noqa: F401
from webhook.isolation.files import MAX_MIB

SERVE = ("serve", "--facts=facts.yaml", "--bind-address=127.0.0.1")


def kubeconfig(cluster, user):
    return {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1", **cluster}}],
        "users": [{"name": "a", "user": user}],
    }


@pytest.mark.parametrize(
    "arguments",
    [
        ("rules", "--catalog=large/tls.crt"),
        ("catalog", "--kind-facts=large/tls.crt", "facts.yaml"),
        ("registration", "--url=https://127.0.0.1:9443", "--ca-file=large/tls.crt"),
        ("snapshot", "--kubeconfig=large/tls.crt"),
        ("snapshot", "--kubeconfig=with-ca"),
        ("snapshot", "--kubeconfig=with-token"),
        (*SERVE, "--cert-dir=large"),
        (*SERVE, "--cert-dir=new", "--client-ca-file=large/tls.crt"),
    ],
)
def test_a_file_that_is_too_large_is_refused(arguments):
    os.truncate(write("large/tls.crt", ""), (MAX_MIB << 20) + 1)
    write("facts.yaml", {"apiVersion": "v1", "kind": "List", "items": []})
    write("with-ca", kubeconfig({"certificate-authority": "large/tls.crt"}, {}))
    write("with-token", kubeconfig({}, {"tokenFile": "large/tls.crt"}))
    result = gatehouse(*arguments)
    assert result.code == 2
    assert "it is larger than 16 MiB" in result.err
