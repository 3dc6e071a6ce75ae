{{- /* An exception's selector reads the labels of namespaces, in the webhook and in each sync command. */}}
{{- $selects := false }}
{{- range .Values.exceptions }}
  {{- $selects = or $selects (hasKey . "namespace-selector") }}
{{- end }}
{{- if $selects }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatehouse-namespaces
  labels:
    {{- include "gatehouse.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gatehouse-namespaces
  labels:
    {{- include "gatehouse.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gatehouse-namespaces}
{{ include "gatehouse.subjects" . }}
  {{- range $command, $values := .Values.sync }}
  {{- if $values.enabled }}
  - kind: ServiceAccount
    name: gatehouse-sync-{{ $command }}
    namespace: {{ $.Release.Namespace }}
  {{- end }}
  {{- end }}
{{- end }}
