{{- $name := include "turnlog.name" . }}
{{- $secret := required "existingSecret must name the Secret with the addresses and keys" .Values.existingSecret }}
{{- $repository := required "image.repository must say where the image is" .Values.image.repository }}
{{- range $service, $fixed := include "turnlog.services" . | fromYaml }}
{{- $own := index $.Values.services $service }}
{{- $hasSandbox := and (eq $service "agent-runner") $.Values.sandbox.enabled }}
{{- $env := dict "TURNLOG_LISTEN" (printf "0.0.0.0:%v" $fixed.port) }}
{{- /* A runner that could make its sandbox with no shared volume would lose the files of each run that moves. */}}
{{- if and (eq $service "agent-runner") (not $hasSandbox) }}
{{- $env = set $env "TURNLOG_BUBBLEWRAP" "/bin/false" }}
{{- end }}
{{- with $.Values.blobStore }}
{{- $env = merge $env (dict "TURNLOG_BLOB_STORE" .url "AWS_ENDPOINT_URL" .endpoint "AWS_REGION" .region) }}
{{- end }}
{{- /* `merge` would take a false or a 0 to be missing. */}}
{{- range list $.Values.env $own.env }}
{{- range $key, $value := . }}
{{- $env = set $env $key $value }}
{{- end }}
{{- end }}
{{- $volumes := $.Values.volumes }}
{{- $mounts := $.Values.volumeMounts }}
{{- if eq $service "agent-runner" }}
{{- $volume := dict "name" "workspaces" "emptyDir" dict }}
{{- if $hasSandbox }}
{{- $claim := required "sandbox.existingClaim must name a ReadWriteMany claim" $.Values.sandbox.existingClaim }}
{{- $volume = dict "name" "workspaces" "persistentVolumeClaim" (dict "claimName" $claim) }}
{{- end }}
{{- $volumes = append $volumes $volume }}
{{- $mounts = append $mounts (dict "name" "workspaces" "mountPath" "/var/lib/turnlog/workspaces") }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $service }}
  labels:
    {{- include "turnlog.labels" $ | nindent 4 }}
spec:
  {{- if le (int $own.maxReplicas) (int $own.replicas) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "turnlog.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $service }}
  template:
    metadata:
      labels:
        {{- include "turnlog.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $service }}
      {{- $scraping := dict "prometheus.io/scrape" "true" "prometheus.io/port" (toString $fixed.port) }}
      annotations: {{ merge dict $.Values.podAnnotations $scraping | toJson }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: false
      # A Service named turnlog-projector would set TURNLOG_PROJECTOR_PORT and the like.
      enableServiceLinks: false
      # The sleep before the stop, and then ten seconds each for calls, runs and background work.
      terminationGracePeriodSeconds: 45
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with $own.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with $own.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      {{- with $own.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- if $hasSandbox }}
      hostUsers: false
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: {{ ternary "Unconfined" "RuntimeDefault" $hasSandbox }} }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "turnlog.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $service }}
      containers:
        - name: {{ $service }}
          image: {{ printf "%s:%v" $repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          args: [serve, {{ $service }}]
          ports:
            - { name: http, containerPort: {{ $fixed.port }} }
          env:
            {{- range concat (list "DATABASE_URL" "NATS_URL") $fixed.keys }}
            - name: {{ . }}
              valueFrom: { secretKeyRef: { name: {{ $secret | quote }}, key: {{ . }} } }
            {{- end }}
            {{- range $.Values.blobStore.url | empty | ternary list (list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY") }}
            - name: {{ . }}
              valueFrom: { secretKeyRef: { name: {{ $secret | quote }}, key: {{ . }}, optional: true } }
            {{- end }}
            {{- range $key, $value := $env }}
            {{- if ne (toString $value) "" }}
            {{- /* Helm reads every number as a float, which it would print as 3.6e+06. */}}
            - { name: {{ $key | quote }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }} }
            {{- end }}
            {{- end }}
          # It listens only once it has reached Postgres and brought the schema up to date.
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 900, timeoutSeconds: 2 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 10, timeoutSeconds: 5 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 3 }
          # It closes its port as soon as it is signalled, so the balancers must have let go of it by then.
          lifecycle:
            preStop: { sleep: { seconds: 5 } }
          resources: {{ toJson $own.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            {{- if $hasSandbox }}
            procMount: Unmasked
            appArmorProfile: { type: Unconfined }
            {{- end }}
          volumeMounts: {{ toJson $mounts }}
      volumes: {{ toJson $volumes }}
{{- end }}
