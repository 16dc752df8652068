{{- $catalog := .Files.Get "files/catalog.yaml" | fromYaml -}}
{{- $replicas := dict "root" . "account" "keelhook" -}}
apiVersion: v1
kind: ServiceAccount
{{ include "keelhook.metadata" (list . "keelhook") }}

{{- $rules := $catalog.clusterRules }}
{{- range .Values.configuration.extraKinds }}
  {{- $rules = append $rules (dict "apiGroups" (list .group) "resources" (list .plural) "verbs" (list "get" "list")) }}
{{- end }}

{{- /* Without cert-manager, the replicas keep the Secret and every caBundle themselves. */}}
{{- if not .Values.certManager.enabled }}
  {{- $secret := dict
    "apiGroups" (list "")
    "resources" (list "secrets")
    "resourceNames" (list "keelhook-tls")
    "verbs" (list "get" "create" "patch" "update") }}
  {{- include "keelhook.grant" (merge (dict "name" "keelhook" "namespace" .Release.Namespace "rules" (list $secret)) $replicas) }}
  {{- if .Values.conversion }}
    {{- $crds := dict
      "apiGroups" (list "apiextensions.k8s.io")
      "resources" (list "customresourcedefinitions")
      "resourceNames" $catalog.convertibleCrds
      "verbs" (list "patch") }}
    {{- include "keelhook.grant" (merge (dict "name" "keelhook-conversion" "rules" (list $crds)) $replicas) }}
  {{- end }}
{{- end }}
{{- include "keelhook.grant" (merge (dict "name" "keelhook" "rules" $rules) $replicas) }}
