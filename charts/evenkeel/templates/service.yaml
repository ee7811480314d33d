apiVersion: v1
kind: Service
metadata:
  name: {{ include "evenkeel.serviceName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evenkeel.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "evenkeel.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: http
