# A small cluster. `make run` serves from this folder, and `make cluster` applies it.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    cnrm.cloud.google.com/project-id: acme-shop-prod
    cnrm.cloud.google.com/management-conflict-prevention-policy: resource
    gatehouse.internal/allowed-projects: acme-shop-*
---
# With no annotation, Config Connector takes the namespace's name as the project.
apiVersion: v1
kind: Namespace
metadata:
  name: sandbox
