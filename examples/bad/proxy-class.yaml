apiVersion: tailscale.com/v1alpha1
kind: ProxyClass
metadata:
  name: branch
spec:
  statefulSet:
    labels:
      team name: platform
