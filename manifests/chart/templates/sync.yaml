{{- $syncs := (.Files.Get "files/derived.yaml" | fromYaml).syncs }}
{{- range $command, $values := .Values.sync }}
{{- $derived := required (printf "sync.%s is none of: %s" $command (keys $syncs | sortAlpha | join ", ")) (get $syncs $command) }}
{{- if $values.enabled }}
{{- $name := printf "gatehouse-sync-%s" $command }}
{{- $selector := dict "app.kubernetes.io/name" $name }}
{{- $labels := merge (dict "app.kubernetes.io/version" $.Chart.AppVersion "gatehouse.internal/sync" $command) $selector }}
{{- $metadata := dict "name" $name "namespace" $.Release.Namespace "labels" $labels }}
{{- $config := include "gatehouse.shared" $ | fromJson }}
{{- range $key, $value := $values.settings }}
  {{- if hasKey $config $key }}
    {{- fail (printf "sync.%s.settings.%s is set by the chart" $command $key) }}
  {{- end }}
  {{- $_ := set $config $key $value }}
{{- end }}
{{- range $derived.required }}
  {{- $_ := required (printf "sync.%s.settings.%s is required" $command .) (get $config .) }}
{{- end }}

{{- /* The rules by namespace, where the empty one is the whole cluster. */}}
{{- $lease := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "create" "get" "patch" "update") }}
{{- $roles := dict $.Release.Namespace (list $lease) }}
{{- /* A namespace that is being deleted takes no Event, so what a PushSecret left behind is reported in our own. */}}
{{- if eq $command "secrets" }}
  {{- $events := dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create") }}
  {{- $_ := set $roles $.Release.Namespace (list $lease $events) }}
{{- end }}
{{- range $scope, $namespace := dict "clusterScoped" "" "namespaced" (get $config "namespace") }}
  {{- range get $derived $scope }}
    {{- if or (not .when) (eq "true" (dig .when (get $derived.defaults .when) $config | toString | lower)) }}
      {{- $_ := set $roles $namespace (concat (dig $namespace list $roles) .rules) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- /* While its namespace is being deleted, a confined sync holds its Role and RoleBinding there with a finalizer. */}}
{{- with $confined := get $config "namespace" }}
  {{- if ne $confined $.Release.Namespace }}
    {{- $watch := dict "apiGroups" (list "") "resources" (list "namespaces") "resourceNames" (list $confined) "verbs" (list "list" "watch") }}
    {{- $hold := dict "apiGroups" (list "rbac.authorization.k8s.io") "resources" (list "roles" "rolebindings") "resourceNames" (list $name) "verbs" (list "get" "patch") }}
    {{- $_ := set $roles "" (concat (dig "" list $roles) (list $watch $hold)) }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{ toJson $metadata }}
{{- range $namespace, $rules := $roles }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $where := ternary (omit $metadata "namespace") (merge (dict "namespace" $namespace) $metadata) (empty $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $where }}
rules:
  {{- uniq $rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $where }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace }}}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ toJson $metadata }}
data:
  config.yaml: |
    {{- toYaml $config | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{ toJson $metadata }}
spec:
  clusterIP: None
  selector: {{ toJson $selector }}
  ports:
    - {name: metrics, port: {{ $.Values.metricsPort }}, targetPort: metrics}
{{- if $.Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ merge (deepCopy $metadata) (dict "labels" $.Values.serviceMonitor.labels) | toJson }}
spec:
  selector:
    matchLabels: {{ toJson $selector }}
  endpoints:
    # The label tells these series from the webhook's, which have the same names.
    - {port: metrics, honorLabels: true, relabelings: [{targetLabel: sync, replacement: {{ $command }}}]}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ toJson $metadata }}
spec:
  replicas: {{ dig "replicas" 1 $values }}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ merge (deepCopy $labels) $.Values.podLabels | toJson }}
      annotations: {{ merge (dict "gatehouse.internal/config-checksum" (toJson $config | sha256sum)) $.Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "gatehouse.pod" $ | nindent 6 }}
      {{- with $values.initContainers }}
      initContainers: {{ toJson . }}
      {{- end }}
      containers:
        - name: gatehouse
          {{- include "gatehouse.container" $ | nindent 10 }}
          args: [sync, {{ $command }}, --config=/etc/gatehouse/config/config.yaml]
          ports:
            - {name: metrics, containerPort: {{ $.Values.metricsPort }}}
          resources: {{ $values.resources | default $.Values.resources | toJson }}
          volumeMounts: {{ concat (list (dict "name" "config" "mountPath" "/etc/gatehouse/config" "readOnly" true)) (default list $values.volumeMounts) | toJson }}
      volumes: {{ concat (list (dict "name" "config" "configMap" (dict "name" $name))) (default list $values.volumes) | toJson }}
{{- end }}
{{- end }}
