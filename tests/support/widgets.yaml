# A CRD that uses every feature of a schema, and a valid object of its kind.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - {name: v1alpha1, served: false, storage: false, schema: &anything {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v1beta1, served: true, storage: false, deprecated: true, schema: *anything}
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      schema:
        openAPIV3Schema:
          type: object
          description: A thing to test with.
          required: [spec]
          x-kubernetes-validations:
            - {rule: "!self.metadata.name.startsWith('kube')", message: the name is reserved}
          properties:
            metadata: {type: object, properties: {name: {type: string, maxLength: 20}}}
            status:
              type: object
              default: {replicas: 0}
              properties: {replicas: {type: integer}}
            spec:
              type: object
              required: [size, region]
              x-kubernetes-validations:
                - rule: "!has(self.replicas) || self.replicas <= self.limits.max__dash__replicas"
                  messageExpression: "'at most %d replicas are allowed'.format([self.limits.max__dash__replicas])"
                  fieldPath: .replicas
                - {rule: "!has(self.timeout) || self.timeout <= self.interval", message: the timeout must fit the interval}
                - {rule: "!has(self.note) || self.note != 'nothing'"}
                - {rule: "!has(self.__namespace__) || self.__namespace__ != 'default'"}
                - {rule: "has(self.owner) || !has(oldSelf.owner)", message: an owner cannot be removed}
              properties:
                description: {type: string, default: none, description: A field with a keyword's name.}
                namespace: {type: string}
                size: {type: string, enum: [small, large]}
                region:
                  type: string
                  pattern: '^[a-z]+-\w+\d$'
                  maxLength: 20
                  x-kubernetes-validations: [{rule: self == oldSelf, message: the region is immutable}]
                owner: {type: string, minLength: 3, maxLength: 10}
                password: {type: string, minLength: 4, pattern: '^[a-z]*$'}
                note: {type: string, nullable: true}
                tier: {type: string, nullable: true, enum: [gold, silver], default: silver}
                enabled: {type: boolean, default: false}
                replicas: {type: integer, format: int32}
                weight: {type: integer, format: int32}
                step: {type: integer, multipleOf: 5, minimum: 0, exclusiveMinimum: true, maximum: 100}
                ratio: {type: number, maximum: 2, exclusiveMaximum: true, x-kubernetes-validations: [{rule: self * 2.0 >= 1.0}]}
                generation:
                  type: integer
                  x-kubernetes-validations:
                    - {rule: "oldSelf.hasValue() ? self >= oldSelf.value() : self == 1", optionalOldSelf: true}
                port:
                  x-kubernetes-int-or-string: true
                  anyOf: [{type: integer}, {type: string}]
                  x-kubernetes-validations: [{rule: "type(self) == string ? self.size() < 6 : self > 0"}]
                memory: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "quantity(self).isLessThan(quantity('2Gi'))"}]}
                interval: {type: string, format: duration, default: 1h}
                timeout: {type: string, format: duration}
                expires:
                  type: string
                  format: date-time
                  x-kubernetes-validations: [{rule: "self > timestamp('2020-01-01T00:00:00Z')"}]
                limits:
                  type: object
                  default: {}
                  properties: {max-replicas: {type: integer, default: 5}}
                zones:
                  type: array
                  minItems: 1
                  maxItems: 4
                  x-kubernetes-list-type: set
                  items: {type: string, maxLength: 20}
                  x-kubernetes-validations: [{rule: self == oldSelf, message: the zones are immutable}]
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                args: {type: array, items: {type: string, default: "-", maxLength: 8}}
                ports:
                  type: array
                  maxItems: 5
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  x-kubernetes-validations: [{rule: "self.all(p, !has(p.idle) || p.idle >= duration('1s'))"}]
                  items:
                    type: object
                    required: [port]
                    properties:
                      port: {type: integer, minimum: 1, maximum: 65535}
                      protocol: {type: string, enum: [TCP, UDP], default: TCP}
                      idle: {type: string, format: duration}
                      name: {type: string, maxLength: 10, x-kubernetes-validations: [{rule: self == oldSelf}]}
                labels:
                  type: object
                  maxProperties: 3
                  additionalProperties: {type: string, maxLength: 10}
                  x-kubernetes-validations: [{rule: "self['team'] != ''", message: the team cannot be empty}]
                networkRef:
                  type: object
                  properties: {name: {type: string}, namespace: {type: string}, external: {type: string}}
                  oneOf:
                    - {required: [name], not: {required: [external]}}
                    - {required: [external], not: {anyOf: [{required: [name]}, {required: [namespace]}]}}
                address: {type: string, anyOf: [{format: ipv4}, {format: ipv6}]}
                values:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: {image: {type: object, properties: {tag: {type: string}}}}
                anything: {x-kubernetes-preserve-unknown-fields: true}
                child: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                formats:
                  type: object
                  properties:
                    bsonobjectid: {type: string, format: bsonobjectid}
                    byte: {type: string, format: byte}
                    cidr: {type: string, format: cidr}
                    date: {type: string, format: date}
                    date-time: {type: string, format: date-time}
                    duration: {type: string, format: duration}
                    email: {type: string, format: email}
                    hexcolor: {type: string, format: hexcolor}
                    hostname: {type: string, format: hostname}
                    ipv4: {type: string, format: ipv4}
                    ipv6: {type: string, format: ipv6}
                    mac: {type: string, format: mac}
                    unheard-of: {type: string, format: unheard-of}
                    uri: {type: string, format: uri}
                    uuid: {type: string, format: uuid}
                    uuid4: {type: string, format: uuid4}
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: gear
  namespace: default
  labels: {team: shop}
  finalizers: [example.com/keep]
spec:
  size: small
  region: europe-west1
  owner: shop
  note: null
  replicas: 2
  step: 10
  ratio: 1
  generation: 1
  port: http
  memory: 512Mi
  timeout: 30s
  expires: "2030-01-31T12:00:00Z"
  zones: [b, a]
  tags: [new]
  args: [run, null]
  ports: [{port: 80, name: web, idle: 2 days}, {port: 80, protocol: UDP}]
  labels: {team: shop, "7": seven}
  networkRef: {name: main}
  address: 10.0.0.1
  values: {image: {tag: v1}, extra: {deep: null}}
  child: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}
status: {replicas: 1}
