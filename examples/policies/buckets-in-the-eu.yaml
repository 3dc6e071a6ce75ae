# A company's own rule: buckets stay in the EU. The cluster enforces it, and `gatehouse check` gives the same answer:
#   gatehouse check examples/bad/bucket.yaml --facts examples/cluster --facts examples/policies
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: buckets-in-the-eu
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [storage.cnrm.cloud.google.com]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [storagebuckets]
  matchConditions:
    # A bucket cannot move, so one that is older than the policy must stay editable, and able to lose its finalizer.
    - name: location-is-new
      expression: oldObject == null || object.?spec.?location != oldObject.?spec.?location
  variables:
    - name: location
      expression: object.?spec.?location.orValue("US").upperAscii()
    # London (europe-west2) and Zurich (europe-west6) are in Europe, and not in the EU.
    - name: allowed
      expression: '["EU", "EUR4", "EUROPE-NORTH1", "EUROPE-WEST1", "EUROPE-WEST3", "EUROPE-WEST4"]'
  validations:
    - expression: variables.location in variables.allowed
      messageExpression: >-
        "a bucket must be in " + variables.allowed.join(", ") + ", not in " + variables.location
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: buckets-in-the-eu
spec:
  policyName: buckets-in-the-eu
  validationActions: [Deny]
