apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata: {name: same-grant, namespace: shop}
spec:
  member: user:Nadia@acme.example
  role: roles/pubsub.publisher
  resourceRef: {kind: PubSubTopic, name: invoices, namespace: shop}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata: {name: other-role, namespace: shop}
spec:
  member: user:nadia@acme.example
  role: roles/pubsub.viewer
  resourceRef: {kind: PubSubTopic, name: invoices}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata: {name: same-timed-grant, namespace: shop}
spec:
  memberFrom: {serviceAccountRef: {name: courier, namespace: shop}}
  role: roles/storage.objectViewer
  condition: {title: nights, expression: request.time.getHours("UTC") < 6}
  resourceRef: {kind: Project, external: acme-vault-prod}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicyMember
metadata: {name: under-a-policy, namespace: shop}
spec:
  member: user:omar@acme.example
  role: roles/storage.objectViewer
  resourceRef: {kind: StorageBucket, name: ledgers}
---
apiVersion: iam.cnrm.cloud.google.com/v1beta1
kind: IAMPolicy
metadata: {name: over-a-grant, namespace: shop}
spec:
  resourceRef: {kind: Project, external: acme-vault-prod}
---
apiVersion: pubsub.cnrm.cloud.google.com/v1beta1
kind: PubSubTopic
metadata: {name: payroll, namespace: shop}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: second-secret, namespace: shop}
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: sandbox}
  target: {name: db}
  dataFrom: [{extract: {key: database}}]
