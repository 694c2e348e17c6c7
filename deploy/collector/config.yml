# Takes the services' spans, and hands them to Jaeger. To keep them elsewhere, add an exporter.

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 0.0.0.0:4317
        # With TURNLOG_TRACE_CONTENT, a batch of spans can be far over the usual 4 MiB.
        max_recv_msg_size_mib: 64

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 512
  batch:
    # Small, so that even a batch with content is within what Jaeger takes.
    send_batch_size: 32
    send_batch_max_size: 32

exporters:
  otlp_grpc/jaeger:
    endpoint: jaeger:4317
    tls:
      insecure: true

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, batch]
      exporters: [otlp_grpc/jaeger]
