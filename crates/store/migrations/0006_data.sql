-- Deleting, retention, and what refers to each blob.

-- A deleted session leaves a row in `sessions` whose head is zero, which keeps a late write from taking its name.
ALTER TABLE sessions ADD write_time_us bigint NOT NULL DEFAULT now_us();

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

-- A call that was under way as its tenant was deleted must leave no row behind.
ALTER TABLE agents ADD FOREIGN KEY (tenant_id) REFERENCES tenants;
ALTER TABLE secrets ADD FOREIGN KEY (tenant_id) REFERENCES tenants;
ALTER TABLE notes ADD FOREIGN KEY (tenant_id) REFERENCES tenants;

-- When a blob was last sent or named, and when to see whether anything refers to it. The second is null while
-- something is known to.
ALTER TABLE blobs ADD hold_time_us bigint NOT NULL DEFAULT 0, ADD due_time_us bigint DEFAULT 0;

CREATE INDEX blobs_due ON blobs (due_time_us) WHERE due_time_us IS NOT NULL;

-- Written in the commit of the event that refers. The foreign key keeps a blob for as long as any log needs it.
CREATE TABLE blob_references (
    tenant_id     uuid NOT NULL,
    session_uuid  uuid NOT NULL,
    refer_time_us bigint NOT NULL DEFAULT now_us(),
    blob_id       text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, blob_id),
    CONSTRAINT blob_exists FOREIGN KEY (tenant_id, blob_id) REFERENCES blobs
);

CREATE INDEX blob_references_by_blob ON blob_references (tenant_id, blob_id);
