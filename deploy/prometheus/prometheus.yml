global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: turnlog
    # Docker's DNS gives an address for each replica.
    dns_sd_configs:
      - { names: [ingest], port: 7421, type: A }
      - { names: [projector], port: 7422, type: A }
      - { names: [reducer], port: 7423, type: A }
      - { names: [agent-runner], port: 7424, type: A }
    relabel_configs:
      - { source_labels: [__meta_dns_name], target_label: service }
