apiVersion: v2
name: turnlog
description: Turnlog's four services, over a Postgres, a NATS and a bucket that you bring.
type: application
version: 0.2.0
appVersion: "0.2.0"
# The first release whose pods can sleep before they stop, with no shell.
kubeVersion: ">=1.30.0-0"
