-- What was done to a tenant's setup, and what the operator did. The tenant is the nil UUID where an act concerns
-- no one tenant. An entry is written before its act, and gets its target and outcome afterwards.
CREATE TABLE audit_entries (
    tenant_id uuid NOT NULL,
    time_us   bigint NOT NULL,
    entry_id  uuid NOT NULL,
    actor     text NOT NULL,
    act       text NOT NULL,
    target    text NOT NULL DEFAULT '',
    outcome   text NOT NULL DEFAULT '',
    PRIMARY KEY (tenant_id, time_us, entry_id)
);

CREATE INDEX audit_entries_by_time ON audit_entries (time_us, entry_id);
