# For `promtool test rules`. Each alert is quiet on a healthy stretch, and fires on the bad one that follows.

rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a service is down when its last replica fails or vanishes, and not before
    interval: 1m
    input_series:
      - { series: 'up{job="turnlog",service="ingest",instance="a"}', values: 1x20 }
      - { series: 'up{job="turnlog",service="ingest",instance="b"}', values: 0x20 }
      - { series: 'up{job="turnlog",service="projector"}', values: 1x20 }
      - { series: 'up{job="turnlog",service="reducer"}', values: 1x10 0x10 }
      - { series: 'up{job="turnlog",service="agent-runner"}', values: 1x10 stale }
    alert_rule_test:
      - { alertname: TurnlogServiceDown, eval_time: 10m }
      - alertname: TurnlogServiceDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical, service: reducer }
            exp_annotations: { summary: No replica of reducer answers. }
          - exp_labels: { severity: critical, service: agent-runner }
            exp_annotations: { summary: No replica of agent-runner answers. }

  - name: one replica that is cut off is enough
    interval: 1m
    input_series:
      - { series: 'turnlog_reachable{server="nats",instance="a"}', values: 1x20 }
      - { series: 'turnlog_reachable{server="nats",instance="b"}', values: 1x8 0 1 0x10 }
    alert_rule_test:
      - { alertname: TurnlogServerUnreachable, eval_time: 9m }
      - alertname: TurnlogServerUnreachable
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical, server: nats }
            exp_annotations: { summary: A service cannot use nats. }

  - name: a disk that is full now and then is full
    interval: 1m
    input_series:
      - { series: 'turnlog_storage_full{instance="a"}', values: 0x20 }
      - { series: 'turnlog_storage_full{instance="b"}', values: 0x10 1 0x9 }
    alert_rule_test:
      - { alertname: TurnlogStorageFull, eval_time: 10m }
      - alertname: TurnlogStorageFull
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "Postgres's disk is full, and writes are refused." }

  - name: the volume of the workspaces fills
    interval: 1m
    input_series:
      - { series: 'turnlog_workspace_volume_size_bytes{instance="a"}', values: 100x20 }
      - { series: 'turnlog_workspace_volume_free_bytes{instance="a"}', values: 11x10 9x9 }
    alert_rule_test:
      - { alertname: TurnlogWorkspacesFilling, eval_time: 10m }
      - alertname: TurnlogWorkspacesFilling
        eval_time: 14m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: The volume of the workspaces has less than a tenth left. }

  - name: every reducer counts the same sessions as set aside
    interval: 1m
    input_series:
      - { series: 'turnlog_set_aside_sessions{instance="a"}', values: 0x10 2x10 }
      - { series: 'turnlog_set_aside_sessions{instance="b"}', values: 0x10 2x10 }
    alert_rule_test:
      - { alertname: TurnlogSessionsSetAside, eval_time: 10m }
      - alertname: TurnlogSessionsSetAside
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Sessions that cannot be read are set aside: 2." }

  - name: refusals of bad input are no failures
    interval: 1m
    input_series:
      - { series: 'turnlog_call_duration_seconds_count{service="ingest",status="400"}', values: 0+100x40 }
      - { series: 'turnlog_call_duration_seconds_count{service="ingest",status="503"}', values: 0+1x20 30+10x19 }
    alert_rule_test:
      - { alertname: TurnlogCallsFailing, eval_time: 20m }
      - alertname: TurnlogCallsFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: critical, service: ingest }
            exp_annotations: { summary: Over 5% of the calls to ingest fail. }

  - name: writes and deliveries become slow
    interval: 1m
    input_series:
      - { series: 'turnlog_command_duration_seconds_bucket{le="0.1"}', values: 0+100x20 2090+90x19 }
      - { series: 'turnlog_command_duration_seconds_bucket{le="5"}', values: 0+100x40 }
      - { series: 'turnlog_command_duration_seconds_bucket{le="+Inf"}', values: 0+100x40 }
      - { series: 'turnlog_delivery_latency_seconds_bucket{le="0.1"}', values: 0+90x20 1810+10x19 }
      - { series: 'turnlog_delivery_latency_seconds_bucket{le="5"}', values: 0+100x40 }
      - { series: 'turnlog_delivery_latency_seconds_bucket{le="+Inf"}', values: 0+100x40 }
    alert_rule_test:
      - { alertname: TurnlogCommitsSlow, eval_time: 20m }
      - { alertname: TurnlogDeliverySlow, eval_time: 20m }
      - alertname: TurnlogCommitsSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: One write in a hundred takes over a second. }
      - alertname: TurnlogDeliverySlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Half of the events take over half a second to reach their viewers. }

  - name: what two reducers both report is not counted twice
    interval: 1m
    input_series:
      - { series: 'turnlog_projector_lag_seconds{instance="a"}', values: 20x10 80+60x10 }
      - { series: 'turnlog_projector_lag_seconds{instance="b"}', values: 20x10 80+60x10 }
      - { series: 'turnlog_runner_lag_seconds{instance="a"}', values: 40x10 100+60x10 }
      - { series: 'turnlog_runner_lag_seconds{instance="b"}', values: 40x10 100+60x10 }
      - { series: 'turnlog_deadline_lag_seconds{instance="a"}', values: 40x10 100+60x10 }
      - { series: 'turnlog_deadline_lag_seconds{instance="b"}', values: 40x10 100+60x10 }
    alert_rule_test:
      - { alertname: TurnlogProjectorLagging, eval_time: 10m }
      - { alertname: TurnlogRunsUnclaimed, eval_time: 10m }
      - { alertname: TurnlogDeadlinesLate, eval_time: 10m }
      - alertname: TurnlogProjectorLagging
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Lists and search are over 30 seconds behind the log. }
      - alertname: TurnlogRunsUnclaimed
        eval_time: 14m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: A run has waited over a minute for an agent-runner. }
      - alertname: TurnlogDeadlinesLate
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "A run is over a minute past its deadline, and has not been looked at." }

  - name: one crash or one bad import is no alert, but a steady stream of them is
    interval: 1m
    input_series:
      - { series: turnlog_takeovers_total, values: 0x5 500x14 505+5x20 }
      - { series: 'stream_conformance_error_total{source="codex"}', values: 0x5 500x14 505+5x20 }
    alert_rule_test:
      - { alertname: TurnlogTakeovers, eval_time: 9m }
      - { alertname: TurnlogViolations, eval_time: 9m }
      - alertname: TurnlogTakeovers
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Workers keep losing their leases. }
      - alertname: TurnlogViolations
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: info, source: codex }
            exp_annotations: { summary: "Events from codex keep breaking the rules, and fail their runs." }

  - name: models fail more often than not
    interval: 1m
    input_series:
      - { series: gen_ai_client_operation_duration_seconds_count, values: 0+10x40 }
      - { series: 'gen_ai_client_operation_duration_seconds_count{error_type="timeout"}', values: 0+2x20 70+30x19 }
    alert_rule_test:
      - { alertname: TurnlogModelsFailing, eval_time: 20m }
      - alertname: TurnlogModelsFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Over half of the requests to models fail. }

  - name: webhooks stop taking deliveries
    interval: 1m
    input_series:
      - { series: 'turnlog_webhook_attempts_total{outcome="delivered"}', values: 0+10x20 200x40 }
      - { series: 'turnlog_webhook_attempts_total{outcome="retried"}', values: 0+1x20 30+10x39 }
    alert_rule_test:
      - { alertname: TurnlogWebhooksFailing, eval_time: 20m }
      - alertname: TurnlogWebhooksFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Over half of the attempts to deliver to webhooks fail. }

  - name: a tenant stays past a quota
    interval: 1m
    input_series:
      - { series: 'turnlog_quota_refusals_total{limit="open_streams"}', values: 0+9x40 }
    alert_rule_test:
      - { alertname: TurnlogQuotaRefusals, eval_time: 20m }
      - alertname: TurnlogQuotaRefusals
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: info, limit: open_streams }
            exp_annotations: { summary: A tenant has been past open_streams for half an hour. }
