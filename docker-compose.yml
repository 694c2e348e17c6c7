# Turnlog on one machine, with all that it needs and all that watches it. See docs/operations/docker-compose.md.
#
#   deploy/init.sh && docker compose up --build --detach --wait

name: turnlog

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local }

x-turnlog: &turnlog
  <<: *service
  image: turnlog:${TURNLOG_VERSION:-local}
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  ulimits: { nofile: 65536 }
  # A service gives its calls, its runs and its background work ten seconds each to finish.
  stop_grace_period: 40s
  networks: [data, watch]
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_started }
  healthcheck:
    test: [CMD-SHELL, 'curl --fail --silent "http://127.0.0.1:$${TURNLOG_LISTEN##*:}/readyz"']
    interval: 5s
    start_period: 60s

# A variable with no value is passed on from .env, if it is there.
x-environment: &environment
  DATABASE_URL: postgres://turnlog_service:${DATABASE_PASSWORD:?run deploy/init.sh}@postgres:5432/turnlog
  NATS_URL: nats://turnlog:${NATS_PASSWORD:?run deploy/init.sh}@nats:4222
  TURNLOG_MEMORY_MIB:
  TURNLOG_EGRESS_ALLOW:
  TURNLOG_BLOB_STORE:
  AWS_ENDPOINT_URL:
  AWS_REGION:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  TURNLOG_LOG_FORMAT: json
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4317
  OTEL_EXPORTER_OTLP_PROTOCOL: grpc
  OTEL_TRACES_SAMPLER: parentbased_traceidratio
  OTEL_TRACES_SAMPLER_ARG: ${TRACE_RATIO:-1}
  # Prometheus scrapes them.
  OTEL_METRICS_EXPORTER: none

services:
  ingest:
    <<: *turnlog
    command: [serve, ingest]
    networks: [front, data, watch]
    environment:
      <<: *environment
      TURNLOG_LISTEN: 0.0.0.0:7421
      TURNLOG_ADMIN_KEY: ${TURNLOG_ADMIN_KEY:?run deploy/init.sh}
      TURNLOG_SECRET_KEY: ${TURNLOG_SECRET_KEY:?run deploy/init.sh}
      TURNLOG_CORS_ORIGINS:
      TURNLOG_DEFAULT_QUOTAS:

  projector:
    <<: *turnlog
    command: [serve, projector]
    networks: [front, data, watch]
    environment:
      <<: *environment
      TURNLOG_LISTEN: 0.0.0.0:7422
      TURNLOG_ADMIN_KEY: ${TURNLOG_ADMIN_KEY:?run deploy/init.sh}
      TURNLOG_CORS_ORIGINS:

  reducer:
    <<: *turnlog
    command: [serve, reducer]
    environment:
      <<: *environment
      TURNLOG_LISTEN: 0.0.0.0:7423
      TURNLOG_CACHE_MIB:

  # Its file and command tools are off unless deploy/sandbox.yml is added.
  agent-runner:
    <<: *turnlog
    command: [serve, agent-runner]
    volumes: ["workspaces:/var/lib/turnlog/workspaces"]
    environment:
      <<: *environment
      TURNLOG_LISTEN: 0.0.0.0:7424
      TURNLOG_SECRET_KEY: ${TURNLOG_SECRET_KEY:?run deploy/init.sh}
      TURNLOG_WORKSPACE_DIR: /var/lib/turnlog/workspaces
      TURNLOG_WORKSPACE_MIB:
      TURNLOG_MAX_RUNS:
      TURNLOG_TRACE_CONTENT:

  edge:
    <<: *service
    image: nginxinc/nginx-unprivileged:1.28.0-alpine
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    ulimits: { nofile: 65536 }
    networks: [front]
    ports: ["${EDGE_ADDRESS:-127.0.0.1:8443}:8443"]
    volumes: ["./deploy/edge/nginx.conf:/etc/nginx/nginx.conf:ro"]
    secrets: [edge.crt, edge.key]
    depends_on:
      ingest: { condition: service_healthy }
      projector: { condition: service_healthy }

  postgres:
    <<: *service
    image: postgres:18.4
    command: [postgres, -c, max_connections=200, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    shm_size: 256mb
    stop_grace_period: 60s
    networks: [data]
    volumes:
      - postgres:/var/lib/postgresql
      - ./deploy/postgres/roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/init.sh}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?run deploy/init.sh}
      MONITOR_PASSWORD: ${MONITOR_PASSWORD:?run deploy/init.sh}
    healthcheck:
      # By TCP, since the server that sets a new database up listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      start_period: 60s

  # It only carries, so it has no volume.
  nats:
    <<: *service
    image: nats:2.12.6-alpine
    command: [--user, turnlog, --pass, "${NATS_PASSWORD:?run deploy/init.sh}"]
    user: "65534:65534"
    read_only: true
    cap_drop: [ALL]
    networks: [data]

  collector:
    <<: *service
    image: otel/opentelemetry-collector:0.157.0
    networks: [watch]
    volumes: ["./deploy/collector/config.yml:/etc/otelcol/config.yaml:ro"]

  # Jaeger and Prometheus ask for no password, so they are published on loopback alone.
  jaeger:
    <<: *service
    image: quay.io/jaegertracing/jaeger:2.19.0
    networks: [watch]
    ports: ["127.0.0.1:16686:16686"]
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0

  prometheus:
    <<: *service
    image: quay.io/prometheus/prometheus:v3.13.1
    networks: [watch]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - prometheus:/prometheus
      - ./deploy/prometheus:/etc/prometheus:ro

  grafana:
    <<: *service
    image: grafana/grafana:13.1.0
    networks: [data, watch]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/init.sh}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run deploy/init.sh}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/service.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      MONITOR_PASSWORD: ${MONITOR_PASSWORD:?run deploy/init.sh}

networks:
  front:
  data: { internal: true }
  watch:

volumes:
  postgres:
  workspaces:
  prometheus:
  grafana:

secrets:
  edge.crt: { file: ./deploy/tls/edge.crt }
  edge.key: { file: ./deploy/tls/edge.key }
