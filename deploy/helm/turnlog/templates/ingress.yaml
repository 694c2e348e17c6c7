{{- if .Values.ingress.enabled }}
{{- $name := include "turnlog.name" . }}
{{- $ingress := .Values.ingress }}
{{- $host := required "ingress.host must be set" $ingress.host }}
{{- /* No path leads to /metrics. Of two that match, the longer wins. */}}
{{- $methods := dict "/turnlog.v1.SessionService/" "projector" }}
{{- range list "Ingest" "Control" "Worker" "Admin" }}
{{- $_ := set $methods (printf "/turnlog.v1.%sService/" .) "ingest" }}
{{- end }}
{{- $routes := dict "/v1/" "ingest" "/.well-known/" "ingest" "/v1/sessions/" "projector" "/v1/blobs/" "projector" "/console" "projector" }}
{{- $http := dict "host" $host "paths" (merge $routes $methods) "annotations" dict }}
{{- $grpcPaths := merge (dict "/grpc." "ingest") $methods }}
{{- $grpc := dict "host" ($ingress.grpcHost | default (printf "grpc.%s" $host)) "paths" $grpcPaths "annotations" $ingress.grpcAnnotations }}
{{- range $kind, $own := dict "http" $http "grpc" $grpc }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}-{{ $kind }}
  labels:
    {{- include "turnlog.labels" $ | nindent 4 }}
  annotations: {{ merge dict $own.annotations $ingress.annotations | toJson }}
spec:
  ingressClassName: {{ $ingress.className | quote }}
  tls:
    - hosts: [{{ $own.host | quote }}]
      secretName: {{ required "ingress.tlsSecret must name a certificate for both hosts" $ingress.tlsSecret | quote }}
  rules:
    - host: {{ $own.host | quote }}
      http:
        paths:
          {{- range $path, $service := $own.paths }}
          - path: {{ $path }}
            pathType: ImplementationSpecific
            backend: { service: { name: {{ $name }}-{{ $service }}, port: { name: http } } }
          {{- end }}
          {{- if eq $kind "http" }}
          {{- range $path, $service := dict "/" "projector" "/v1/blobs" "ingest" }}
          - path: {{ $path }}
            pathType: Exact
            backend: { service: { name: {{ $name }}-{{ $service }}, port: { name: http } } }
          {{- end }}
          {{- end }}
{{- end }}
{{- end }}
