# An issuer of your own for the chart's cert-manager mode. Without one, the chart makes a private CA like this.
#   helm upgrade ... --set tls.mode=cert-manager --set tls.issuerRef.name=webhooks --set tls.issuerRef.kind=ClusterIssuer
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: webhooks-bootstrap
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: webhooks-ca
  namespace: cert-manager
spec:
  isCA: true
  commonName: Admission webhooks
  secretName: webhooks-ca
  duration: 87600h
  # A renewed CA with the same key still vouches for the certificates that it signed before.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: webhooks-bootstrap, kind: ClusterIssuer}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: webhooks
spec:
  ca:
    secretName: webhooks-ca
