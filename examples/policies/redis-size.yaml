# A rule with a parameter: warn of a Redis cluster with more shards than a ConfigMap allows, outside production.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: redis-size
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules:
      - apiGroups: [redis.cnrm.cloud.google.com]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [redisclusters]
  validations:
    - expression: object.?spec.?shardCount.orValue(0) <= int(params.data.maxShards)
      messageExpression: '"outside production, Redis should have at most " + params.data.maxShards + " shards"'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: redis-size
spec:
  policyName: redis-size
  validationActions: [Warn]
  paramRef: {name: redis-size, namespace: default, parameterNotFoundAction: Deny}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: environment, operator: NotIn, values: [production]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: redis-size
  namespace: default
data:
  maxShards: "8"
