{{- if .Values.networkPolicy.enabled }}
{{- $name := include "turnlog.name" . }}
{{- $policy := .Values.networkPolicy }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "turnlog.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "turnlog.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- with $policy.callers }}
    # Only ingest and the projector listen on these.
    - from: {{ toJson . }}
      ports: [{ port: 7421 }, { port: 7422 }]
    {{- end }}
    {{- with $policy.scrapers }}
    - from: {{ toJson . }}
      ports: [{ port: http }]
    {{- end }}
  egress:
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
        {{- range $policy.privatePorts }}
        - { port: {{ . }} }
        {{- end }}
        {{- with .Values.blobStore.endpoint }}
        - { port: {{ regexFind ":[0-9]+$" (urlParse .).host | trimPrefix ":" | default (hasPrefix "http:" . | ternary 80 443) }} }
        {{- end }}
    # Models, tools, webhooks, identity providers and a public bucket.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: "2000::/3" }
{{- end }}
