-- Checkpoints, the claims of sweeps, and the sizes of workspaces. All of it can be emptied, and is made again.

-- Where a replay of the history can start. No run was open at that seq.
CREATE TABLE history_checkpoints (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    checkpoint   bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, seq)
);

-- Where a replay of the model's context can start, after a compaction or a clear.
CREATE TABLE context_checkpoints (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    version      smallint NOT NULL,
    checkpoint   bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, seq)
);

-- What some replica is working on, so that the others take something else: a run's deadline, or with an empty
-- `run_id` a session's projection. No result depends on it.
CREATE UNLOGGED TABLE sweep_claims (
    tenant_id      uuid NOT NULL,
    session_uuid   uuid NOT NULL,
    expire_time_us bigint NOT NULL,
    run_id         text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, run_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

-- What each workspace took on disk when a tool last changed it.
CREATE TABLE workspace_sizes (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    size_bytes   bigint NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid)
);
