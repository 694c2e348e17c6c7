{{/* What the release's objects are named by. It leaves room for the longest ending. */}}
{{- define "turnlog.name" -}}
{{- $name := contains "turnlog" .Release.Name | ternary .Release.Name (printf "%s-turnlog" .Release.Name) }}
{{- $name | trunc 49 | trimSuffix "-" }}
{{- end }}

{{- define "turnlog.selector" -}}
app.kubernetes.io/name: turnlog
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "turnlog.labels" -}}
{{ include "turnlog.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* What is fixed about each service: its port, and the keys that it needs beside the two addresses. */}}
{{- define "turnlog.services" -}}
ingest: { port: 7421, keys: [TURNLOG_ADMIN_KEY, TURNLOG_SECRET_KEY] }
projector: { port: 7422, keys: [TURNLOG_ADMIN_KEY] }
reducer: { port: 7423, keys: [] }
agent-runner: { port: 7424, keys: [TURNLOG_SECRET_KEY] }
{{- end }}
