{{/* As YAML: by group, the plurals that a name or a pattern of `serve` stands for. Takes name, and all, as in all-kinds.yaml. */}}
{{- define "evenkeel.matching" -}}
{{- $pattern := printf "^%s$" (regexQuoteMeta .name | replace "\\*" ".*") }}
{{- $suffix := splitList "*" .name | last }}
{{- /* `account.*` is a service's groups, and not every service's kind Account. */}}
{{- $mayNameKind := regexMatch "^[^.]+\\.[^.*]+\\." .name }}
{{- $found := dict }}
{{- range $group, $lists := .all }}
  {{- if or (hasSuffix $group $suffix) (hasSuffix $suffix $group) }}
    {{- range $key, $kinds := $lists }}
      {{- range $kind, $plural := $kinds }}
        {{- $isNamed := false }}
        {{- range ternary (list $group (printf "%s.%s" $plural $group) (printf "%s.%s" $kind $group)) (list $group) $mayNameKind }}
          {{- $isNamed = or $isNamed (regexMatch $pattern (lower .)) }}
        {{- end }}
        {{- if $isNamed }}
          {{- $_ := merge $found (dict $group (dict $key list)) }}
          {{- $_ := set (get $found $group) $key (append (dig $group $key list $found) $plural) }}
        {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toYaml $found }}
{{- end }}

{{/* As YAML: the groups that are served, those whose configs they can name, and those that references read. */}}
{{- define "evenkeel.groups" -}}
{{- $kinds := .Files.Get "kinds.yaml" | fromYaml }}
{{- $known := merge (dict) $kinds.own $kinds.crossplane (deepCopy .Values.extraGroups) }}
{{- $served := dict }}
{{- $all := ternary (.Files.Get "all-kinds.yaml") "" (not (empty .Values.serve)) | fromYaml }}
{{- $needsProvider := false }}
{{- range concat (keys $kinds.own .Values.extraGroups) .Values.serve }}
  {{- /* The name of a group that has native kinds stands for those alone. */}}
  {{- $chosen := pick $known (lower .) | default (include "evenkeel.matching" (dict "name" (lower .) "all" (ternary dict $all (hasKey $known (lower .)))) | fromYaml) }}
  {{- if not $chosen }}
    {{- fail (printf "evenkeel cannot serve %q. The chart's all-kinds.yaml lists the groups and kinds that it can." .) }}
  {{- end }}
  {{- range $group, $lists := $chosen }}
    {{- $_ := set $served $group (get $served $group | default dict) }}
    {{- range $key, $plurals := $lists }}
      {{- $_ := set (get $served $group) $key (concat (dig $group $key list $served) $plurals | uniq) }}
      {{- range $plurals }}
        {{- $needsProvider = or $needsProvider (not (has . (dig $group $key list $known))) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if and $needsProvider (eq (dig "limits" "memory" "" (.Values.resources | default dict) | toString) "512Mi") }}
  {{- fail "serve names provider-backed kinds, and the AWS provider does not fit in the default memory limit. Set resources.limits.memory to 1536Mi." }}
{{- end }}
{{- $read := dict }}
{{- range $group, $plurals := $known }}
  {{- range keys $served }}
    {{- if hasSuffix (printf ".%s" $group) (printf ".%s" .) }}
      {{- $_ := set $read $group $plurals }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $referenced := dict }}
{{- range .Values.readGroups }}
  {{- if not (hasKey $kinds.readable .) }}
    {{- fail (printf "readGroups: no reference leads to %q. Choose among %s." . (keys $kinds.readable | sortAlpha | join ", ")) }}
  {{- end }}
  {{- $_ := set $referenced . (get $kinds.readable .) }}
{{- end }}
{{- toYaml (dict "served" $served "read" $read "referenced" $referenced) }}
{{- end }}

{{/* Takes groups, and the key of the plurals in each. */}}
{{- define "evenkeel.managedRules" -}}
{{- range $group, $plurals := .groups }}
{{- with get $plurals $.key }}
- apiGroups: [{{ $group | quote }}]
  resources: {{ toJson . }}
  verbs: [list, watch, patch]
- apiGroups: [{{ $group | quote }}]
  resources: [{{ join "/status, " . }}/status]
  verbs: [patch]
{{- end }}
{{- end }}
{{- end }}

{{- define "evenkeel.readRules" -}}
{{- range $group, $plurals := .groups }}
{{- with get $plurals $.key }}
- apiGroups: [{{ $group | quote }}]
  resources: {{ toJson . }}
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- end }}

{{/* What it needs in each namespace that it watches. */}}
{{- define "evenkeel.watchedRules" -}}
{{- $groups := include "evenkeel.groups" . | fromYaml -}}
# Credentials, and connection details.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- if .Values.workspaces.enabled }}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
{{- end }}
{{- include "evenkeel.managedRules" (dict "groups" $groups.served "key" "managed") }}
{{- include "evenkeel.readRules" (dict "groups" $groups.read "key" "configs") }}
{{- include "evenkeel.readRules" (dict "groups" $groups.referenced "key" "read") }}
{{- with .Values.extraRules }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* What no Role can grant. */}}
{{- define "evenkeel.clusterRules" -}}
{{- $groups := include "evenkeel.groups" . | fromYaml -}}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get]
  resourceNames:
  {{- range $group, $lists := $groups.served }}
  {{- range $plurals := $lists }}
  {{- range $plurals }}
    - {{ . }}.{{ $group }}
  {{- end }}
  {{- end }}
  {{- end }}
{{- include "evenkeel.readRules" (dict "groups" $groups.read "key" "clusterConfigs") }}
{{- include "evenkeel.readRules" (dict "groups" $groups.referenced "key" "clusterRead") }}
{{- if not .Values.namespaces }}
{{- include "evenkeel.managedRules" (dict "groups" $groups.served "key" "clusterManaged") }}
{{- end }}
{{- end }}

{{/* A role and its binding. Takes root, name, rules and, unless it is a ClusterRole, namespace. */}}
{{- define "evenkeel.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := dict "name" .name "labels" (include "evenkeel.labels" .root | fromYaml) }}
{{- with .namespace }}
  {{- $_ := set $metadata "namespace" . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ .root.Release.Name | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{/* What it needs in its own namespace. */}}
{{- define "evenkeel.ownRules" -}}
# Its own state, and that of Workspaces.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update{{ if .Values.shardBy }}, list, watch, delete{{ end }}]
{{- end }}
