{{- /* Takes root, name, events and arguments. Without arguments, the Job starts no pod. */}}
{{- define "keelhook.hook" }}
{{- /* A label of its own keeps the hook's pod out of the Service. */}}
{{- $labels := merge (dict "app.kubernetes.io/name" "keelhook-hook") .root.Values.podLabels .root.Values.commonLabels }}
---
apiVersion: batch/v1
kind: Job
{{ include "keelhook.metadata" (list .root .name) }}
  annotations:
    helm.sh/hook: {{ .events }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  {{- if .arguments }}
  backoffLimit: 2
  # A pod whose image cannot be pulled would otherwise wait for good.
  activeDeadlineSeconds: 600
  {{- else }}
  completions: 0
  {{- end }}
  # A failed Job stays for a day, for its log.
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: {{- toYaml $labels | nindent 8 }}
      {{- with .root.Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: keelhook-hook
      restartPolicy: Never
      {{- include "keelhook.pod" .root | nindent 6 }}
      {{- with .root.Values.affinity.nodeAffinity }}
      affinity:
        nodeAffinity: {{- toYaml . | nindent 10 }}
      {{- end }}
      containers:
        - name: keelhook
          {{- include "keelhook.container" .root | nindent 10 }}
          command: [keelhook]
          args: {{ toJson (.arguments | default (list "--version")) }}
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - {{- include "keelhook.tmpVolume" . | nindent 10 }}
{{- end }}

{{- /* This Job asks the replicas to hand the CRDs back, and the policy below has Helm wait for that.
It needs no image, so a release whose image is missing can be removed. Helm takes a rollback's hooks
from the revision that it goes back to. */}}
{{- $leaving := ternary "pre-delete" "pre-delete,pre-rollback" .Values.conversion }}
{{- include "keelhook.hook" (dict "root" . "name" "keelhook-hand-back" "events" $leaving) }}

{{- if .Values.conversion }}
{{- $takeOver := list "install" "--register-only" "--conversion" "--timeout=240" }}
{{- include "keelhook.hook" (dict "root" . "name" "keelhook-take-over" "events" "post-install,post-upgrade,post-rollback" "arguments" $takeOver) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "keelhook.clusterMetadata" (list . "keelhook-hand-back") }}
spec:
  paramKind:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
    resourceRules:
      - apiGroups: [batch]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [jobs/status]
        resourceNames: [keelhook-hand-back]
  validations:
    - expression: >-
        params.spec.?conversion.?webhook.?clientConfig.?service.?name.orValue('') != 'keelhook'
      messageExpression: "params.metadata.name + ' is still converted by Keelhook'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "keelhook.clusterMetadata" (list . "keelhook-hand-back") }}
spec:
  policyName: keelhook-hand-back
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
  validationActions: [Deny]
---
apiVersion: v1
kind: ServiceAccount
{{ include "keelhook.metadata" (list . "keelhook-hook") }}

{{- $hooks := dict "root" . "name" "keelhook-hook" "account" "keelhook-hook" }}
{{- $get := list "get" }}
{{- $ours := list "keelhook" }}
{{- $crds := (.Files.Get "files/catalog.yaml" | fromYaml).convertibleCrds }}
{{- /* Before a CRD is taken over, its objects are read to compare the two converters. */}}
{{- $plurals := list }}
{{- range $crds }}{{ $plurals = append $plurals (splitList "." . | first) }}{{ end }}
{{- include "keelhook.grant" (merge (dict "rules" (list
  (dict "apiGroups" (list "apiextensions.k8s.io") "resources" (list "customresourcedefinitions")
    "resourceNames" $crds "verbs" (list "get" "update"))
  (dict "apiGroups" (list "infrastructure.cluster.x-k8s.io") "resources" $plurals "verbs" (list "get" "list"))
  (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "mutatingwebhookconfigurations" "validatingwebhookconfigurations")
    "resourceNames" $ours "verbs" $get)
  (dict "apiGroups" (list "rbac.authorization.k8s.io") "resources" (list "clusterroles" "clusterrolebindings")
    "resourceNames" (list "keelhook" "keelhook-conversion") "verbs" $get)
)) $hooks) }}
{{- include "keelhook.grant" (merge (dict "namespace" .Release.Namespace "rules" (list
  (dict "apiGroups" (list "apps") "resources" (list "deployments") "resourceNames" $ours "verbs" $get)
  (dict "apiGroups" (list "") "resources" (list "configmaps" "services") "resourceNames" $ours "verbs" $get)
)) $hooks) }}
{{- /* The probe is a dry run of a ConfigMap, which RBAC cannot tell from a real write. */}}
{{- include "keelhook.grant" (merge (dict "name" "keelhook-probe" "namespace" "default" "rules" (list
  (dict "apiGroups" (list "") "resources" (list "configmaps") "verbs" (list "create"))
)) $hooks) }}

{{- else if and .Release.IsUpgrade (lookup "v1" "ServiceAccount" .Release.Namespace "keelhook-hook") }}
{{- /* Conversion is being turned off. The last revision's ServiceAccount is still there, and a pod
does the work, since that revision's replicas may be too old to. */}}
{{- $handBack := list "uninstall" "--conversion" "--yes" }}
{{- include "keelhook.hook" (dict "root" . "name" "keelhook-stop-converting" "events" "pre-upgrade" "arguments" $handBack) }}
{{- end }}
