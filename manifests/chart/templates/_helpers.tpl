{{/* Names are fixed, not derived from the release: the replicas and the command line look objects
up by name, and a cluster has only one Keelhook. */}}

{{/* Takes the root and, optionally, labels to add. Ours win, since selectors depend on them. */}}
{{- define "keelhook.labels" -}}
{{- $root := first . -}}
{{- $ours := dict
  "app.kubernetes.io/name" "keelhook"
  "app.kubernetes.io/instance" $root.Release.Name
  "app.kubernetes.io/version" $root.Chart.AppVersion
  "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- range append (rest .) $root.Values.commonLabels }}{{ $ours = merge $ours . }}{{ end -}}
{{- toYaml $ours -}}
{{- end }}

{{/* Takes the root and a name. */}}
{{- define "keelhook.clusterMetadata" -}}
metadata:
  name: {{ last . }}
  labels: {{- include "keelhook.labels" (list (first .)) | nindent 4 }}
{{- end }}

{{- define "keelhook.metadata" -}}
{{ include "keelhook.clusterMetadata" . }}
  namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}

{{/* A role and its binding. Takes root, name, account, rules and, for a Role, namespace. */}}
{{- define "keelhook.grant" -}}
{{- $kind := .namespace | empty | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "keelhook.clusterMetadata" (list .root .name) }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "keelhook.clusterMetadata" (list .root .name) }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{/* What the replicas' pods and the hooks' pods share. */}}
{{- define "keelhook.pod" -}}
enableServiceLinks: false
# No user id: the image names one, and OpenShift assigns its own.
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
{{- with get $.Values $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "keelhook.container" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{- /* A values file gives a number as a float, which would print with an exponent. */ -}}
image: {{ printf "%s:%v" .Values.image.repository (kindIs "string" $tag | ternary $tag (int64 $tag)) | quote }}
{{- with .Values.image.pullPolicy }}
imagePullPolicy: {{ . }}
{{- end }}
{{- with .Values.resources }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{/* In memory, because the Kubernetes client puts a kubeconfig's inline keys there. */}}
{{- define "keelhook.tmpVolume" -}}
name: tmp
emptyDir:
  medium: Memory
  sizeLimit: 16Mi
{{- end }}

{{/* Takes the path, the period and the failures that it takes to fail. */}}
{{- define "keelhook.probe" -}}
httpGet:
  path: {{ index . 0 }}
  port: https
  scheme: HTTPS
periodSeconds: {{ index . 1 }}
timeoutSeconds: 2
failureThreshold: {{ index . 2 }}
{{- end }}

{{/* `helm upgrade --reuse-values` brings no default for a value that the last chart lacked. */}}
{{- define "keelhook.port" }}{{ .Values.port | default 9443 | int }}{{ end }}

{{/* Takes the root and a list of RBAC rules, and adds the right to read the extra kinds. */}}
{{- define "keelhook.withExtraKinds" -}}
{{- $rules := last . }}
{{- range (first .).Values.configuration.extraKinds }}
  {{- $rules = append $rules (dict "apiGroups" (list .group) "resources" (list .plural) "verbs" (list "get" "list")) }}
{{- end }}
{{- toJson $rules }}
{{- end }}
