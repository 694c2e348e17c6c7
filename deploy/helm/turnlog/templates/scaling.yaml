{{- $name := include "turnlog.name" . }}
{{- range $service, $own := .Values.services }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-{{ $service }}
  labels:
    {{- include "turnlog.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  # All turn unready while Postgres is down, and that must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "turnlog.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $service }}
{{- if gt (int $own.maxReplicas) (int $own.replicas) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}-{{ $service }}
  labels:
    {{- include "turnlog.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }}-{{ $service }} }
  minReplicas: {{ $own.replicas }}
  maxReplicas: {{ $own.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $.Values.targetCpuPercent }} }
  # Each replica that goes makes its viewers reconnect, or hands its runs over.
  behavior:
    scaleDown:
      policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
{{- end }}
{{- end }}
