# Objects of Kubernetes' own kinds, each with what a cluster drops, respells or adds to.
apiVersion: v1
kind: List
pod: &pod
  hostNetwork: false
  hostUsers: true
  nodeSelector: {}
  tolerations: []
  serviceAccountName: default
  initContainers:
    - {name: first, image: "registry:5000/app", resources: null, stdin: false}
    - {name: second, image: "app@sha256:0000000000000000000000000000000000000000000000000000000000000000"}
  containers:
    - name: app
      image: app:1
      workingDir: ""
      args: ["", a]
      ports: [{containerPort: 80, hostPort: 0}]
      securityContext: {privileged: false, runAsUser: 0, allowPrivilegeEscalation: false, capabilities: {add: []}}
      resources:
        limits: {cpu: 0.5, memory: 1024Mi, ephemeral-storage: 1.5Gi, example.com/card: 1}
        requests: {cpu: 250m}
      env:
        - {name: EMPTY, value: ""}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        - {name: KEY, valueFrom: {secretKeyRef: {name: a, key: b, optional: false}}}
      livenessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0, periodSeconds: 0}
      readinessProbe: {grpc: {port: 80}}
      lifecycle: {preStop: {httpGet: {port: 80}}}
      volumeMounts: [{name: bare, mountPath: /a, readOnly: false}]
    - name: side
      image: app:latest
      resources: {limits: {cpu: 2000m, memory: 1e9, ephemeral-storage: "1000000"}, requests: {cpu: "1.500", memory: 0.5Ki}}
  volumes:
    - {name: bare}
    - {name: small, emptyDir: {sizeLimit: 2048Ki}}
    - {name: host, hostPath: {path: /a}}
    - {name: secret, secret: {secretName: a}}
    - {name: settings, configMap: {name: a}}
    - {name: several, projected: {sources: [{configMap: {name: a}}, {serviceAccountToken: {path: t}}]}}
    - name: scratch
      ephemeral: {volumeClaimTemplate: {spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Gi}}}}}
workload: &workload
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}, annotations: {}}, spec: *pod}
job: &job
  template: {spec: {restartPolicy: Never, containers: [{name: a, image: app}]}}
items:
  - {apiVersion: v1, kind: Pod, spec: *pod}
  - {apiVersion: v1, kind: Pod, spec: {hostNetwork: true, containers: [{name: a, image: app, ports: [{containerPort: 80}]}]}}
  - {apiVersion: v1, kind: Pod, spec: {automountServiceAccountToken: false, containers: [{name: a, image: app}]}}
  - {apiVersion: apps/v1, kind: Deployment, spec: *workload, status: {replicas: 3}}
  - {apiVersion: apps/v1, kind: Deployment, spec: {<<: *workload, replicas: 0, paused: false, strategy: {type: Recreate}}}
  - {apiVersion: apps/v1, kind: Deployment, spec: {<<: *workload, strategy: {rollingUpdate: {maxSurge: 0}}}}
  - {apiVersion: apps/v1, kind: DaemonSet, spec: *workload}
  - {apiVersion: apps/v1, kind: ReplicaSet, spec: *workload}
  - {apiVersion: apps/v1, kind: StatefulSet, spec: {<<: *workload, volumeClaimTemplates: [{metadata: {name: d}, spec: *claim}]}}
  - {apiVersion: batch/v1, kind: Job, spec: *job}
  - {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
  - {apiVersion: v1, kind: Service, spec: {selector: {}, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, selector: {app: ""}, ports: [{port: 80, targetPort: web}]}}
  - {apiVersion: v1, kind: Secret, data: {a: YQ==, b: YQ==}, stringData: {b: b, c: ""}}
  - {apiVersion: v1, kind: ConfigMap, data: {a: "", limits: "1000m"}, binaryData: {}, immutable: false}
  - {apiVersion: v1, kind: ServiceAccount, secrets: [], automountServiceAccountToken: false}
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: v1, kind: PersistentVolumeClaim, spec: *claim}
  - {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: 1000, requests.cpu: 1000m}}}
  - {apiVersion: v1, kind: LimitRange, spec: {limits: [{type: Container, max: {cpu: 1000m}}]}}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {ingress: [{}, {ports: [{port: 80}]}], egress: []}}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec: {rules: [{host: a.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 0, selector: {}}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: []}]}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}, subjects: [{kind: User, name: a}]}
  - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a, allowVolumeExpansion: false}
