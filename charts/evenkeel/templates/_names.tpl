{{- define "evenkeel.selectorLabels" -}}
app.kubernetes.io/name: evenkeel
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "evenkeel.labels" -}}
{{ include "evenkeel.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* For what lives outside the release's namespace. Neither part can hold a colon, so no two releases clash. */}}
{{- define "evenkeel.roleName" -}}
evenkeel:{{ .Release.Namespace }}:{{ .Release.Name }}
{{- end }}

{{/* A Service's name may have no dot. */}}
{{- define "evenkeel.serviceName" -}}
{{ .Release.Name | replace "." "-" }}-metrics
{{- end }}
