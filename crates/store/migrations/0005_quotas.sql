-- Tenants' quotas, and what the replicas share to enforce them. The commit touches none of this.

-- Null and zero both mean that there is no limit.
CREATE TABLE quotas (
    tenant_id         uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    events_per_second bigint,
    bytes_per_second  bigint,
    stored_bytes      bigint,
    open_streams      bigint,
    concurrent_runs   bigint
);

-- The rest is unlogged, so that nothing waits for the disk. It soon makes itself again after a crash.

-- A bucket for each rate, kept as the time at which it will be full again.
-- `recent` is the sum of its draws, each fading with age, as of the last one.
CREATE UNLOGGED TABLE rate_buckets (
    tenant_id    uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    full_time_us bigint NOT NULL,
    draw_time_us bigint NOT NULL,
    recent       double precision NOT NULL,
    quota        text NOT NULL,
    PRIMARY KEY (tenant_id, quota)
);

-- The last measure of a tenant's logs and blobs. `added_bytes` is all that replicas have ever let in, and
-- `counted_bytes` is what that stood at when the measure began.
CREATE UNLOGGED TABLE stored_sizes (
    tenant_id       uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    measured_bytes  bigint NOT NULL DEFAULT 0,
    added_bytes     bigint NOT NULL DEFAULT 0,
    counted_bytes   bigint NOT NULL DEFAULT 0,
    measure_time_us bigint NOT NULL DEFAULT 0,
    rest_until_us   bigint NOT NULL DEFAULT 0
);

-- How many of a tenant's streams each replica holds. A replica that dies stops renewing its count.
CREATE UNLOGGED TABLE stream_counts (
    tenant_id      uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    replica_id     uuid NOT NULL,
    stream_count   bigint NOT NULL,
    expire_time_us bigint NOT NULL,
    PRIMARY KEY (tenant_id, replica_id)
);

-- Runs that have been let in, and are on their way to `runs`.
CREATE UNLOGGED TABLE run_reservations (
    tenant_id      uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    reservation_id uuid NOT NULL,
    expire_time_us bigint NOT NULL,
    session_id     text COLLATE "C" NOT NULL,
    run_ids        text[] COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, reservation_id)
);

-- What is left of an amount after `age_us`, when it fades by a factor of e in ten seconds.
CREATE FUNCTION faded(amount double precision, age_us bigint) RETURNS double precision LANGUAGE sql IMMUTABLE
    RETURN amount * exp(-least(age_us::double precision / 10000000, 100));
