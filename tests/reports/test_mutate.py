import os
import resource
import subprocess
import sys
from functools import partial
from pathlib import Path

import jsonpatch
import pytest

from tests.support.commands import (
    DELETION,
    POLICY,
    PROJECT,
    gatehouse,
    in_a_scratch_folder,  # noqa: F401
    manifest,
    namespace,
    topic,
    write,
)
from webhook.repo.reader import read_objects

DEFAULTED = topic(annotations={PROJECT: "shop-prod-1", POLICY: "none"})
CONFIG_MAP = manifest("v1", "ConfigMap", "app", data={"debug": "y", "limit": "1e3", "größe": "089"})


@pytest.mark.parametrize("output", ["yaml", "json"])
def test_every_object_is_printed_in_order_and_a_second_pass_changes_nothing(output):
    write("a.yaml", topic(namespace=None), CONFIG_MAP, namespace())
    first = gatehouse("mutate", "a.yaml", "-n", "shop", "-o", output)
    assert (first.code, first.err) == (0, "")
    assert read_objects([write("out", first.out)]) == [DEFAULTED, CONFIG_MAP, namespace()]
    assert gatehouse("mutate", "-", "-o", output, stdin=first.out) == first


def test_json_is_one_list_and_facts_are_not_in_it():
    result = gatehouse("mutate", write("a.yaml", topic()), "--facts", write("f.yaml", namespace()), "-o", "json")
    assert result.json == {"apiVersion": "v1", "kind": "List", "items": [DEFAULTED]}


def test_a_default_does_not_spread_through_an_alias():
    text = f"""
apiVersion: {topic()["apiVersion"]}
kind: PubSubTopic
metadata: {{name: a, namespace: shop, labels: &shared {{team: b}}, annotations: *shared}}
"""
    result = gatehouse("mutate", "-", "--facts", write("f.yaml", namespace()), "-o", "json", stdin=text)
    assert result.json["items"][0]["metadata"]["labels"] == {"team": "b"}


@pytest.mark.parametrize("flags", [[], ["--diff"], ["-o", "json"]])
@pytest.mark.parametrize(
    ("other", "code"), [(topic("b", annotations={DELETION: "keep"}), 1), (topic("b", "absent"), 2), ("a: [", 2)]
)
def test_nothing_is_printed_unless_everything_is_admitted(other, code, flags):
    result = gatehouse("mutate", write("a.yaml", namespace(), topic()), write("b.yaml", other), *flags)
    assert (result.code, result.out) == (code, "") and result.err.startswith("b.yaml:")


def test_warnings_go_to_standard_error():
    code, out, err = gatehouse("mutate", write("a.yaml", namespace("shop-dev", {}), topic(namespace="shop-dev")))
    assert code == 0 and f"{PROJECT}: shop-dev\n" in out
    assert "[kcc.namespace-name]" in err and "kcc" not in out


def test_the_diff_shows_only_what_changed_and_where_it_came_from():
    write("a.yaml", topic(annotations={PROJECT: ""}), CONFIG_MAP, namespace())
    assert gatehouse("mutate", "a.yaml", "--diff").out == (
        "a.yaml:1: PubSubTopic shop/orders\n"
        f'- metadata.annotations["{PROJECT}"]: ""\n'
        f'+ metadata.annotations["{PROJECT}"]: "shop-prod-1"  # namespace annotation project-id\n'
        f'+ metadata.annotations["{POLICY}"]: "none"  # built-in default\n'
    )


def test_the_json_diff_is_a_patch_that_makes_the_defaulted_object():
    report = gatehouse("mutate", write("a.yaml", topic(), namespace()), "--diff", "-o", "json").json
    (change,) = report["changes"]
    assert (report["version"], change["file"], change["line"], change["object"]["name"]) == (1, "a.yaml", 1, "orders")
    assert jsonpatch.apply_patch(topic(), change["patch"]) == DEFAULTED


def test_output_that_was_cut_short_is_no_success():
    command = [sys.executable, "-B", "-u", "-m", "webhook", "mutate", write("a.yaml", namespace(), topic())]
    with Path("out.yaml").open("wb") as out:
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100, 100))
        result = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True, preexec_fn=limit)
    assert (result.returncode, result.stderr) == (2, "gatehouse: cannot write the report: File too large\n")


def test_a_reader_that_stops_early_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "webhook", "mutate", write("a.yaml", namespace(), topic())]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (0, b"")
