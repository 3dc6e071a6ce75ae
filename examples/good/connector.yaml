apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata:
  name: edge
spec:
  statefulSet:
    pod:
      labels:
        team: platform
---
apiVersion: tailscale.com/v1alpha1
kind: Connector
metadata:
  name: office
spec:
  subnetRouter:
    advertiseRoutes: [10.40.0.0/14]
