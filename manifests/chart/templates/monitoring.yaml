{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: gatehouse
  namespace: {{ .Release.Namespace }}
  labels:
    {{- merge (include "gatehouse.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "gatehouse.selector" . | nindent 6 }}
  endpoints:
    # Keeps the namespace label of the stored violations, which is the object's and not the pod's.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: gatehouse
  namespace: {{ .Release.Namespace }}
  labels:
    {{- merge (include "gatehouse.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- /* After `helm upgrade --reuse-values` from an older chart, this value is absent. */}}
{{- $dashboard := .Values.grafanaDashboard | default dict }}
{{- if $dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gatehouse-dashboard
  namespace: {{ .Release.Namespace }}
  labels:
    {{- merge (include "gatehouse.labels" . | fromYaml) ($dashboard.labels | default dict) | toYaml | nindent 4 }}
  {{- with $dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  gatehouse.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
