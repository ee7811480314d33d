{{- $args := list "operator" "--listen" "0.0.0.0:8080" "--operator-namespace" .Release.Namespace }}
{{- range .Values.namespaces }}{{ $args = concat $args (list "--namespace" .) }}{{ end }}
{{- with .Values.selector }}{{ $args = concat $args (list "--selector" .) }}{{ end }}
{{- with .Values.shardBy }}{{ $args = concat $args (list "--shard-by" .) }}{{ end }}
{{- range .Values.serve }}{{ $args = concat $args (list "--serve" .) }}{{ end }}
{{- with .Values.awsProvider }}{{ $args = concat $args (list "--aws-provider" .) }}{{ end }}
{{- range .Values.readGroups }}{{ $args = concat $args (list "--read-group" .) }}{{ end }}
{{- if .Values.workspaces.enabled }}{{ $args = append $args "--workspaces" }}{{ end }}
{{- with .Values.poll }}{{ $args = concat $args (list "--poll" .) }}{{ end }}
{{- /* YAML reads an unquoted off as false. A value that is missing must not switch the brake off. */}}
{{- $brake := ternary "off" .Values.deletionBrake (kindIs "bool" .Values.deletionBrake) }}
{{- with $brake }}{{ $args = concat $args (list "--deletion-brake" .) }}{{ end }}
{{- with .Values.stack }}{{ $args = concat $args (list "--stack" .) }}{{ end }}
{{- $caBundle := include "evenkeel.caBundleVolume" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evenkeel.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "evenkeel.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "evenkeel.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ (ternary .Values.workspaces .Values .Values.workspaces.enabled).terminationGracePeriodSeconds | int }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: operator
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- concat $args .Values.extraArgs | toYaml | nindent 12 }}
          workingDir: /work
          env:
            - name: HOME
              value: /work
            {{- with include "evenkeel.proxyEnv" . }}
            {{- trim . | nindent 12 }}
            {{- end }}
            {{- if $caBundle }}
            - name: AWS_CA_BUNDLE
              value: /etc/evenkeel/ca/bundle.pem
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
          # Patient, since a large first list keeps the process busy, and a restart would only begin it again.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: work, mountPath: /work}
            - {name: tmp, mountPath: /tmp}
            {{- if $caBundle }}
            - {name: ca-bundle, mountPath: /etc/evenkeel/ca, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: work, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- with $caBundle }}
        - name: ca-bundle
          {{ . }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      affinity:
        {{- with .Values.affinity }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "evenkeel.selectorLabels" . | nindent 20 }}
        {{- end }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
