# TeleportProvisionToken, for a cluster that runs `gatehouse sync tokens` in place of Teleport's operator.
# Do not apply it beside that operator, which brings its own. It keeps every field, because a token that has lost one
# may admit strangers. Unknown fields and wrong values are left to Gatehouse's rules.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: teleportprovisiontokens.resources.teleport.dev
spec:
  group: resources.teleport.dev
  names: {kind: TeleportProvisionToken, plural: teleportprovisiontokens, shortNames: [provisiontoken, provisiontokens]}
  scope: Namespaced
  versions:
    - name: v2
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Join Method, type: string, jsonPath: .spec.join_method}
        - {name: Synced, type: string, jsonPath: '.status.conditions[?(@.type == "SuccessfullyReconciled")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            strictFields:
              description: Whether the rule teleport.unknown-fields refuses a field that Gatehouse does not know.
              type: boolean
              default: true
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                roles: {type: array, items: {type: string}}
                join_method: {type: string}
                bot_name: {type: string}
            status:
              type: object
              properties:
                teleportResourceID: {type: integer}
                conditions:
                  type: array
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
