"""Which files and objects are read, and what is refused."""

import json
import os
from pathlib import Path

import pytest

from tests.repo.yaml_examples import sample
from tests.support.commands import FOLDER, in_a_scratch_folder, namespace, token, topic, write  # noqa: F401
from webhook.engine.errors import InputError
from webhook.engine.settings import Settings
from webhook.repo import limits
from webhook.repo.folders import Filter
from webhook.repo.reader import read_facts, read_mapping, read_objects, read_tree
from webhook.reports.writer import as_yaml
from webhook.runtime.engines import build_engine
from webhook.syntax.nesting import MAX_DEPTH


def names(objects):
    return [each["metadata"]["name"] for each in objects]


def refusal(read, *arguments):
    with pytest.raises(InputError) as raised:
        read(*arguments)
    return str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [as_yaml([topic("é")]), json.dumps(topic("é"), indent="\t")], ids=["yaml", "json"])
def test_files_saved_on_windows_are_read(text, encoding):
    assert read_objects([write("a.yaml", text.replace("\n", "\r\n").encode(encoding))]) == [topic("é")]


def test_another_encoding_is_refused_and_not_misread():
    message = refusal(read_objects, [write("a.yaml", sample("é").encode("latin-1"))])
    assert message == "a.yaml:5: this is neither UTF-8 nor UTF-16 text; save the file as UTF-8"


def test_lists_are_flattened_and_their_items_keep_their_lines():
    typed = {"apiVersion": "v1", "kind": "NamespaceList", "items": [{"metadata": {"name": "b"}}]}
    empty = {"apiVersion": "v1", "kind": "List", "items": None}
    tree = read_tree([write("a.yaml", empty, {"apiVersion": "v1", "kind": "List", "items": [topic("a"), typed]})])
    assert [(each.object["kind"], each.line_of()) for each in tree.manifests] == [("PubSubTopic", 8), ("Namespace", 16)]


def test_a_folder_is_read_in_order_of_name_and_what_is_no_manifest_is_counted():
    write("b/deep/z.YML", topic("z"))
    write("a.json", json.dumps(topic("a")))
    write("flux/kustomization.yaml", topic("flux", spec={}))
    write(".git/config.yaml", "[")
    write("._a.yaml", b"\x00\x05\x16\x07\xff")
    write("notes.txt", "[")
    write("empty.yaml", "# nothing\n")
    write("package.json", '{"name": "app"}')
    write("operations.json", '[{"op": "remove", "path": "/spec"}]')
    write("kubeconfig.yaml", "apiVersion: v1\nkind: Config\nusers: []\n")
    write("chart/Chart.yaml", "apiVersion: v2\nname: app\n")
    write("chart/values.yaml", "kind: Deployment\nreplicas: 2\n")
    write("chart/templates/topic.yaml", sample("{{ .Values.name }}"))
    write("chart/templates/plain.yaml", topic("plain"))
    write("prod/kustomization.yaml", "patches: [{path: ../common/patch.yaml}]\npatchesStrategicMerge: [old.yaml]\n")
    write("prod/old.yaml", topic("a", spec={"b": 1}))
    write("common/patch.yaml", topic("a", spec={"c": 1}))
    write("component.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nmetadata: {name: c}\n")

    tree = read_tree(["."])

    assert (names(each.object for each in tree.manifests), tree.errors) == (["a", "z", "plain", "flux"], [])
    assert {file: reason for file, reason in tree.skipped if reason != "no manifest"} == {
        "chart/templates/topic.yaml": "Helm template",
        "common/patch.yaml": "kustomize patch",
        "prod/kustomization.yaml": "kustomization",
        "prod/old.yaml": "kustomize patch",
    }
    assert (len(tree.files), len(tree.skipped)) == (4, 11)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (sample(1).replace("apiVersion", "apiversion"), "a.yaml:1: this is no Kubernetes object: it needs apiVersion"),
        (f"{sample(1)}---\nreplicas: 2\n", "a.yaml:7: this is no Kubernetes object: it needs apiVersion and kind"),
        (json.dumps([topic()]), "a.yaml:1: this is no Kubernetes object; put objects under `items` of a List"),
        ("apiVersion: v1\nkind: List\nitems: {}\n", "a.yaml:3: the items of a List must be a list"),
        ("apiVersion: v1\nkind: List\nitems:\n- 1\n", "a.yaml:4: this is no Kubernetes object; expected a map"),
    ],
)
def test_a_manifest_with_a_mistake_is_not_skipped_as_some_other_file(text, message):
    write("a.yaml", text)
    assert refusal(read_objects, ["."]).startswith(message)


