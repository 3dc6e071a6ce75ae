"""How fast `gatehouse check` is, as ratios to other work on the same machine in the same minute.

    python -m benchmarks.offline [--runs 8] [--manifests 10000]

Each figure is the least of its runs, which take turns, and covers a whole process. Exits with 1 if a ratio of wall
times misses its target.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import NamedTuple

from benchmarks.snapshot import write_snapshot
from webhook.repo.reader import read_objects

GATEHOUSE = [sys.executable, "-m", "webhook"]
LOAD_ALL = """
import pathlib, sys, yaml
for file in pathlib.Path(sys.argv[1]).rglob("*.yaml"):
    list(yaml.load_all(file.read_bytes(), yaml.CSafeLoader))
"""
NAMESPACE = """\
apiVersion: v1
kind: Namespace
metadata:
  name: team-{team}
  annotations:
    cnrm.cloud.google.com/project-id: team-{team}-prod
"""
STORE = """\
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata:
  name: vault
  namespace: team-{team}
spec:
  provider:
    gcpsm: {{projectID: team-{team}-prod}}
"""
HEAD = """\
apiVersion: {api_version}
kind: {kind}
metadata:
  name: {app}
  namespace: team-{team}
  labels:
    app.kubernetes.io/name: {app}
    app.kubernetes.io/part-of: shop
  annotations:
    cnrm.cloud.google.com/{annotation}: abandon
spec:
"""
# The objects of one app, which name each other. `APP` stands for its name.
SPECS = {
    ("pubsub.cnrm.cloud.google.com/v1beta1", "PubSubTopic"): """\
  messageRetentionDuration: 86400s
""",
    ("pubsub.cnrm.cloud.google.com/v1beta1", "PubSubSubscription"): """\
  topicRef:
    name: APP
  ackDeadlineSeconds: 15
  messageRetentionDuration: 86400s
""",
    ("storage.cnrm.cloud.google.com/v1beta1", "StorageBucket"): """\
  location: EU
  uniformBucketLevelAccess: true
  lifecycleRule:
  - action: {type: Delete}
    condition: {age: 7}
""",
    ("iam.cnrm.cloud.google.com/v1beta1", "IAMServiceAccount"): """\
  displayName: Runs APP
""",
    ("iam.cnrm.cloud.google.com/v1beta1", "IAMPolicyMember"): """\
  memberFrom:
    serviceAccountRef: {name: APP}
  role: roles/storage.objectViewer
  resourceRef:
    kind: StorageBucket
    name: APP
""",
    ("external-secrets.io/v1", "ExternalSecret"): """\
  refreshInterval: 1h
  secretStoreRef: {name: vault, kind: SecretStore}
  data:
  - secretKey: password
    remoteRef: {key: database}
""",
    ("apps/v1", "Deployment"): """\
  selector:
    matchLabels: {app: APP}
  template:
    metadata:
      labels: {app: APP}
    spec:
      containers:
      - name: app
        image: shop:1
        env:
        - name: PASSWORD
          valueFrom:
            secretKeyRef: {name: APP, key: password}
""",
    ("v1", "Service"): """\
  selector: {app: APP}
  ports:
  - {name: http, port: 80}
