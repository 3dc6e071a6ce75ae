apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The namespace is also named in the settings and the webhooks' selectors. For another, render the chart.
resources:
  - namespace.yaml
  - gatehouse.yaml
images:
  - name: registry.example.com/gatehouse
    # Where you pushed the image.
    newName: registry.example.com/gatehouse
