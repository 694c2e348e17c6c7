apiVersion: 1

providers:
  - name: Turnlog
    folder: Turnlog
    type: file
    options: { path: /etc/grafana/dashboards }
