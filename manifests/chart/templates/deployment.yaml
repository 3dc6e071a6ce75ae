apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "gatehouse.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "gatehouse.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        gatehouse.internal/config-checksum: {{ print (include "gatehouse.config" .) .Values.configConnector.catalog | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: gatehouse
      {{- include "gatehouse.pod" . | nindent 6 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "gatehouse.selector" $ | nindent 14 }}
        {{- end }}
      {{- $oauthSecret := and .Values.provisioner.enabled .Values.provisioner.oauthSecret }}
      containers:
        - name: gatehouse
          args: [serve, --config=/etc/gatehouse/config/config.yaml]
          ports:
            - name: webhook
              containerPort: {{ .Values.port }}
            - name: metrics
              containerPort: {{ .Values.metricsPort }}
          {{- include "gatehouse.container" . | nindent 10 }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/gatehouse/config, readOnly: true}
            {{- if .Values.tls.clientCAConfigMap }}
            - {name: client-ca, mountPath: /etc/gatehouse/client-ca, readOnly: true}
            {{- end }}
            {{- if $oauthSecret }}
            - {name: oauth, mountPath: /etc/gatehouse/oauth, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: gatehouse}
        {{- with .Values.tls.clientCAConfigMap }}
        - name: client-ca
          configMap: {name: {{ quote . }}}
        {{- end }}
        {{- with $oauthSecret }}
        - name: oauth
          secret: {secretName: {{ quote . }}}
        {{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "gatehouse.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "gatehouse.selector" . | nindent 6 }}
{{- end }}
