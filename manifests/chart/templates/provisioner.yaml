{{- /* For the proxies' namespace, which holds the only record of their devices, and for the account that they run as. */}}
{{- define "gatehouse.kept" -}}
{"helm.sh/resource-policy": "keep", "argocd.argoproj.io/sync-options": "Prune=false,Delete=false"}
{{- end }}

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
  annotations: {{ include "gatehouse.kept" . }}
{{- end }}
{{- end }}

{{- /*
Chart 0.2 did not mark these objects to be kept, and Helm deletes an unmarked object that an upgrade no longer renders.
So an upgrade that also turns the provisioner off, or moves it, renders them one last time with the mark.
*/}}
{{- if .Release.IsUpgrade }}
{{- range $namespace := (lookup "v1" "Namespace" "" "").items }}
  {{- $name := $namespace.metadata.name }}
  {{- $named := eq $name $.Values.provisioner.namespace }}
  {{- $inUse := and $named $.Values.provisioner.enabled }}
  {{- $objects := list }}
  {{- if or $named (include "gatehouse.unmarked" (list $ $namespace)) }}
    {{- with $account := lookup "v1" "ServiceAccount" $name "proxies" }}
      {{- /* In a parent chart, a namespace that we do not create may be the parent's own. */}}
      {{- if ternary (not $inUse) $.Chart.IsRoot $.Values.provisioner.createNamespace }}
        {{- $objects = append $objects $namespace }}
      {{- end }}
      {{- if not $inUse }}
        {{- $rbac := "rbac.authorization.k8s.io/v1" }}
        {{- $objects = concat $objects (list $account (lookup $rbac "Role" $name "proxies") (lookup $rbac "RoleBinding" $name "proxies")) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- range $objects }}
    {{- if include "gatehouse.unmarked" (list $ .) }}
      {{- $metadata := set (pick .metadata "name" "namespace" "labels") "annotations" (include "gatehouse.kept" $ | fromJson) }}
---
{{ set (pick . "apiVersion" "kind" "rules" "roleRef" "subjects") "metadata" $metadata | toYaml }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{- /* Not empty if the live object is this release's, and is not marked to be kept. Takes the root and the object. */}}
{{- define "gatehouse.unmarked" -}}
{{- $release := (first .).Release }}
{{- $marks := dig "metadata" "annotations" dict (last .) }}
{{- $owner := list (get $marks "meta.helm.sh/release-namespace") (get $marks "meta.helm.sh/release-name") }}
{{- if and (deepEqual $owner (list $release.Namespace $release.Name)) (not (hasKey $marks "helm.sh/resource-policy")) }}true{{ end }}
{{- end }}
