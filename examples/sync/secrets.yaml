# For `gatehouse sync secrets --controller-class gatehouse`.
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata:
  name: trial
spec:
  controller: gatehouse
  provider:
    fake:
      data:
      - key: database
        value: '{"user": "shop", "password": "not/secret"}'
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: database
spec:
  secretStoreRef:
    name: trial
  dataFrom:
  - extract:
      key: database
  target:
    template:
      data:
        url: postgres://{{ .user }}:{{ .password | urlquery }}@database/shop
