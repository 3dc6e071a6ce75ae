apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "gatehouse.config" . | nindent 4 }}
  {{- with .Values.configConnector.catalog }}
  catalog.json: {{ toJson . }}
  {{- end }}
