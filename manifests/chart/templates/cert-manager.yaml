{{- if eq .Values.tls.mode "cert-manager" }}
{{- if not .Values.tls.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: gatehouse-bootstrap, namespace: {{ .Release.Namespace }}}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: gatehouse-ca, namespace: {{ .Release.Namespace }}}
spec:
  isCA: true
  commonName: Gatehouse CA
  secretName: gatehouse-ca
  duration: 87600h
  # A renewed CA with the same key still vouches for the certificate that is being served.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: gatehouse-bootstrap}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
spec:
  ca:
    secretName: gatehouse-ca
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
spec:
  secretName: {{ .Values.tls.secretName }}
  dnsNames: [gatehouse.{{ .Release.Namespace }}.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {{ .Values.tls.issuerRef | default (dict "name" "gatehouse") | toJson }}
{{- end }}
