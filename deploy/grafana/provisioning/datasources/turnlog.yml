apiVersion: 1

datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData: { timeInterval: 15s }

  - name: Jaeger
    uid: jaeger
    type: jaeger
    access: proxy
    url: http://jaeger:16686

  # This role reads two views of ids and times, and no tenant's content.
  - name: Postgres
    uid: postgres
    type: grafana-postgresql-datasource
    access: proxy
    url: postgres:5432
    user: turnlog_monitor
    jsonData: { database: turnlog, sslmode: disable, maxOpenConns: 4, postgresVersion: 1500 }
    secureJsonData:
      password: $MONITOR_PASSWORD
