"""Repositories that Argo CD and Helm deploy."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import gatehouse, manifest, write
from tests.support.repositories import check, kustomization
from tests.support.tools import require_binary

URL = "https://git.example/acme/infra"
FINALIZER = "resources-finalizer.argocd.argoproj.io"
# Shows what a release was given.
ECHO = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  namespace: {{ .Release.Namespace }}
  values: {{ toJson .Values | quote }}
"""
SECRET = """\
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: {{ .Release.Name }}
spec:
  refreshInterval: {{ .Values.every }}
  secretStoreRef: {name: pantry}
  dataFrom: [{extract: {key: login}}]
"""


@pytest.fixture(autouse=True)
def in_a_repository(tmp_path, monkeypatch):
    folders = [str(require_binary(name).parent) for name in ("kustomize", "helm")]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
    subprocess.run(["git", "init", "-q", tmp_path / "repo"], check=True)
    monkeypatch.chdir(tmp_path / "repo")
    subprocess.run(["git", "remote", "add", "origin", URL], check=True)


def source(path, **fields):
    return {"repoURL": URL, "path": path, **fields}


def application(*sources, name="app", finalizers=(FINALIZER,), **spec):
    usual = {"destination": {"name": "in-cluster", "namespace": "shop"}, "syncPolicy": {"automated": {"prune": True}}}
    usual |= {"source": sources[0]} if len(sources) == 1 else {"sources": list(sources)}
    made = manifest("argoproj.io/v1alpha1", "Application", name, "argocd", spec=usual | spec)
    made["metadata"]["finalizers"] = list(finalizers)
    return made


def config_map(name, namespace=None, **data):
    return manifest("v1", "ConfigMap", name, namespace, data=data)


def chart(folder="kit", template=ECHO, values=None, **metadata):
    write(f"{folder}/Chart.yaml", {"apiVersion": "v2", "name": Path(folder).name, "version": "1.0.0", **metadata})
    write(f"{folder}/values.yaml", values or {})
    write(f"{folder}/templates/main.yaml", template)


def deploy(*objects):
    write("root/all.yaml", *objects)
    kustomization("root", "all.yaml")


def deployed(kind="ConfigMap"):
    result = gatehouse("mutate", "-k", ".", "--entry", "root", "-o", "json")
    assert result.code == 0, result.err
    return {each["metadata"]["name"]: each for each in result.json["items"] if each["kind"] == kind}


def keep_as_old():
    shutil.copytree(".", "../old")


def deleted():
    findings = check("-k", ".", "--old", "../old").json["findings"]
    assert {each["rule"] for each in findings} <= {"cloud-deletion"}, findings
    return sorted(each["object"]["name"] for each in findings)


def not_rendered():
    result = check("-k", ".")
    assert (result.code, result.findings) == (0, [])
    return sorted(each["cause"] for each in result.json["notRendered"])


def written_at(finding):
    """The file of a finding, and the text of its line."""
    *_, file, line = finding
    return file, Path(file).read_text().split("\n")[line - 1].strip()
