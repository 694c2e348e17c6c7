-- Deleting, and retention.

-- What has been deleted, and has yet to be erased by a reducer and by an agent-runner. The nil UUID stands for
-- all of a tenant.
CREATE TABLE erasures (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    turn_time_us bigint NOT NULL DEFAULT now_us(),
    PRIMARY KEY (tenant_id, session_uuid)
);

CREATE TABLE workspace_erasures (LIKE erasures INCLUDING ALL);

CREATE INDEX erasures_in_turn ON erasures (turn_time_us);
CREATE INDEX workspace_erasures_in_turn ON workspace_erasures (turn_time_us);

CREATE TABLE retentions (
    tenant_id    uuid PRIMARY KEY REFERENCES tenants,
    idle_seconds bigint NOT NULL,
    due_time_us  bigint NOT NULL DEFAULT 0
);
