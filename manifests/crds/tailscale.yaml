# ProxyClass and Connector, for a cluster that runs Gatehouse's provisioner in place of Tailscale's operator.
# Do not apply them beside that operator, which brings its own. They keep every field that the operator's do,
# because the API server drops a field that a CRD lacks. Most checks of values are left to Gatehouse's rules.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: proxyclasses.tailscale.com
spec:
  group: tailscale.com
  names: {kind: ProxyClass, plural: proxyclasses}
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type == "ProxyClassReady")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                statefulSet:
                  type: object
                  properties:
                    labels: &strings {type: object, additionalProperties: {type: string}}
                    annotations: *strings
                    pod:
                      type: object
                      properties:
                        labels: *strings
                        annotations: *strings
                        # The API server checks these in the StatefulSet, before a key is minted.
                        affinity: &any {type: object, x-kubernetes-preserve-unknown-fields: true}
                        dnsConfig: *any
                        dnsPolicy: {type: string}
                        imagePullSecrets: &list {type: array, items: *any}
                        nodeName: {type: string}
                        nodeSelector: *strings
                        priorityClassName: {type: string}
                        securityContext: *any
                        tolerations: *list
                        topologySpreadConstraints: *list
                        tailscaleContainer: &container
                          type: object
                          properties:
                            image: {type: string}
                            imagePullPolicy: {type: string, enum: [Always, IfNotPresent, Never]}
                            resources: *any
                            securityContext: *any
                            debug: {type: object, properties: {enable: {type: boolean}}}
                            env:
                              type: array
                              items: {type: object, required: [name], properties: {name: {type: string}, value: {type: string}}}
                        tailscaleInitContainer: *container
                metrics:
                  type: object
                  properties:
                    enable: {type: boolean}
                    serviceMonitor: {type: object, properties: {enable: {type: boolean}, labels: *strings}}
                tailscale: {type: object, properties: {acceptRoutes: {type: boolean}}}
                staticEndpoints: *any
                useLetsEncryptStagingEnvironment: {type: boolean}
            status:
              type: object
              properties:
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer}
                      lastTransitionTime: {type: string, format: date-time}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: connectors.tailscale.com
spec:
  group: tailscale.com
  names: {kind: Connector, plural: connectors, shortNames: [cn]}
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Routes, type: string, jsonPath: .status.subnetRoutes}
        - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type == "ConnectorReady")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                subnetRouter: {type: object, properties: {advertiseRoutes: &texts {type: array, items: {type: string}}}}
                appConnector: {type: object, properties: {routes: *texts}}
                exitNode: {type: boolean}
                hostname: {type: string, pattern: '^[a-z0-9]([a-z0-9-]*[a-z0-9])?$', maxLength: 63}
                hostnamePrefix: {type: string, pattern: '^[a-z0-9][a-z0-9-]*$', maxLength: 62}
                proxyClass: {type: string}
                replicas: {type: integer, minimum: 0}
                tags: {type: array, items: {type: string, pattern: '^tag:[a-zA-Z][a-zA-Z0-9-]*$'}}
                # The provisioner refuses it. If it were dropped, the proxy would join the wrong tailnet.
                tailnet:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf, message: a Connector cannot move to another tailnet}]
            status:
              type: object
              properties:
                subnetRoutes: {type: string}
                isExitNode: {type: boolean}
                isAppConnector: {type: boolean}
                hostname: {type: string}
                tailnetIPs: *texts
                devices: {type: array, items: {type: object, properties: {hostname: {type: string}, tailnetIPs: *texts}}}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer}
                      lastTransitionTime: {type: string, format: date-time}
