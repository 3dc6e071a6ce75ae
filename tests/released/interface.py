"""Lists the public interface of a checkout, from the outside.

After a release, record it with `python -m tests.released.interface > tests/released/interface.json`.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

EXAMPLES = ("examples/good", "examples/bad", "examples/cluster")
JSON_REPORTS = (("check", *EXAMPLES), ("explain", *EXAMPLES), ("mutate", "--diff", *EXAMPLES[::2]), ("rules",))


def interface_of(root):
    def gatehouse(*arguments):
        command = [sys.executable, "-m", "webhook", *arguments]
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout

    def flags(*command):
        options, _, subcommands = gatehouse(*command, "--help").partition("\nOptions:")[2].partition("\nCommands:")
        for declaration in re.findall(r"^  (-\S.*?)(?:  |$)", options, re.MULTILINE):
            yield from (" ".join([*command, flag]) for flag in re.findall(r"(?<!\S)--?[a-zA-Z][\w-]*", declaration))
        for subcommand in re.findall(r"^  (\w+)", subcommands, re.MULTILINE):
            yield from flags(*command, subcommand)

    reports = {command[0]: json.loads(gatehouse(*command, "-o", "json")) for command in JSON_REPORTS}
    source = "".join(path.read_text() for path in (root / "webhook").rglob("*.py"))
    found = {
        "flags": flags(),
        "rules": (rule["id"] for rule in reports["rules"]["rules"]),
        "metrics": re.findall(r'"(gatehouse_\w+)"', source),
        "report keys": _keys(reports),
        "chart values": _keys(yaml.safe_load((root / "manifests/chart/values.yaml").read_text())),
    }
    return {part: sorted(set(names)) for part, names in found.items()}


def _keys(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, prefix)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield prefix + key
            # A patch's value is the user's own data.
            yield from _keys(member, f"{prefix}{key}.") if not prefix.endswith("patch.") else ()


if __name__ == "__main__":
    print(json.dumps(interface_of(Path.cwd()), indent=1))