""",
}
KINDS = list(SPECS)
# By the number of a manifest: a name in it, and the misspelling that takes its place and has to be reported.
FAULTS = {
    57: ("vault", "valut"),
    66: ("password", "pasword"),
    74: ("shop-1-2", "sohp-1-2"),
    77: ("shop-1-3", "shoop-1-3"),
}
# A Namespace, a store, and six apps.
TEAM_SIZE = 50


class Cost(NamedTuple):
    wall: float
    cpu: float


def write_tree(folder: Path, count: int, *, per_file: int = 1, annotation: str = "deletion-policy") -> Path:
    def manifest(number: int) -> str:
        team, place = divmod(number, TEAM_SIZE)
        if place < 2:
            return (NAMESPACE, STORE)[place].format(team=team)
        index, part = divmod(place - 2, len(KINDS))
        app, (api_version, kind) = f"shop-{team}-{index}", KINDS[part]
        head = HEAD.format(api_version=api_version, kind=kind, app=app, team=team, annotation=annotation)
        spec = SPECS[api_version, kind].replace("APP", app)
        return head + (spec.replace(*FAULTS[number]) if number in FAULTS else spec)

    for first in range(0, count, per_file):
        file = folder / f"team-{first // TEAM_SIZE}" / f"{first}.yaml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("---\n".join(map(manifest, range(first, min(first + per_file, count)))))
    return folder


def cpu_until_exit(process: subprocess.Popen[bytes]) -> float:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime


def run(command: list[str], *, expect: list[str] | None = None) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output)
        cpu = cpu_until_exit(process)
        cost = Cost(time.perf_counter() - start, cpu)
        output.seek(0)
        said = output.read()
        if (missing := [each for each in expect or () if each not in said]) or process.returncode:
            sys.exit(f"{' '.join(command)} exited with {process.returncode}, and did not say {missing}")
    return cost


def check(folder: Path, count: int, snapshot: Path | None = None) -> Cost:
    command, expect = [*GATEHOUSE, "check", str(folder)], [f"{count} objects in "]
    expect += (f'"{misspelt}"' for number, (_, misspelt) in FAULTS.items() if number < count)
    if snapshot:
        command.append(f"--facts={snapshot}")
        expect.append(f"({sum(map(is_custom, range(count)))} by a schema)")
    return run(command, expect=expect)


def is_custom(number: int) -> bool:
    """Whether a CRD defines the kind of this manifest."""
    place = number % TEAM_SIZE
    return place == 1 or (place > 1 and "." in KINDS[(place - 2) % len(KINDS)][0])


def load_all(folder: Path) -> Cost:
    return run([sys.executable, "-c", LOAD_ALL, str(folder)])


def serve_until_ready(facts: Path, certs: Path) -> Cost:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        port, probes = first.getsockname()[1], second.getsockname()[1]
    flags = [f"--facts={facts}", f"--port={port}", f"--metrics-addr=127.0.0.1:{probes}", f"--cert-dir={certs}"]
    start = time.perf_counter()
    process = subprocess.Popen([*GATEHOUSE, "serve", *flags, "--loglevel=error"])
    try:
        while not is_ready(probes):
            if process.poll() is not None or time.perf_counter() > start + 60:
                sys.exit("serve did not get ready")
            time.sleep(0.005)
        wall = time.perf_counter() - start
    finally:
        # Killed, so that no shutdown is counted.
        process.kill()
    return Cost(wall, cpu_until_exit(process))


def is_ready(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    with suppress(OSError, HTTPException):
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    return False


def compare(title: str, ours: Callable[[], Cost], reference: Callable[[], Cost], target: float, runs: int) -> bool:
    turns = [(ours(), reference()) for _ in range(runs)]
    mine, theirs = (Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*turns, strict=True))
    met = mine.wall / theirs.wall <= target
    figures = " | ".join(f"{a:.2f} s / {b:.2f} s = {a / b:.2f}" for a, b in zip(mine, theirs, strict=True))
    print(f"| {title} | {figures} | at most {target:g}: {'met' if met else 'MISSED'} |", flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures `gatehouse check`.")
    parser.add_argument("--runs", type=int, default=8)
    parser.add_argument("--manifests", type=int, default=10_000)
    options = parser.parse_args()
    count, runs = options.manifests, options.runs

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        small = write_tree(scratch / "small", 5, per_file=5)
        snapshot = scratch / "snapshot.json"
        # Schemas see an object with its defaults.
        team = write_tree(scratch / "team", TEAM_SIZE)
        (defaulted := scratch / "defaulted.yaml").write_bytes(subprocess.check_output([*GATEHOUSE, "mutate", team]))
        print(f"The snapshot holds {write_snapshot(snapshot, read_objects([str(defaulted)]))}.\n")
        print("| `check` on | wall time | CPU time | target |\n| --- | --- | --- | --- |")
        serve = partial(serve_until_ready, small, scratch / "certs")
        # The first start makes the certificates.
        serve()
        one_file, with_snapshot = partial(check, small, 5), partial(check, small, 5, snapshot)
        # A few runs of under a second can all fall into one slow moment of the machine.
        met = [compare("one file / `serve` until ready", one_file, serve, 0.5, 4 * runs)]
        met.append(compare("one file, with the snapshot / without", with_snapshot, one_file, 2, 4 * runs))

        files = write_tree(scratch / "files", count)
        layouts = {
            "one a file": files,
            "in one file": write_tree(scratch / "stream", count, per_file=count),
            "most with a warning": write_tree(scratch / "warnings", count, annotation="deletion-polcy"),
        }
        for layout, tree in layouts.items():
            title = f"{count:,} manifests, {layout} / `yaml.load_all`"
            met.append(compare(title, partial(check, tree, count), partial(load_all, tree), 3, runs))

        with_schemas = partial(check, files, count, snapshot)
        title = f"{count:,} manifests with schemas / `yaml.load_all`"
        met.append(compare(title, with_schemas, partial(load_all, files), 4, runs))

        large = partial(check, write_tree(scratch / "large", 10 * count), 10 * count, snapshot)
        met.append(compare(f"{10 * count:,} manifests with schemas / {count:,}", large, with_schemas, 12, min(runs, 2)))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
