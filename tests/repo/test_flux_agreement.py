"""Random Flux Kustomizations give the same objects as `flux build kustomization --dry-run`."""

import json
import os
import random
import shutil
import subprocess

import pytest
import yaml

from tests.support.commands import gatehouse, in_a_scratch_folder, manifest, write  # noqa: F401
from tests.support.repositories import flux_kustomization, kustomization, widget
from tests.support.tools import require_binary
from webhook.syntax.envsubst import BadSubstitution, substitute

VARIABLES = {
    "WORD": "Heron-lake.tar.gz",
    "COUNT": "3",
    "LIST": "[a, b]",
    "EMPTY": "",
    "LINES": "one\ntwo\n",
    "ON": "on",
}
TEXTS = [
    *(
        "${WORD}",
        "${COUNT}",
        "${LIST}",
        "x${EMPTY}",
        "${LINES}",
        "${ON}",
        "n-${COUNT}",
        "a: ${COUNT}",
        "$WORD",
        "$$WORD",
    ),
    *("$${WORD}", "$$${COUNT}", "${GONE:=x}", "${GONE:-7}", "${GONE=x}", "${EMPTY:=x}", '${GONE:="1"}', "${COUNT:+x}"),
    *(
        "${GONE:=${WORD}-a}",
        "${WORD^^}",
        "${WORD,}",
        "${#WORD}",
        "${WORD:2}",
        "${WORD:1:3}",
        "${WORD%.*}",
        "${WORD%%.*}",
    ),
    *("${WORD#*.}", "${WORD##*.}", "${WORD/a/o}", "${WORD//a/}", "${WORD/#Heron/x}", "${WORD/%gz/x}", "a\n${COUNT}\n"),
    "a long line that YAML folds " * 4 + "${GONE:=with some words} and ${WORD}",
]


def random_app(chance, name):
    def some(**fields):
        return {field: value for field, value in fields.items() if chance.random() < 0.4}

    def patch(value):
        operation = {"op": "add", "path": "/spec/patched", "value": value}
        return {"patch": json.dumps([operation]), "target": {"kind": "Widget"}}

    def thing(suffix):
        obj = widget(f"{name}-{suffix}", chance.choice(["a", None]), **{key: chance.choice(TEXTS) for key in "abcd"})
        if chance.random() < 0.1:
            obj["metadata"]["annotations"] = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
        return obj

    pod = {"containers": [{"name": "web", "image": "web:1"}]}
    write(f"{name}/app/a.yaml", thing("a"), manifest("v1", "Pod", name, spec=pod))
    write(f"{name}/app/.hidden/b.yml", thing("b"))
    write(f"{name}/app/inner/c.yaml", thing("c"))
    write(f"{name}/app/inner/unlisted.yaml", thing("unlisted"))
    if chance.random() < 0.6:
        kustomization(f"{name}/app/inner", "c.yaml", **some(namePrefix="inner-"))
    write(f"{name}/extra/d.yaml", thing("d"))
    kustomization(f"{name}/extra", "d.yaml", apiVersion="kustomize.config.k8s.io/v1alpha1", kind="Component")
    if chance.random() < 0.6:
        own = some(
            namespace="own",
            namePrefix="own-",
            nameSuffix="-own",
            patches=[patch("own")],
            images=[{"name": "web", "newName": "own/web", "newTag": "2"}],
            configMapGenerator=[{"name": name, "literals": ["k=${COUNT}x"]}],
        )
        kustomization(f"{name}/app", "a.yaml", **own)
    spec = some(
        targetNamespace="flux",
        namePrefix="flux-",
        nameSuffix="-flux",
        patches=[patch("${COUNT}")],
        images=[{"name": "web", "newTag": "3"}],
        components=["../extra"],
    )
    if chance.random() < 0.8:
        spec["postBuild"] = {"substitute": VARIABLES if chance.random() < 0.9 else {}}
    return write(f"{name}/ks.yaml", flux_kustomization(name, f"./{name}/app", **spec))


def comparable(objects):
    for obj in objects:
        # Flux marks what it owns.
        labels = obj["metadata"].pop("labels", {})
        obj["metadata"]["labels"] = {key: each for key, each in labels.items() if "fluxcd.io" not in key}
    return sorted(json.dumps(obj, sort_keys=True) for obj in objects if obj["kind"] != "Kustomization")


@pytest.mark.parametrize("seed", range(int(os.environ.get("FLUX_SEEDS", "2"))))
def test_random_kustomizations(seed, monkeypatch, tmp_path):
    flux, chance, theirs = require_binary("flux"), random.Random(seed), []
    monkeypatch.setenv("PATH", str(require_binary("kustomize").parent))
    names = [f"app{index}" for index in range(12)]
    files = [random_app(chance, name) for name in names]
    ours = gatehouse("mutate", "-k", ".", "-o", "json", *(f"--entry={file}" for file in files))
    assert ours.code == 0, ours.err

    # Flux edits the folder that it builds.
    copy = shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-copy"))
    for name, file in zip(names, files, strict=True):
        command = [
            flux,
            "build",
            "kustomization",
            name,
            "--dry-run",
            "--path",
            f"{name}/app",
            "--kustomization-file",
            file,
        ]
        built = subprocess.run(command, cwd=copy, env={"HOME": str(copy)}, capture_output=True, check=False)
        assert built.returncode == 0, built.stderr
        theirs += filter(None, yaml.safe_load_all(built.stdout))
    assert comparable(ours.json["items"]) == comparable(theirs)


@pytest.mark.parametrize("text", ["${a[0]}", "${X-d}", "${a.b}", "${}", "${X", "${X:=a", "${X/a}", "${X%}", "${#X:1}"])
def test_what_flux_cannot_parse_is_refused(text):
    flux = subprocess.run([require_binary("flux"), "envsubst"], input=text, text=True, capture_output=True, check=False)
    assert flux.returncode
    with pytest.raises(BadSubstitution):
        substitute(text, lambda *_: "")
