{{- if .Values.prometheusRule.enabled }}
{{- $ours := printf "job=%q,namespace=%q" (include "evenkeel.serviceName" .) .Release.Namespace }}
{{- $who := printf "%s/%s" .Release.Namespace .Release.Name }}
{{- $total := ternary "max" "sum" (empty .Values.shardBy) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evenkeel.labels" . | nindent 4 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    # Only the leader's gauges mean anything. Sharded replicas each count their own objects, so those are added up.
    - name: evenkeel
      rules:
        - alert: EvenkeelHasNoLeader
          expr: absent(evenkeel_leader{ {{- $ours -}} } == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of {{ $who }} leads, so nothing is reconciled.
        {{- if .Values.shardBy }}
        - alert: EvenkeelAccountsUnassigned
          expr: max by (namespace, job) (evenkeel_unassigned_accounts{ {{- $ours -}} }) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: No replica of {{ $who }} has taken {{ "{{ $value }}" }} accounts, so their objects are not reconciled.
        {{- end }}
        - alert: EvenkeelHoldsDeletions
          expr: {{ $total }} by (namespace, job) (evenkeel_held_deletions{ {{- $ours -}} }) > 0
          labels: {severity: critical}
          annotations:
            summary: The brake of {{ $who }} holds {{ "{{ $value }}" }} deletions. Find out why before approving them.
        - alert: EvenkeelResourcesBlocked
          expr: {{ $total }} by (namespace, job) (evenkeel_blocked_resources{ {{- $ours -}} }) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: In {{ $who }}, {{ "{{ $value }}" }} resources wait for a person. Their status gives the remedy.
        - alert: EvenkeelResourcesNotSynced
          expr: >-
            {{ $total }} by (namespace, job, gvk) (crossplane_managed_resource_exists{ {{- $ours -}} })
            - {{ $total }} by (namespace, job, gvk) (crossplane_managed_resource_synced{ {{- $ours -}} }) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: In {{ $who }}, {{ "{{ $value }} of {{ $labels.gvk }}" }} are not as declared.
        - alert: EvenkeelResourcesNotReady
          expr: >-
            {{ $total }} by (namespace, job, gvk) (crossplane_managed_resource_exists{ {{- $ours -}} })
            - {{ $total }} by (namespace, job, gvk) (crossplane_managed_resource_ready{ {{- $ours -}} }) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: In {{ $who }}, {{ "{{ $value }} of {{ $labels.gvk }}" }} are not ready.
        - alert: EvenkeelCallsFailing
          expr: >-
            sum by (namespace, job, service) (rate(evenkeel_calls_total{ {{- $ours -}} ,result="error"}[15m]))
            / sum by (namespace, job, service) (rate(evenkeel_calls_total{ {{- $ours -}} }[15m])) > 0.25
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Over a quarter of the calls from {{ $who }} to {{ "{{ $labels.service }}" }} fail.
        - alert: EvenkeelThrottled
          expr: sum by (namespace, job, service) (rate(evenkeel_throttles_total{ {{- $ours -}} }[15m])) > 0.1
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: AWS keeps throttling the calls from {{ $who }} to {{ "{{ $labels.service }}" }}.
        - alert: EvenkeelFallingBehind
          expr: max by (namespace, job) (evenkeel_poll_lag_seconds{ {{- $ours -}} }) > 600
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: The checks of {{ $who }} are over ten minutes late. Lengthen the poll, or split the shard.
        - alert: EvenkeelQueueNotDraining
          expr: max by (namespace, job) (evenkeel_queue_depth{ {{- $ours -}} }) > 500
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Over 500 resources have been in the queue of {{ $who }} for an hour.
{{- end }}
