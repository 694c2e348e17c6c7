{{- $name := include "turnlog.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels:
    {{- include "turnlog.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- /* The other two take their work from NATS. */}}
{{- range $service, $fixed := pick (include "turnlog.services" . | fromYaml) "ingest" "projector" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-{{ $service }}
  labels:
    {{- include "turnlog.labels" $ | nindent 4 }}
spec:
  selector:
    {{- include "turnlog.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $service }}
  ports:
    - { name: http, port: {{ $fixed.port }}, targetPort: http }
{{- end }}
