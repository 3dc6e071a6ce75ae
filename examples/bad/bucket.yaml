apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata:
  name: receipts
  namespace: shop
  annotations:
    cnrm.cloud.google.com/deletion-policy: Abandon
