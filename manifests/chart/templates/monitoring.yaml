{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: keelhook
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelhook.labels" (list . .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: keelhook
  endpoints:
    - port: https
      scheme: https
      interval: {{ .Values.serviceMonitor.interval | quote }}
      tlsConfig:
        serverName: keelhook.{{ .Release.Namespace }}.svc
        ca:
          secret:
            name: {{ ternary "keelhook-serving" "keelhook-tls" .Values.certManager.enabled }}
            key: ca.crt
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: keelhook
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelhook.labels" (list . .Values.prometheusRule.labels) | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if (.Values.dashboard).enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: keelhook-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "keelhook.labels" (list . .Values.dashboard.labels) | nindent 4 }}
data:
  keelhook.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
