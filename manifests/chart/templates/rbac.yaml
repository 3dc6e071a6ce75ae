{{- $derived := include "gatehouse.derived" . | fromJson }}
{{- $audits := ne (toString (get .Values.settings "enable-audit-reconciler")) "false" }}
{{- $rules := list }}
{{- range $name, $pack := $derived.packs }}
  {{- if get $.Values.packs $name }}
    {{- $rules = concat $rules $pack.rbac (ternary $pack.audit list $audits) }}
  {{- end }}
{{- end }}
{{- if ne .Values.tls.mode "cert-manager" }}
  {{- $rules = concat $rules $derived.injection }}
{{- end }}
{{- if .Values.provisioner.enabled }}
  {{- $rules = append $rules (dict "apiGroups" (list "tailscale.com") "resources" (list "connectors") "verbs" (list "patch")) }}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatehouse
  labels:
    {{- include "gatehouse.labels" . | nindent 4 }}
rules:
  {{- uniq $rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gatehouse
  labels:
    {{- include "gatehouse.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gatehouse}
{{ include "gatehouse.subjects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, get, patch, update]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ quote .Values.tls.secretName }}]
    verbs: [get, list, watch{{ if eq .Values.tls.mode "self-managed" }}, update{{ end }}]
  {{- if eq .Values.tls.mode "self-managed" }}
  # RBAC cannot limit a create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gatehouse}
{{ include "gatehouse.subjects" . }}
