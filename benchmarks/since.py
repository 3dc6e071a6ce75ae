"""How fast `gatehouse check -k . --since` is for a change of one file, as a ratio to checking the repository whole.

    python -m benchmarks.since [--runs 8] [--builds 200] [--program kustomize]

Each figure is the least of its runs, which take turns, and covers a whole process with the builds that it starts.
Exits with 1 if a ratio of wall times misses its target.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

from benchmarks.offline import GATEHOUSE, Cost, run
from tools.binaries import binary

TARGET = 1 / 3
DEPLOYER = """\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: NAME, namespace: flux-system}
spec:
  interval: 10m
  path: ./FOLDER
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
"""
# Every team has two builds, and the same names as every other team. Its app uses what its platform build makes.
PLATFORM = {
    "namespace": """\
apiVersion: v1
kind: Namespace
metadata:
  name: TEAM
  annotations: {cnrm.cloud.google.com/project-id: TEAM-prod}
""",
    "store": """\
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: vault}
spec:
  provider:
    gcpsm: {projectID: TEAM-prod}
""",
    "credentials": """\
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: database}
spec:
  refreshInterval: 1h
  secretStoreRef: {name: vault}
  target: {name: database-login}
  data:
  - secretKey: password
    remoteRef: {key: database}
""",
    "topic": """\
apiVersion: pubsub.cnrm.cloud.google.com/v1beta1
kind: PubSubTopic
metadata: {name: orders}
""",
}
APP = {
    "deployment": """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: registry.example/web:1.0
        envFrom:
        - secretRef: {name: api-keys}
        env:
        - name: PASSWORD
          valueFrom: {secretKeyRef: {name: database-login, key: password}}
""",
    "keys": """\
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: api-keys}
spec:
  refreshInterval: 1h
  secretStoreRef: {name: vault}
  dataFrom:
  - extract: {key: api}
""",
    "subscription": """\
apiVersion: pubsub.cnrm.cloud.google.com/v1beta1
kind: PubSubSubscription
metadata: {name: web}
spec:
  topicRef: {name: orders}
  ackDeadlineSeconds: 15
""",
    "bucket": """\
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: TEAM-uploads}
spec: {location: EU, uniformBucketLevelAccess: true}
""",
}
# The file, the text that is replaced in it, its replacement, and what the report must then say.
CHANGES = {
    "one field": ("app/subscription", "Seconds: 15", "Seconds: 30", " 0 errors, 0 warnings."),
    "a store is renamed": ("platform/store", "name: vault", "name: safe", "teams/team-0/app/keys.yaml"),
    "a Secret is renamed": ("platform/credentials", "database-login", "login", "teams/team-0/app/deployment.yaml"),
}


def write_repository(builds: int) -> None:
    deployers = []
    for team in (f"team-{number}" for number in range(builds // 2)):
        for part, files in (("platform", PLATFORM), ("app", APP)):
            (folder := Path("teams", team, part)).mkdir(parents=True)
            for name, text in files.items():
                (folder / f"{name}.yaml").write_text(text.replace("TEAM", team))
            listed = ", ".join(f"{name}.yaml" for name in files)
            (folder / "kustomization.yaml").write_text(f"namespace: {team}\nresources: [{listed}]\n")
            deployers.append(DEPLOYER.replace("NAME", f"{team}-{part}").replace("FOLDER", str(folder)))
    Path("cluster").mkdir()
    Path("cluster/teams.yaml").write_text("---\n".join(deployers))
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "--all"], [*identity, "commit", "-q", "-m", "teams"]):
        subprocess.run(["git", *command], check=True)


def check_change(name: str, old: str, new: str, expect: str) -> Cost:
    file = Path(f"teams/team-0/{name}.yaml")
    file.write_text((text := file.read_text()).replace(old, new))
    cost = run([*GATEHOUSE, "check", "-k", ".", "--since", "HEAD"], expect=[expect])
    file.write_text(text)
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures `gatehouse check --since`.")
    parser.add_argument("--runs", type=int, default=8)
    parser.add_argument("--builds", type=int, default=200)
    # kustomize is the harder case: it starts much sooner than kubectl, which leaves less to save.
    parser.add_argument("--program", choices=["kubectl", "kustomize"], default="kustomize")
    options = parser.parse_args()
    whole = partial(run, [*GATEHOUSE, "check", "-k", "."], expect=["builds: 0 errors, 0 warnings."])
    commands = [whole, *(partial(check_change, *change) for change in CHANGES.values())]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_repository(options.builds)
        (programs := Path(scratch, ".programs")).mkdir()
        (programs / options.program).symlink_to(binary(options.program))
        (programs / "git").symlink_to(shutil.which("git") or "git")
        os.environ["PATH"] = str(programs)
        turns = [[command() for command in commands] for _ in range(options.runs)]
    reference, *costs = (Cost(*map(min, zip(*each, strict=True))) for each in zip(*turns, strict=True))
    heading = f"`--since` / whole, {options.builds} builds by {options.program}"
    print(f"| {heading} | wall time | CPU time | target |\n| --- | --- | --- | --- |")
    met = [cost.wall / reference.wall <= TARGET for cost in costs]
    for title, cost, is_met in zip(CHANGES, costs, met, strict=True):
        figures = " | ".join(f"{a:.2f} s / {b:.2f} s = {a / b:.2f}" for a, b in zip(cost, reference, strict=True))
        print(f"| {title} | {figures} | at most {TARGET:.2f}: {'met' if is_met else 'MISSED'} |")
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
