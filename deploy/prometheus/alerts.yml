# docs/operations/runbook.md says what to do about each. `critical` means that tenants are being failed now.

groups:
  - name: availability
    rules:
      - record: service:up:sum
        expr: sum by (service) (up{job="turnlog"}) > 0

      # A container that has stopped leaves the DNS, and so has no `up` at all.
      - alert: TurnlogServiceDown
        expr: >
          absent(service:up:sum{service="ingest"}) or absent(service:up:sum{service="reducer"})
          or absent(service:up:sum{service="projector"}) or absent(service:up:sum{service="agent-runner"})
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "No replica of {{ $labels.service }} answers." }

      - alert: TurnlogServerUnreachable
        expr: min by (server) (turnlog_reachable) == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "A service cannot use {{ $labels.server }}." }

      - alert: TurnlogStorageFull
        expr: max(max_over_time(turnlog_storage_full[5m])) > 0
        labels: { severity: critical }
        annotations: { summary: "Postgres's disk is full, and writes are refused." }

      - alert: TurnlogWorkspacesFilling
        expr: min(turnlog_workspace_volume_free_bytes / turnlog_workspace_volume_size_bytes) < 0.1
        for: 2m
        labels: { severity: warning }
        annotations: { summary: The volume of the workspaces has less than a tenth left. }

      - alert: TurnlogSessionsSetAside
        expr: max(turnlog_set_aside_sessions) > 0
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "Sessions that cannot be read are set aside: {{ $value }}." }

      - alert: TurnlogCallsFailing
        expr: >
          sum by (service) (rate(turnlog_call_duration_seconds_count{status=~"5.."}[5m]))
          / sum by (service) (rate(turnlog_call_duration_seconds_count[5m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "Over 5% of the calls to {{ $labels.service }} fail." }

  - name: lag
    rules:
      - alert: TurnlogCommitsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(turnlog_command_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "One write in a hundred takes over a second." }

      - alert: TurnlogDeliverySlow
        expr: histogram_quantile(0.5, sum by (le) (rate(turnlog_delivery_latency_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Half of the events take over half a second to reach their viewers." }

      # Every reducer reports these three, and all report the same.
      - alert: TurnlogProjectorLagging
        expr: max(turnlog_projector_lag_seconds) > 30
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Lists and search are over 30 seconds behind the log." }

      - alert: TurnlogRunsUnclaimed
        expr: max(turnlog_runner_lag_seconds) > 60
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "A run has waited over a minute for an agent-runner." }

      - alert: TurnlogDeadlinesLate
        expr: max(turnlog_deadline_lag_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "A run is over a minute past its deadline, and has not been looked at." }

  - name: runs
    rules:
      - alert: TurnlogTakeovers
        expr: sum(increase(turnlog_takeovers_total[5m])) > 5
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Workers keep losing their leases." }

      - alert: TurnlogModelsFailing
        expr: >
          sum(rate(gen_ai_client_operation_duration_seconds_count{error_type!=""}[5m]))
          / sum(rate(gen_ai_client_operation_duration_seconds_count[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Over half of the requests to models fail." }

      - alert: TurnlogWebhooksFailing
        expr: >
          sum(rate(turnlog_webhook_attempts_total{outcome!="delivered"}[15m]))
          / sum(rate(turnlog_webhook_attempts_total[15m])) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Over half of the attempts to deliver to webhooks fail." }

      - alert: TurnlogViolations
        expr: sum by (source) (increase(stream_conformance_error_total[5m])) > 5
        for: 10m
        labels: { severity: info }
        annotations: { summary: "Events from {{ $labels.source }} keep breaking the rules, and fail their runs." }

      - alert: TurnlogQuotaRefusals
        expr: sum by (limit) (rate(turnlog_quota_refusals_total[5m])) > 0
        for: 30m
        labels: { severity: info }
        annotations: { summary: "A tenant has been past {{ $labels.limit }} for half an hour." }
