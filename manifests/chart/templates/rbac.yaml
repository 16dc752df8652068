{{- $catalog := .Files.Get "files/catalog.yaml" | fromYaml -}}
{{- $replicas := dict "root" . "account" "keelhook" -}}
apiVersion: v1
kind: ServiceAccount
{{ include "keelhook.metadata" (list . "keelhook") }}

{{- $rules := include "keelhook.withExtraKinds" (list . $catalog.clusterRules) | fromJsonArray }}
{{- $atHome := list (dict
  "apiGroups" (list "")
  "resources" (list "configmaps")
  "resourceNames" (list "keelhook-last-good")
  "verbs" (list "get" "patch")) }}

{{- /* Without cert-manager, the replicas keep the Secret and every caBundle themselves. */}}
{{- if not .Values.certManager.enabled }}
  {{- $secret := dict
    "apiGroups" (list "")
    "resources" (list "secrets")
    "resourceNames" (list "keelhook-tls")
    "verbs" (list "get" "create" "patch" "update") }}
  {{- $atHome = append $atHome $secret }}
{{- end }}
{{- if .Values.conversion }}
  {{- $crds := dict
    "apiGroups" (list "apiextensions.k8s.io")
    "resources" (list "customresourcedefinitions")
    "resourceNames" $catalog.convertibleCrds
    "verbs" (list "patch") }}
  {{- include "keelhook.grant" (merge (dict "name" "keelhook-conversion" "rules" (list $crds)) $replicas) }}
{{- end }}
{{- include "keelhook.grant" (merge (dict "name" "keelhook" "namespace" .Release.Namespace "rules" $atHome) $replicas) }}
{{- include "keelhook.grant" (merge (dict "name" "keelhook" "rules" $rules) $replicas) }}
