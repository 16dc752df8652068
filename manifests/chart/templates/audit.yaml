{{- with (.Values.audit).schedule }}
{{- /* A label of its own keeps the audit's pod out of the Service. */}}
{{- $labels := merge (dict "app.kubernetes.io/name" "keelhook-audit") $.Values.podLabels $.Values.commonLabels }}
apiVersion: batch/v1
kind: CronJob
{{ include "keelhook.metadata" (list $ "keelhook-audit") }}
spec:
  schedule: {{ quote . }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 2
      # A Job that hung would keep every later one from starting.
      activeDeadlineSeconds: 3000
      template:
        metadata:
          labels: {{- toYaml $labels | nindent 12 }}
          {{- with $.Values.podAnnotations }}
          annotations: {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          serviceAccountName: keelhook-audit
          restartPolicy: Never
          {{- include "keelhook.pod" $ | nindent 10 }}
          {{- with $.Values.affinity.nodeAffinity }}
          affinity:
            nodeAffinity: {{- toYaml . | nindent 14 }}
          {{- end }}
          containers:
            - name: keelhook
              {{- include "keelhook.container" $ | nindent 14 }}
              command: [keelhook, audit]
              # Its role ends with Cluster API's kinds, and a policy may name any other.
              args: [--apply-reports, --allow-unchecked, --config=/etc/keelhook/config/config.yaml]
              volumeMounts:
                - name: tmp
                  mountPath: /tmp
                - name: config
                  mountPath: /etc/keelhook/config
                  readOnly: true
          volumes:
            - name: config
              configMap:
                name: keelhook
            - {{- include "keelhook.tmpVolume" $ | nindent 14 }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "keelhook.metadata" (list $ "keelhook-audit") }}
{{- $rules := include "keelhook.withExtraKinds" (list $ ($.Files.Get "files/catalog.yaml" | fromYaml).auditRules) | fromJsonArray }}
{{- include "keelhook.grant" (dict "root" $ "name" "keelhook-audit" "account" "keelhook-audit" "rules" $rules) }}
{{- end }}
