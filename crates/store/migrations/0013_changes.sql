-- The change feed, and webhooks.

-- A commit leaves its changes here, and takes no lock that another commit needs. `version` is its session's.
CREATE TABLE unpublished_changes (
    tenant_id  uuid NOT NULL,
    version    bigint NOT NULL,
    ordinal    bigint NOT NULL,
    seq        bigint NOT NULL,
    time_us    bigint NOT NULL DEFAULT now_us(),
    type       text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    run_id     text COLLATE "C" NOT NULL,
    end_user   text COLLATE "C" NOT NULL,
    agent      text COLLATE "C" NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

CREATE INDEX unpublished_changes_in_order ON unpublished_changes (tenant_id, version, ordinal);

-- Whoever holds a tenant's row moves its changes on, and numbers them. So no position ever appears behind a reader.
-- The feed has the positions after `floor`, through `head`.
CREATE TABLE feeds (
    tenant_id    uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    head         bigint NOT NULL DEFAULT 0,
    floor        bigint NOT NULL DEFAULT 0,
    trim_time_us bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE changes (
    tenant_id  uuid NOT NULL,
    position   bigint NOT NULL,
    seq        bigint NOT NULL,
    time_us    bigint NOT NULL,
    type       text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    run_id     text COLLATE "C" NOT NULL,
    end_user   text COLLATE "C" NOT NULL,
    agent      text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, position)
);

-- `sealed` holds its secrets, and `types` has spaces between them.
CREATE TABLE webhooks (
    tenant_id      uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    create_time_us bigint NOT NULL DEFAULT now_us(),
    webhook_id     text COLLATE "C" NOT NULL,
    url            text NOT NULL,
    types          text COLLATE "C" NOT NULL,
    agent          text COLLATE "C" NOT NULL,
    sealed         bytea NOT NULL,
    PRIMARY KEY (tenant_id, webhook_id)
);

-- Made as its change is numbered, and gone with it. `status` is a `turnlog.v1.DeliveryStatus`, of which 1 is pending.
CREATE TABLE deliveries (
    tenant_id     uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    position      bigint NOT NULL,
    due_time_us   bigint NOT NULL DEFAULT now_us(),
    status        integer NOT NULL DEFAULT 1,
    attempt_count integer NOT NULL DEFAULT 0,
    webhook_id    text COLLATE "C" NOT NULL,
    outcome       text NOT NULL DEFAULT '',
    PRIMARY KEY (tenant_id, webhook_id, position),
    FOREIGN KEY (tenant_id, webhook_id) REFERENCES webhooks ON DELETE CASCADE
);

CREATE INDEX deliveries_due ON deliveries (tenant_id, webhook_id, due_time_us) WHERE status = 1;
