"""Facts that a failed export has left empty or cut off are an error, and never a check that is silently off."""

import json

import pytest
import yaml

from tests.support.commands import gatehouse, in_a_scratch_folder, manifest, namespace, write  # noqa: F401
from webhook.engine.errors import InputError
from webhook.engine.settings import Settings
from webhook.repo.reader import read_facts
from webhook.repo.snapshots import END_MARK, LIST_METADATA
from webhook.runtime.engines import build_engine

ENGINE = build_engine(Settings())
ITEMS = [namespace("shop"), namespace("web")]
SNAPSHOT = {"apiVersion": "v1", "kind": "List", "metadata": LIST_METADATA, "items": ITEMS, END_MARK: True}
FORMS = {
    "cluster.json": json.dumps(SNAPSHOT),
    "in-order.yaml": yaml.safe_dump(SNAPSHOT, sort_keys=False),
    "sorted.yaml": yaml.safe_dump(SNAPSHOT),
}


def check(*facts):
    app = write("app.yaml", manifest("v1", "ConfigMap", "plain", "shop"))
    return gatehouse("check", app, *(f"--facts={each}" for each in facts))


@pytest.mark.parametrize("in_folder", [False, True])
@pytest.mark.parametrize("name", FORMS)
def test_a_snapshot_that_is_cut_anywhere_is_refused(name, in_folder):
    text, file = FORMS[name].rstrip(), f"facts/{name}"
    paths = ["facts" if in_folder else file]
    for length in range(len(text)):
        write(file, text[:length])
        with pytest.raises(InputError, match=file):
            read_facts(paths, ENGINE)
    write(file, text)
    assert read_facts(paths, ENGINE) == ITEMS


@pytest.mark.parametrize("text", ["", "\n", "# nothing\n---\n", "null"])
def test_check_cannot_evaluate_with_an_empty_file(text):
    result = check(write("cluster.json", text))
    assert result.code == 2
    assert "cluster.json" in result.out and "it holds no object; if a command wrote it, run that again" in result.out


def test_check_cannot_evaluate_with_empty_input_or_a_cut_off_file():
    assert check("-").code == 2
    result = check(write("cluster.yaml", FORMS["in-order.yaml"].partition(END_MARK)[0]))
    assert result.code == 2 and "this snapshot is cut off; take it again" in result.out


def test_beside_other_facts_empty_json_is_an_error_and_empty_yaml_is_not():
    write("facts/shop.yaml", namespace())
    write("facts/values.yaml", "")
    assert check("facts").code == 0
    write("facts/cluster.json", "")
    assert check("facts").code == 2


def test_a_list_of_nothing_is_a_fact():
    assert check(write("none.yaml", {"apiVersion": "v1", "kind": "List", "items": []})).code == 0