def test_a_file_that_is_named_has_to_be_a_manifest():
    assert "it needs apiVersion and kind" in refusal(read_objects, [".", write("values.yaml", "replicas: 2\n")])
    kustomization = write("k.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n")
    assert "kustomize build" in refusal(read_objects, [kustomization])


def test_a_file_is_read_once_however_it_is_reached():
    write("app/a.yaml", topic())
    Path("app/link.yaml").symlink_to("a.yaml")
    assert read_objects(["app/a.yaml", "app", "./app/../app/a.yaml"]) == [topic()]


def test_pipes_and_links_in_a_folder_neither_hang_nor_loop():
    write("a.yaml", topic())
    os.mkfifo("pipe.yaml")
    Path("parent").symlink_to(".")
    Path("loop.yaml").symlink_to("loop.yaml")
    Path("gone.yaml").symlink_to("nowhere")

    tree = read_tree(["."])

    assert len(tree.manifests) == 1
    assert tree.skipped == [("parent", "link to a folder"), ("pipe.yaml", "special file")]
    assert [(error.file, error.message[:14]) for error in tree.errors] == [
        ("gone.yaml", "cannot read it"),
        ("loop.yaml", "cannot read it"),
    ]


def test_closed_standard_input_is_an_error(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    assert refusal(read_objects, ["-"]) == "<stdin>: cannot read it: it is closed"


def test_excluded_files_and_folders_are_left_out():
    for file in ("app/a.yaml", "app/a.test.yaml", "app/vendor/b.yaml", "app/not-vendor/c.yaml"):
        write(file, topic(file))
    tree = read_tree(["app"], leave_out=Filter(["vendor/", "*.test.yaml"]))
    assert [each.file for each in tree.manifests] == ["app/a.yaml", "app/not-vendor/c.yaml"]


@pytest.mark.parametrize(
    ("glob", "left_out"),
    [
        ("build", ["build/c.yaml"]),
        ("app/lib", ["lib/a.yaml", "lib/deep/b.yaml"]),
        ("lib/*.yaml", ["lib/a.yaml"]),
        ("lib/**/*.yaml", ["lib/a.yaml", "lib/deep/b.yaml"]),
        ("!lib", []),
        ("", []),
    ],
)
def test_an_exclusion_matches_at_any_depth_below_the_folder_that_was_named(glob, left_out):
    top, files = Path.cwd() / "build/app", {"build/c.yaml", "lib/a.yaml", "lib/deep/b.yaml"}
    for file in files:
        write(f"build/app/{file}", topic(file))
    tree = read_tree([str(top)], leave_out=Filter([glob]))
    assert tree.files == {str(top / file) for file in files.difference(left_out)}


@pytest.mark.parametrize("glob", ["a\\", "[z-a]"])
def test_a_broken_exclusion_is_refused(glob):
    assert "glob on paths is not valid" in refusal(lambda paths: read_tree(paths, leave_out=Filter([glob])), ["."])


def nested(levels):
    return '{"apiVersion": "v1", "kind": "A", "spec": ' + "[" * (levels - 1) + "1" + "]" * (levels - 1) + "}"


@pytest.mark.parametrize("start", ["", "# YAML\n"], ids=["json", "yaml"])
@pytest.mark.parametrize(
    "around", ["%s", '{"apiVersion": "v1", "kind": "List", "items": [%s]}'], ids=["bare", "listed"]
)
def test_the_depth_limit_is_the_servers(start, around):
    (obj,) = read_objects([write("a.yaml", start + around % nested(MAX_DEPTH))])
    assert read_objects([write("b.yaml", obj)]) == [obj]
    for levels in (MAX_DEPTH + 1, 500_000):
        assert limits.TOO_DEEP in refusal(read_objects, [write("a.yaml", start + around % nested(levels))])


@pytest.mark.parametrize(
    "text",
    ["- " * 500_000, "{a: " * 500_000, "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(900))],
    ids=["block", "flow", "aliases"],
)
def test_depth_is_refused_however_it_is_written(text):
    assert limits.TOO_DEEP in refusal(read_objects, [write("a.yaml", text)])


def laughs(levels, member="*a{}"):
    lines = (f"a{n + 1}: &a{n + 1} [{', '.join([member.format(n)] * 9)}]\n" for n in range(levels))
    return f"{sample(1)}a0: &a0 {{ha: ha}}\n{''.join(lines)}"


@pytest.mark.parametrize(
    "text",
    [
        laughs(40),
        sample(f"[&a {'x' * 100_000}{', *a' * 1000}]"),
        sample(f"[&a {{{', '.join(f'k{n}: 1' for n in range(2000))}}}{', {<<: *a}' * 2000}]"),
        "---\n".join([laughs(5)] * 10),
    ],
    ids=["nested", "long text", "merges", "spread over documents"],
)
def test_an_alias_bomb_is_refused(text):
    assert "aliases expand to more than the limit" in refusal(read_objects, [write("a.yaml", text)])


def test_generous_use_of_anchors_is_no_bomb():
    (obj,) = read_objects([write("a.yaml", sample(f"[&a {{text: {'x' * 2000}}}{', *a' * 1000}]"))])
    assert len(obj["spec"]["value"]) == 1001


def test_a_file_past_the_size_limit_is_refused():
    with Path("a.yaml").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert refusal(read_objects, ["a.yaml"]) == "a.yaml: it is larger than 128 MiB; split it"


def test_only_a_list_may_pass_the_document_limit():
    huge = sample("x" * limits.MAX_DOCUMENT_LENGTH)
    assert refusal(read_objects, [write("a.yaml", huge)]) == "a.yaml:1: the document is larger than 16 MiB"
    listed = "apiVersion: v1\nkind: List\nitems:\n- " + huge.replace("\n", "\n  ")
    assert names(read_objects([write("a.yaml", listed)])) == ["sample"]


@pytest.mark.parametrize("document", ["[", "a: 1"], ids=["syntax", "no object"])
def test_a_file_full_of_errors_is_given_up(document):
    errors = read_tree([write("a.yaml", f"{document}\n---\n" * 100)]).errors
    assert len(errors) == limits.MAX_ERRORS_PER_FILE + 1 and errors[-1].message.startswith("too many errors")


def facts_in(paths):
    return read_facts(paths, build_engine(Settings()))


def test_facts_may_repeat_an_object_but_not_contradict_it():
    write("a.yaml", namespace(), topic(None), topic(None, spec={}))
    assert len(facts_in(["a.yaml", write("b.yaml", namespace())])) == 4
    message = refusal(facts_in, ["a.yaml", write("b.yaml", namespace(annotations={}))])
    assert message == "b.yaml:1: this Namespace is defined differently at a.yaml:1; keep one"


def test_facts_with_malformed_metadata_are_refused():
    message = refusal(facts_in, [write("a.yaml", namespace(annotations={FOLDER: 123}))])
    assert message == f'a.yaml:6: metadata.annotations["{FOLDER}"]: must be a string, not 123; quote it'
    assert (
        refusal(facts_in, [write("a.yaml", token(4711))])
        == "a.yaml:4: metadata.name: must be a string, not (secret name); quote it"
    )


@pytest.mark.parametrize(
    ("text", "settings"), [("", {}), ("# no\n", {}), ("---\na: 1\n", {"a": 1}), ('{"a": 1}', {"a": 1})]
)
def test_a_settings_file_is_one_map(text, settings):
    assert read_mapping(Path(write("c.yaml", text))) == settings


@pytest.mark.parametrize(("text", "line"), [("- a\n", 1), ("a: 1\n---\nb: 2\n", 3), ("a: 1\nb: [\n", 2)])
def test_any_other_settings_file_is_refused(text, line):
    assert refusal(read_mapping, Path(write("c.yaml", text))).startswith(f"c.yaml:{line}: ")
