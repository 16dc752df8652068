{{- /* Renders nothing. The schema cannot know the ids, since plug-ins add to them. */}}
{{- $known := append (.Files.Get "files/catalog.yaml" | fromYaml).ruleIds "*" }}
{{- $named := dict "rules" (keys (.Values.configuration.rules | default dict)) }}
{{- range $index, $entry := .Values.configuration.namespaces }}
  {{- $_ := set $named (printf "namespaces[%d].rules" $index) (keys ($entry.rules | default dict)) }}
{{- end }}
{{- range $index, $entry := .Values.configuration.exemptions }}
  {{- $_ := set $named (printf "exemptions[%d].rules" $index) ($entry.rules | default list) }}
{{- end }}

{{- $faults := list }}
{{- range $place, $ids := $named }}
  {{- range sortAlpha $ids }}
    {{- if not (has . $known) }}
      {{- $faults = append $faults (printf "configuration.%s: %q is no rule" $place .) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- with $faults }}
  {{- fail (printf "%s. `keelhook explain` lists them. For a plug-in's rule, write files/catalog.yaml with `keelhook manifests --for-chart`." (join "; " .)) }}
{{- end }}
