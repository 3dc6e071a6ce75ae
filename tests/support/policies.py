"""Makes ValidatingAdmissionPolicies, and puts them in force in a real API server."""

from tools.processes import wait_for

ADMISSION = "admissionregistration.k8s.io/v1"
POLICIES = f"/apis/{ADMISSION}/validatingadmissionpolicies"
BINDINGS = f"/apis/{ADMISSION}/validatingadmissionpolicybindings"
ANY_WRITE = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": ["*"]}


def policy(name, *expressions, resources=("*",), **spec):
    spec = {
        "matchConstraints": {"resourceRules": [ANY_WRITE | {"resources": list(resources)}]},
        "validations": [{"expression": each} if isinstance(each, str) else each for each in expressions],
        **spec,
    }
    return {"apiVersion": ADMISSION, "kind": "ValidatingAdmissionPolicy", "metadata": {"name": name}, "spec": spec}


def binding(name, action="Deny", **spec):
    spec = {"policyName": name, "validationActions": [action], **spec}
    kind = "ValidatingAdmissionPolicyBinding"
    return {"apiVersion": ADMISSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def enforce(cluster, objects):
    """Creates policies and bindings. They are in force once a last policy is, which refuses one ConfigMap."""
    name = f"after-{objects[0]['metadata']['name']}"
    last = [policy(name, f"object.metadata.name != '{name}'", resources=["configmaps"]), binding(name)]
    for obj in [*objects, *last]:
        cluster.create(BINDINGS if obj["kind"].endswith("Binding") else POLICIES, obj)
    path, probe = "/api/v1/namespaces/default/configmaps?dryRun=All", {"metadata": {"name": name}}
    wait_for(lambda: f"'{name}'" in cluster.api.post(path, json=probe).text, "the policies were in force")
    for path in (BINDINGS, POLICIES):
        cluster.delete(f"{path}/{name}")
