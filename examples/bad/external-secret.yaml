apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: database
  namespace: shop
spec:
  refreshInterval: 1d
  secretStoreRef:
    name: vault
  data:
    - secretKey: password
      remoteRef:
        key: shop/database
