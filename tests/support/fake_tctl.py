"""A stand-in for `tctl`, written from its source and never compared with it. It keeps its state beside --identity.

Like the real one, it fills in defaults, drops what it does not know, prints alerts, and exits with 1 on any failure.
"""

import json
import os
import signal
import sys
from pathlib import Path


def read(path):
    try:
        return json.loads(Path(path).read_text())
    except FileNotFoundError:
        return None


def write(path, value):
    draft = Path(f"{path}.draft")
    draft.write_text(json.dumps(value))
    draft.replace(path)


def fail(message):
    sys.exit(f"\x1b[31mERROR: \x1b[0m{message}\n")


def stored(token):
    spec = token["spec"]
    spec["roles"] = [role.capitalize() for role in spec["roles"]]
    spec.setdefault("join_method", "token")
    spec.pop("too_new", None)
    if "kubernetes" in spec:
        spec["kubernetes"].setdefault("type", "in_cluster")
    token["metadata"]["revision"] = os.urandom(8).hex()
    return token


def main():
    _, identity, _, _, verb, *arguments = sys.argv[1:]
    os.chdir(Path(identity).parent)
    token = json.load(sys.stdin) if verb == "create" else None
    name = token["metadata"]["name"] if token else arguments[0].removeprefix("token/")
    call = {"verb": verb, "name": name, "arguments": sys.argv[1:], "environment": dict(os.environ), "pid": os.getpid()}
    with Path("calls").open("a") as calls:
        calls.write(json.dumps(call) + "\n")
    print("Cluster alert: your licence was not found, or expires soon", file=sys.stderr)

    fault = read(f"faults/{verb}-{name}") or {}
    if fault.get("hang"):
        signal.alarm(120)
        signal.pause()
    if "error" in fault:
        fail(fault["error"])
    if "output" in fault:
        print(fault["output"])
    elif token:
        write(f"tokens/{name}", stored(token))
        print(f'provision_token "{name}" has been created')
    elif not (held := read(f"tokens/{name}")):
        hidden = len(name) * 3 // 4
        fail(f"provisioning token({'*' * hidden}{name[hidden:]}) not found")
    elif verb == "get":
        print(json.dumps([held], indent=4))
    else:
        Path(f"tokens/{name}").unlink()
        print(f'token "{name}" has been deleted')


if __name__ == "__main__":
    main()
