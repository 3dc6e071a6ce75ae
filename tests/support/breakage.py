"""Breaks valid objects at random, and asks a real API server and `ApiServer` what they make of the result."""

import copy
from pathlib import Path

from tools.controlplane import CRDS
from tools.processes import wait_for
from webhook.engine.model import Change
from webhook.repo.reader import read_objects

WIDGET_CRD, WIDGET = read_objects([str(Path(__file__).with_name("widgets.yaml"))])

TEXTS = [
    *("", " ", "a", "abc", "Abc", "a_b", "a-b", "ab-c", "-a", "a.example.com", "a..b", "*.example.com", "x" * 70),
    *("nothing", "default", "kube-x", "large", "UDP", "us-east1", "eu-é1", "us-east1\n", "héllo", "5", "50%", "true"),
    *("10.0.0.1", "010.0.0.1", "10.0.0.256", "::1", "::ffff:1.2.3.4", "fe80::1%eth0", "10.0.0.1/24", "10.0.0.0/33"),
    *(
        "fd00::/8",
        "1s",
        "0",
        "2h",
        "1d",
        "1.5h",
        "10 minutes",
        "100ms",
        "-5m",
        "1Gi",
        "3Gi",
        "1e3",
        "1 Gi",
        "YQ==",
        "YQ",
    ),
    *("2030-01-31", "2030-02-30", "2019-01-01T00:00:00Z", "2030-01-31T12:00:00.5+02:00", "2030-01-31T24:00:00Z"),
    *("2030-01-31 12:00:00", "https://example.com/a?b=c", "https://exa mple.com", "/path", "http://h:port", "urn:x"),
    *("a@example.com", "A <a@example.com>", "a@", "#fff", "02:00:5e:10:00:01", "0200.5e10.0001", "02:00:5e"),
    *("123e4567-e89b-42d3-a456-426614174000", "123e4567e89b12d3a456426614174000", "507f1f77bcf86cd799439011"),
]
_TYPE = ("apiVersion", "kind")
NUMBERS = [0, 1, -1, 2, 3, 7, 15, 100, 105, 443, 70000, 2**31, 2**53, 0.25, 1.5]
ANYTHING = [None, True, False, "abc", "5", 1, 1.5, [], {}, ["a"], [None], {"a": "b"}, [{"a": 1}]]


def broken(obj, schema, random):
    """A copy with one to three changes. Many of them leave it valid."""
    obj = copy.deepcopy(obj)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        if places := [each for each in _places(obj, schema) if each[0] is not obj or each[1] not in _TYPE]:
            _change(*random.choice(places), random)
    return obj


def _places(value, schema):
    """Each member below a value, as its parent, its key and its schema."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        member = schema.get("items") or schema.get("properties", {}).get(key) or schema.get("additionalProperties")
        member = member if isinstance(member, dict) else {}
        yield value, key, member
        yield from _places(value[key], member)


def _change(parent, key, schema, random):
    value, way = parent[key], random.random()
    if way < 0.15:
        del parent[key]
    elif way < 0.2 and isinstance(key, str):
        parent[key + "s"] = parent.pop(key)
    elif way < 0.3:
        parent[key] = copy.deepcopy(random.choice(ANYTHING))
    elif isinstance(value, dict) and schema.get("properties"):
        name = random.choice(sorted(schema["properties"]))
        value[name] = invented(schema["properties"][name], random)
    elif isinstance(value, list) and value:
        items = schema.get("items", {})
        value.insert(0, random.choice([value.pop, lambda: copy.deepcopy(value[-1]), lambda: invented(items, random)])())
    else:
        parent[key] = invented(schema, random)


def invented(schema, random):
    """A value of the right type."""
    if schema.get("enum") and random.random() < 0.9:
        return random.choice(schema["enum"])
    match schema.get("type"):
        case "object":
            fields = schema.get("properties", {})
            names = {*schema.get("required", ()), *random.sample(sorted(fields), min(len(fields), random.randrange(3)))}
            if isinstance(others := schema.get("additionalProperties"), dict):
                return {random.choice(["team", "a", "A b", "+07", ""]): invented(others, random)}
            return {name: invented(fields.get(name, {}), random) for name in sorted(names)}
        case "array":
            return [invented(schema["items"], random) for _ in range(random.randrange(3))]
        case "boolean":
            return random.random() < 0.5
        case "integer" | "number":
            return random.choice(NUMBERS)
        case "string":
            return random.choice(TEXTS)
    return random.choice(random.choice([TEXTS, NUMBERS]))


def schema_of(crd, obj):
    versions = (each for each in crd["spec"]["versions"] if obj["apiVersion"].endswith(f"/{each['name']}"))
    return next(versions)["schema"]["openAPIV3Schema"]


def collection(crd, obj, namespace="default"):
    scope = f"/namespaces/{namespace}" if crd["spec"]["scope"] == "Namespaced" else ""
    return f"/apis/{obj['apiVersion']}{scope}/{crd['spec']['names']['plural']}"


def install(cluster, crds):
    for crd in crds:
        cluster.create(CRDS, crd)
    for crd in crds:
        version = next(each["name"] for each in crd["spec"]["versions"] if each["served"])
        path = collection(crd, {"apiVersion": f"{crd['spec']['group']}/{version}"})
        wait_for(lambda path=path: cluster.api.get(path).is_success, f"{path} was served")


def try_write(cluster, path, obj, stored=None):
    """A strict dry run of a create, or of an update of `stored`."""
    query = {"dryRun": "All", "fieldValidation": "Strict"}
    if stored is None:
        return cluster.api.post(path, json=obj, params=query)
    metadata = obj["metadata"] | {"resourceVersion": stored["metadata"]["resourceVersion"]}
    return cluster.api.put(f"{path}/{metadata['name']}", json=obj | {"metadata": metadata}, params=query)


def _spec(obj):
    """Without a Widget's embedded object, from whose metadata a cluster drops empty values."""
    return obj["spec"] | {"child": None} if obj["kind"] == "Widget" else obj.get("spec")


def schema_verdict(api_server, change):
    return api_server.definition(change.group, change.kind).judge(change)


class Comparison:
    """Collects the objects on which `schema` and the cluster disagree, about the verdict or about what is stored."""

    def __init__(self, cluster, api_server):
        self._cluster, self._api_server = cluster, api_server
        self.differences, self.admitted, self.refused = [], 0, 0

    def add(self, crd, obj, stored=None):
        metadata = obj.get("metadata")
        namespace = metadata.get("namespace") if isinstance(metadata, dict) else None
        if namespace not in (None, "default"):
            # Whether a namespace exists is no matter for a schema.
            obj = obj | {"metadata": metadata | {"namespace": "default"}}
        response = try_write(self._cluster, collection(crd, obj), obj, stored)
        assert response.status_code in (200, 201, 400, 422), response.text
        ours, findings = schema_verdict(self._api_server, Change.of(obj, stored))
        self.admitted += response.is_success
        self.refused += not response.is_success
        if any(each.error for each in findings) or any(not each.advisory for each in findings) == response.is_success:
            self.differences.append(
                f"theirs: {response.json().get('message')}\nours: {list(map(str, findings))}\n{obj}"
            )
        elif response.is_success and _spec(ours) != _spec(response.json()):
            self.differences.append(f"theirs: {response.json().get('spec')}\nours: {ours.get('spec')}\n{obj}")
