-- An end user's own secrets. `sealed` holds the value, and what renews it if it is an OAuth token.
CREATE TABLE end_user_secrets (
    tenant_id        uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    update_time_us   bigint NOT NULL,
    -- One runner is renewing it, and the others wait, until this time at the latest.
    renewal_until_us bigint NOT NULL DEFAULT 0,
    end_user         text COLLATE "C" NOT NULL,
    name             text COLLATE "C" NOT NULL,
    sealed           bytea NOT NULL,
    PRIMARY KEY (tenant_id, end_user, name)
);
