{{- /* What the replicas derive the webhooks from. */}}
{{- define "keelhook.installRecord" -}}
{{- $record := dict "version" 2 "mode" (ternary "observe" "enforce" .Values.observe) "conversion" .Values.conversion }}
{{- $_ := set $record "extraKinds" (.Values.configuration.extraKinds | default list) }}
{{- with .Values.namespaceSelector }}{{ $_ := set $record "namespaceSelector" . }}{{ end }}
{{- if ne (int .Values.service.port) 443 }}{{ $_ := set $record "port" (int .Values.service.port) }}{{ end }}
{{- /* Webhooks that an earlier chart wrote hold its selector, which is no other manager's. */}}
{{- with lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "keelhook" }}
  {{- $annotations := .metadata.annotations | default dict }}
  {{- $live := get $annotations "keelhook.io/install" | default "{}" | fromJson }}
  {{- if eq (int $live.version) 1 }}
    {{- with $live.namespaceSelector }}{{ $_ := set $record "replacedSelector" . }}{{ end }}
  {{- else if not (hasKey $annotations "keelhook.io/filled") }}
    {{- with $live.replacedSelector }}{{ $_ := set $record "replacedSelector" . }}{{ end }}
  {{- end }}
{{- end }}
{{- toJson $record }}
{{- end }}

{{- range $kind := list "ValidatingWebhookConfiguration" "MutatingWebhookConfiguration" }}
  {{- $live := lookup "admissionregistration.k8s.io/v1" $kind "" "keelhook" }}
  {{- $injected := hasKey (dig "metadata" "annotations" dict $live) "cert-manager.io/inject-ca-from" }}
  {{- if and $live.webhooks (ne $injected $.Values.certManager.enabled) }}
    {{- fail "a change of CA would fail requests; uninstall first to change certManager.enabled" }}
  {{- end }}
---
# The replicas fill in the webhooks, once the API server reaches them.
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
{{ include "keelhook.clusterMetadata" (list $ "keelhook") }}
  annotations:
    keelhook.io/install: {{ include "keelhook.installRecord" $ | quote }}
    {{- if $.Values.certManager.enabled }}
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/keelhook
    {{- end }}
  {{- /* Helm removes what it owns and no longer renders. So webhooks that an earlier chart gave it
  are rendered as they stand, until the replicas have taken them off its hands. */}}
  {{- $owned := false }}
  {{- range dig "metadata" "managedFields" list $live }}
    {{- if and (hasPrefix "helm" .manager) (hasKey .fieldsV1 "f:webhooks") }}{{ $owned = true }}{{ end }}
  {{- end }}
  {{- if $owned }}
webhooks: {{- toYaml $live.webhooks | nindent 2 }}
  {{- end }}
{{- end }}
