apiVersion: v1
kind: Namespace
metadata:
  name: gatehouse-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
