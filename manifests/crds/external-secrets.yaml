# The kinds of `gatehouse sync secrets`, for a cluster that runs it in place of the External Secrets Operator.
# Do not apply them beside that operator, which brings its own. They drop no field: Gatehouse's rule eso.unsupported
# refuses what the sync cannot act on.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: secretstores.external-secrets.io
spec:
  group: external-secrets.io
  names: {kind: SecretStore, plural: secretstores, shortNames: [ss]}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].reason'}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          required: [spec]
          properties:
            strictFields: {type: boolean, default: true}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                controller: {type: string}
                refreshInterval: {x-kubernetes-int-or-string: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustersecretstores.external-secrets.io
spec:
  group: external-secrets.io
  names: {kind: ClusterSecretStore, plural: clustersecretstores, shortNames: [css]}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].reason'}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          required: [spec]
          properties:
            strictFields: {type: boolean, default: true}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                controller: {type: string}
                refreshInterval: {x-kubernetes-int-or-string: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: externalsecrets.external-secrets.io
spec:
  group: external-secrets.io
  names: {kind: ExternalSecret, plural: externalsecrets, shortNames: [es]}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Store, type: string, jsonPath: .spec.secretStoreRef.name}
        - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].reason'}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].status'}
        - {name: Last Sync, type: date, jsonPath: .status.refreshTime}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          required: [spec]
          properties:
            strictFields: {type: boolean, default: true}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                refreshInterval: {type: string, default: 1h0m0s}
                target:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  default: {}
                  properties:
                    creationPolicy: {type: string, default: Owner}
                    deletionPolicy: {type: string, default: Retain}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterexternalsecrets.external-secrets.io
spec:
  group: external-secrets.io
  names: {kind: ClusterExternalSecret, plural: clusterexternalsecrets, shortNames: [ces]}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          required: [spec]
          properties:
            strictFields: {type: boolean, default: true}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                # With the defaults of an ExternalSecret, so that it equals the spec of each child.
                externalSecretSpec:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    refreshInterval: {type: string, default: 1h0m0s}
                    target:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      default: {}
                      properties:
                        creationPolicy: {type: string, default: Owner}
                        deletionPolicy: {type: string, default: Retain}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pushsecrets.external-secrets.io
spec:
  group: external-secrets.io
  names: {kind: PushSecret, plural: pushsecrets, shortNames: [ps]}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].reason'}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type == "Ready")].status'}
        - {name: Last Sync, type: date, jsonPath: .status.refreshTime}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          required: [spec]
          properties:
            strictFields: {type: boolean, default: true}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                refreshInterval: {type: string, default: 1h0m0s}
                updatePolicy: {type: string, default: Replace}
                deletionPolicy: {type: string, default: None}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
