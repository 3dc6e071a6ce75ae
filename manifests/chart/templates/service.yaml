apiVersion: v1
kind: Service
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "gatehouse.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.port }}, targetPort: webhook}
    - {name: metrics, port: {{ .Values.metricsPort }}, targetPort: metrics}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "gatehouse.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: webhook}]
      from: {{ toJson .Values.networkPolicy.webhookFrom }}
    - ports: [{port: metrics}]
      from: {{ toJson .Values.networkPolicy.metricsFrom }}
{{- end }}
