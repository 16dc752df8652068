apiVersion: apps/v1
kind: Deployment
{{ include "keelhook.metadata" (list . "keelhook") }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels:
      app.kubernetes.io/name: keelhook
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- /* On the node's network, a new replica may have to wait for an old one's port. */}}
      maxUnavailable: {{ if and .Values.hostNetwork (gt (int .Values.replicaCount) 1) }}1{{ else }}0{{ end }}
      maxSurge: 1
  template:
    metadata:
      labels: {{- include "keelhook.labels" (list . .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: keelhook
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- include "keelhook.pod" . | nindent 6 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: keelhook
          {{- include "keelhook.container" . | nindent 10 }}
          command: [keelhook, serve]
          args:
            - "--host=::"
            - --port={{ include "keelhook.port" . }}
            - --config=/etc/keelhook/config/config.yaml
            {{- if .Values.certManager.enabled }}
            - --cert-manager
            - --cert-dir=/etc/keelhook/tls
            {{- else }}
            - --cert-secret=$(POD_NAMESPACE)/keelhook-tls
            - --cert-host=keelhook.$(POD_NAMESPACE).svc
            {{- end }}
            {{- if .Values.clientCA }}
            - --client-ca=/etc/keelhook/config/client-ca.crt
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: KEELHOOK_LAST_GOOD_CONFIG
              value: $(POD_NAMESPACE)/keelhook-last-good
          ports:
            - name: https
              containerPort: {{ include "keelhook.port" . }}
          startupProbe: {{- include "keelhook.probe" (list "/healthz" 1 120) | nindent 12 }}
          readinessProbe: {{- include "keelhook.probe" (list "/readyz" 1 2) | nindent 12 }}
          livenessProbe: {{- include "keelhook.probe" (list "/healthz" 10 6) | nindent 12 }}
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            - name: config
              mountPath: /etc/keelhook/config
              readOnly: true
            {{- if .Values.certManager.enabled }}
            - name: tls
              mountPath: /etc/keelhook/tls
              readOnly: true
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: keelhook
        - {{- include "keelhook.tmpVolume" . | nindent 10 }}
        {{- if .Values.certManager.enabled }}
        - name: tls
          secret:
            secretName: keelhook-serving
        {{- end }}
---
apiVersion: v1
kind: ConfigMap
{{ include "keelhook.metadata" (list . "keelhook") }}
  annotations:
    # This copy outlasts the webhook configurations.
    keelhook.io/install: {{ include "keelhook.installRecord" . | quote }}
data:
  config.yaml: |
    {{- merge (dict "apiVersion" "keelhook.io/v1" "kind" "Configuration") .Values.configuration | toYaml | nindent 4 }}
  {{- with .Values.clientCA }}
  client-ca.crt: {{ quote . }}
  {{- end }}
---
# Empty, since its content is the replicas' own.
apiVersion: v1
kind: ConfigMap
{{ include "keelhook.metadata" (list . "keelhook-last-good") }}
{{- /* With one replica, a budget would block every drain of its node. */}}
{{- if gt (int .Values.replicaCount) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "keelhook.metadata" (list . "keelhook") }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: keelhook
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
