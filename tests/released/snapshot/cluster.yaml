apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations: {cnrm.cloud.google.com/project-id: acme-shop-prod}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata: {name: first-grant, namespace: shop}
spec:
  member: user:nadia@acme.example
  role: roles/pubsub.publisher
  resourceRef: {kind: PubSubTopic, name: invoices}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata: {name: timed-grant, namespace: shop}
spec:
  memberFrom: {serviceAccountRef: {name: courier}}
  role: roles/storage.objectViewer
  condition: {title: nights, expression: request.time.getHours("UTC") < 6}
  resourceRef: {kind: Project, external: projects/acme-vault-prod}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicy
metadata: {name: whole-policy, namespace: shop}
spec:
  resourceRef: {kind: StorageBucket, name: ledgers}
  bindings: [{role: roles/storage.admin, members: [group:finance@acme.example]}]
---
apiVersion: pubsub.cnrm.cloud.google.com/v1beta1
kind: PubSubTopic
metadata:
  name: first-topic
  namespace: shop
  annotations: {cnrm.cloud.google.com/project-id: acme-shop-prod}
spec: {resourceID: payroll}
---
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata: {name: sandbox}
spec:
  provider: {fake: {data: [{key: database, value: example}]}}
  conditions: [{namespaces: [sandbox]}]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: first-secret, namespace: shop}
spec:
  target: {name: db}
