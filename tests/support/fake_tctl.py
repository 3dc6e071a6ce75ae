"""A stand-in for `tctl` and the Teleport behind it, written from their source and never compared with them.

It keeps its state beside --identity. Like the real pair, it fills in defaults, respells values, drops what it does not
know, replaces a token whole, prints alerts, and exits with 1 on any failure.
"""

import json
import os
import re
import signal
import sys
from datetime import UTC, datetime
from pathlib import Path

# The one field that this Teleport does not know, wherever it stands.
UNKNOWN = "too_new"
CONTEXT = {"get": "getting resource", "rm": "error deleting resource"}


def read(path):
    try:
        return json.loads(Path(path).read_text())
    except FileNotFoundError:
        return None


def write(path, value):
    draft = Path(f"{path}.{os.getpid()}.draft")
    draft.write_text(json.dumps(value))
    draft.replace(path)


def fail(verb, name, message):
    if read("wraps") and verb in CONTEXT:
        message = f'{CONTEXT[verb]} "{name}" of type "token"\n\t{message}'
    sys.exit(f"\x1b[31mERROR: \x1b[0m{message}\n")


def decoded(value):
    """As after a trip through Go's types, where an empty value is the same as none. GitLab's two flags are pointers."""
    if isinstance(value, list):
        return [decoded(item) for item in value]
    if isinstance(value, dict):
        known = {name: item for name, item in value.items() if name != UNKNOWN}
        return {name: decoded(item) for name, item in known.items() if item or item == {} or is_flag(name, item)}
    return value


def is_flag(name, value):
    return name.endswith("_protected") and value is False


def go_duration(text):
    seconds = sum(int(count) * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in re.findall(r"(\d+)(.)", text))
    return re.sub(r"^0h(0m)?", "", f"{seconds // 3600}h{seconds // 60 % 60}m{seconds % 60}s")


def stored(token):
    spec = token["spec"] = decoded(token["spec"])
    spec["roles"] = [role.strip().capitalize() for role in spec["roles"]]
    for field in {"suggested_labels", "suggested_agent_matcher_labels"} & spec.keys():
        lists = {name: [values] if isinstance(values, str) else values for name, values in spec[field].items()}
        spec[field] = {name: values[0] if len(values) == 1 else values for name, values in lists.items()}
    match spec.setdefault("join_method", "ec2" if "allow" in spec else "token"):
        case "ec2":
            spec.setdefault("aws_iid_ttl", "5m")
        case "gitlab":
            spec["gitlab"].setdefault("domain", "gitlab.com")
        case "kubernetes":
            spec["kubernetes"].setdefault("type", "in_cluster")
        case "bound_keypair":
            prepare_bound_keypair(token)
    if "aws_iid_ttl" in spec:
        spec["aws_iid_ttl"] = go_duration(spec["aws_iid_ttl"])
    token["metadata"]["revision"] = os.urandom(8).hex()
    return token


def prepare_bound_keypair(token):
    block = token["spec"].setdefault("bound_keypair", {})
    block["recovery"] = {"limit": 1, "mode": ""} | block.get("recovery", {})
    onboarding = block.setdefault("onboarding", {})
    for place, field in (block, "rotate_after"), (onboarding, "must_register_before"):
        if field in place:
            place[field] = datetime.fromisoformat(place[field]).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    status = token.setdefault("status", {}).setdefault("bound_keypair", {})
    if not (status.get("bound_public_key") or onboarding.get("initial_public_key")):
        status.setdefault("registration_secret", onboarding.get("registration_secret") or os.urandom(16).hex())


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
        fail(verb, name, fault["error"])
    if "output" in fault:
        print(fault["output"])
    elif token:
        token["spec"] |= fault.get("adds", {})
        write(f"tokens/{name}", stored(token))
        print(f'provision_token "{name}" has been created')
    elif not (held := read(f"tokens/{name}")):
        hidden = len(name) * 3 // 4
        fail(verb, name, f"provisioning token({'*' * hidden}{name[hidden:]}) not found")
    elif verb == "get":
        print(json.dumps([held], indent=4))
    else:
        Path(f"tokens/{name}").unlink()
        print(f'token "{name}" has been deleted')


if __name__ == "__main__":
    main()
