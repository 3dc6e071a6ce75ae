{{- if dig "enabled" true (.Values.flowControl | default dict) }}
{{- /*
A write holds its seat at the API server while Gatehouse reads the write's namespace. At the same priority level, that
read could queue behind the very writes that wait for it.
*/ -}}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: gatehouse
  labels:
    {{- include "gatehouse.labels" . | nindent 4 }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    # Lent seats come back only every ten seconds, which is longer than a write waits for us.
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 64, handSize: 6, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: gatehouse
  labels:
    {{- include "gatehouse.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: gatehouse}
  # The lowest number wins. Schemas for all service accounts have 1000 or more by convention.
  matchingPrecedence: 250
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: gatehouse, namespace: {{ quote .Release.Namespace }}}
      resourceRules:
        # The API server counts a read of one Namespace as being in that namespace.
        - {verbs: [get], apiGroups: [""], resources: [namespaces], namespaces: ["*"], clusterScope: true}
{{- end }}
