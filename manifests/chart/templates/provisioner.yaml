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
{{- end }}
