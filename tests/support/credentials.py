"""Objects with a marker wherever a credential may stand, in each shape that it may be given by mistake."""

import copy

from tests.support.commands import manifest

MARKER = "Zq7731942"
NUMBER = 7731942
ESO = "external-secrets.io"
_TEMPLATES = (
    *("{{M}}", "{{ M x }}", "{{ .a | M }}", "{{$M}}", "{{M!}}", "{{M}", "M{{", '{{ "M }}', "{{ end M }}", "{{ 1M }}"),
    *("{{ template M }}", '{{ "a"M }}', "{{ $a, $M := 1 }}", "{{ M.M }}", "{{ (M }}", "{{ M-M }}"),
)
SHAPES = (
    *(MARKER, NUMBER, NUMBER + 0.5, [MARKER], [NUMBER], [[MARKER]], {"value": MARKER}, [{"value": MARKER}]),
    *(f"admin:{MARKER}@vault", f"{MARKER}{'x' * 200}", f' "{MARKER}"\n\\'),
    *(each.replace("M", MARKER) for each in _TEMPLATES),
)
URLS = (
    f"https://admin:{MARKER}@host.example/a",
    f"https://admin:p@{MARKER}@host.example",
    f"ftp://{MARKER}@host.example",
    f"postgres://admin:a/b@{MARKER}{'x' * 200}@host.example",
    f"admin:{MARKER}@host.example:8200",
    f"https://host.example/?token={MARKER}",
    f"TS_AUTHKEY={MARKER}",
)

_REFERENCE = {"name": "login", "key": "token"}
_TEMPLATE = {
    "data": {"a": "text"},
    "metadata": {"labels": {"a": "text"}, "annotations": {"a": "text"}},
    "templateFrom": [{"literal": "a: b"}],
}
_PROVIDERS = (
    {"vault": {"server": "https://vault", "headers": {"name": _REFERENCE}, "auth": {"tokenSecretRef": _REFERENCE}}},
    {
        "vault": {
            "server": "https://vault",
            "caBundle": "",
            "auth": {"appRole": {"roleId": "a", "secretRef": _REFERENCE}},
        }
    },
    {"kubernetes": {"server": {"url": "https://other"}, "auth": {"token": {"bearerToken": _REFERENCE}}}},
    {"fake": {"data": [{"value": "text"}]}},
    {"webhook": {"url": "https://hook", "body": "text", "headers": {"type": "text"}}},
)
_ENV = {"env": [{"value": "text"}]}
_FETCHED = {"data": [{"secretKey": "a", "remoteRef": {"key": "a"}}], "secretStoreRef": {"name": "vault"}}


def _object(api_version, kind, **fields):
    return manifest(api_version, kind, "sample", None if "Cluster" in kind or "Class" in kind else "shop", **fields)


def _kcc(service, kind, **spec):
    return _object(f"{service}.cnrm.cloud.google.com/v1beta1", kind, spec=spec), ("spec", *spec)


# Each with the path at and below which any field may be given a credential.
EXAMPLES = (
    *(
        (_object(f"{ESO}/v1", kind, spec={"provider": provider}), ("spec",))
        for kind, providers in (("SecretStore", _PROVIDERS), ("ClusterSecretStore", _PROVIDERS[:1]))
        for provider in providers
    ),
    (_object(f"{ESO}/v1", "ExternalSecret", spec=_FETCHED | {"target": {"template": _TEMPLATE}}), ("spec", "target")),
    (
        _object(f"{ESO}/v1", "ClusterExternalSecret", spec={"externalSecretSpec": {"target": {"template": _TEMPLATE}}}),
        ("spec",),
    ),
    (_object(f"{ESO}/v1alpha1", "PushSecret", spec={"template": _TEMPLATE}), ("spec",)),
    (_object(f"{ESO}/v1alpha1", "ClusterPushSecret", spec={"pushSecretSpec": {"template": _TEMPLATE}}), ("spec",)),
    (_object(f"generators.{ESO}/v1alpha1", "Fake", spec={"data": {"type": "text"}}), ("spec",)),
    (_object(f"generators.{ESO}/v1alpha1", "Webhook", spec=_PROVIDERS[-1]["webhook"]), ("spec",)),
    (
        _object("tailscale.com/v1alpha1", "ProxyClass", spec={"statefulSet": {"pod": {"tailscaleContainer": _ENV}}}),
        ("spec",),
    ),
    (
        _object(
            "resources.teleport.dev/v2",
            "TeleportProvisionToken",
            spec={"join_method": "bound_keypair", "bound_keypair": {"onboarding": {"registration_secret": "text"}}},
        ),
        ("spec", "bound_keypair"),
    ),
    _kcc("sql", "SQLUser", password={"value": "text"}),
    _kcc("compute", "ComputeVPNTunnel", sharedSecret={"value": "text"}),
    _kcc("compute", "ComputeDisk", diskEncryptionKey={"rawKey": {"value": "text"}}),
    _kcc("compute", "ComputeInstance", metadataStartupScript="text"),
    _kcc("kms", "KMSSecretCiphertext", plaintext={"value": "text"}),
    _kcc("cloudfunctions", "CloudFunctionsFunction", environmentVariables={"name": "text"}),
    (_object("v1", "Secret", stringData={"name": "text"}), ("stringData",)),
    (_object("example.com/v1", "Database", spec={"password": "text"}), ("spec", "password")),
)


def leaks(text):
    """Also a marker that was put in lower case, or given as a number."""
    return str(NUMBER) in text


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths_in(member, (*path, key))


def planted(obj, path, value):
    if not path:
        return value
    changed = copy.copy(obj)
    changed[path[0]] = planted(obj[path[0]], path[1:], value)
    return changed


def with_markers(example, root):
    return [planted(example, path, each) for path in paths_in(example) if path[: len(root)] == root for each in SHAPES]


def refusing_crd(example):
    """It has the example's fields, and refuses each value in as many ways as a schema can."""

    def schema(value):
        rules = [
            {"rule": "false", "messageExpression": "'found %s'.format([self]).upperAscii()"},
            {"rule": "{'a': true}[self]"},
        ]
        if isinstance(value, dict):
            members = {"type": "object", "properties": {key: schema(each) for key, each in value.items()}}
            return members | {
                "not": {"properties": {key: {"minItems": 0} for key in value}},
                "x-kubernetes-validations": rules,
            }
        if isinstance(value, list):
            return {"type": "array", "items": schema(value[0])}
        keywords = {"pattern": "^never$", "maximum": 1, "multipleOf": 1000, "anyOf": [{"enum": ["never"]}]}
        return {"x-kubernetes-int-or-string": True, **keywords, "x-kubernetes-validations": rules}

    group, _, version = example["apiVersion"].rpartition("/")
    root = {"type": "object", "properties": {"spec": schema(example.get("spec", {}))}}
    spec = {
        "group": group,
        "names": {"kind": example["kind"], "plural": f"{example['kind'].lower()}s"},
        "scope": "Namespaced" if "namespace" in example["metadata"] else "Cluster",
        "versions": [{"name": version, "served": True, "schema": {"openAPIV3Schema": root}}],
    }
    return manifest(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{spec['names']['plural']}.{group}", spec=spec
    )
