-- Run once, by psql, when the Postgres volume is new. The services make the tables themselves.

\getenv database_password DATABASE_PASSWORD
\getenv monitor_password MONITOR_PASSWORD

-- The services own their database, and need no more than that.
CREATE ROLE turnlog_service LOGIN PASSWORD :'database_password';
CREATE DATABASE turnlog OWNER turnlog_service;

-- Grafana's role. The schema grants it two views of ids and times, and nothing else.
CREATE ROLE turnlog_monitor LOGIN PASSWORD :'monitor_password' CONNECTION LIMIT 5;
ALTER ROLE turnlog_monitor SET statement_timeout = '10s';
