{{- if .Values.provisioner.enabled }}
{{- $namespace := .Values.provisioner.namespace }}
{{- if eq $namespace .Release.Namespace }}
  {{- fail "provisioner.namespace must not be Gatehouse's own: the proxies read every Secret beside them" }}
{{- end }}
{{- if eq (empty .Values.provisioner.oauthSecret) (empty .Values.provisioner.authKeySecret) }}
  {{- fail "the provisioner needs one of provisioner.oauthSecret and provisioner.authKeySecret" }}
{{- end }}
{{- if not .Values.packs.tailscale }}
  {{- fail "the provisioner needs packs.tailscale" }}
{{- end }}
{{- if .Values.provisioner.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
  labels:
    pod-security.kubernetes.io/enforce: privileged
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: proxies, namespace: {{ $namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: proxies, namespace: {{ $namespace }}}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete, deletecollection, get, list, patch, update, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: proxies, namespace: {{ $namespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: proxies}
subjects:
  - {kind: ServiceAccount, name: proxies, namespace: {{ $namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gatehouse, namespace: {{ $namespace }}}
rules:
  {{- range $group, $resources := dict "" (list "secrets" "services") "apps" (list "statefulsets") "monitoring.coreos.com" (list "servicemonitors") }}
  - apiGroups: [{{ quote $group }}]
    resources: {{ toJson $resources }}
    verbs: [create, delete, get, list, update, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gatehouse, namespace: {{ $namespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gatehouse}
{{ include "gatehouse.subjects" . }}
{{- end }}
