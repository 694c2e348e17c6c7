image:
  # Required. Build the Dockerfile, and push it where your cluster can pull it.
  repository: ""
  # Empty means the chart's own version.
  tag: ""
  pullSecrets: []

# Required. A Secret with DATABASE_URL, NATS_URL, TURNLOG_ADMIN_KEY and TURNLOG_SECRET_KEY, and for a bucket
# AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The chart makes none, and each service gets only the keys that it needs.
existingSecret: ""

blobStore:
  # As s3://BUCKET/PREFIX. Empty keeps files in Postgres.
  url: ""
  # Empty means Amazon's.
  endpoint: ""
  region: ""

# Variables for every service, such as TURNLOG_DEFAULT_QUOTAS or OTEL_EXPORTER_OTLP_ENDPOINT.
env:
  TURNLOG_LOG_FORMAT: json

# For every pod, such as certificates or NATS credentials that a variable names.
volumes: []
volumeMounts: []
podAnnotations: {}

serviceAccount:
  # Such as a cloud role for the bucket, in place of keys.
  annotations: {}

# Each service also takes `env`, `nodeSelector`, `affinity` and `tolerations`. With `maxReplicas` above `replicas`, it scales
# between the two by its processor.
services:
  ingest:
    replicas: 2
    maxReplicas: 8
    resources: { requests: { cpu: 500m, memory: 768Mi }, limits: { memory: 1Gi } }
  projector:
    replicas: 2
    maxReplicas: 8
    resources: { requests: { cpu: 500m, memory: 768Mi }, limits: { memory: 1Gi } }
  reducer:
    replicas: 2
    maxReplicas: 4
    resources: { requests: { cpu: 500m, memory: 1Gi }, limits: { memory: 1536Mi } }
  agent-runner:
    replicas: 2
    maxReplicas: 8
    resources: { requests: { cpu: 250m, memory: 768Mi }, limits: { memory: 1Gi } }

targetCpuPercent: 70

sandbox:
  # Turns on agents' file and command tools. The runners lose the filter on system calls, and need user namespaces.
  enabled: false
  # Required with it: a ReadWriteMany claim, since any runner may take up any run.
  existingClaim: ""

ingress:
  enabled: false
  # The annotations are for ingress-nginx. With another controller, replace them with its own.
  className: nginx
  # Both are required with it. gRPC needs TLS at most controllers.
  host: ""
  tlsSecret: ""
  # gRPC shares its paths with JSON, and a controller speaks one protocol for a path. Empty means grpc.HOST.
  grpcHost: ""
  # Nothing is buffered, and a stream may be quiet for as long as its session is. A browser's token may be in a query.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "86400"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "86400"
    nginx.ingress.kubernetes.io/enable-access-log: "false"
  grpcAnnotations:
    nginx.ingress.kubernetes.io/backend-protocol: GRPC

networkPolicy:
  enabled: true
  # Who may call ingest and the projector: the release's own namespace, and the ingress controller's.
  callers:
    - podSelector: {}
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: ingress-nginx } }
  # Who may read /metrics of every service.
  scrapers: []
  # The ports that may be reached at private addresses: Postgres and NATS, and that of blobStore.endpoint by itself. Add
  # those of a collector or a model of your own, and 80 for a cloud's agent that hands out a pod's role. Public addresses
  # are open.
  privatePorts: [5432, 4222]
