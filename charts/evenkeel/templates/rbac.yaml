{{- $name := include "evenkeel.roleName" . }}
{{- $watched := include "evenkeel.watchedRules" . }}
{{- $cluster := include "evenkeel.clusterRules" . }}
{{- range .Values.namespaces }}
  {{- include "evenkeel.grant" (dict "root" $ "name" $name "namespace" . "rules" $watched) }}
{{- else }}
  {{- $cluster = printf "%s\n%s" $cluster $watched }}
{{- end }}
{{- include "evenkeel.grant" (dict "root" . "name" $name "rules" $cluster) }}
{{- $own := include "evenkeel.ownRules" . }}
{{- include "evenkeel.grant" (dict "root" . "name" (printf "%s:own" $name) "namespace" .Release.Namespace "rules" $own) }}
