-- `provider` is a `turnlog.v1.IdentityProvider`.
CREATE TABLE identity_providers (
    tenant_id      uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    update_time_us bigint NOT NULL,
    provider       bytea NOT NULL
);

-- What decides whether any credential of a tenant's works. The erased end users are in the order of their hashes.
CREATE VIEW tenant_standings AS
SELECT tenant_id, name, suspend_time_us IS NOT NULL AS is_suspended,
       coalesce(erased.names, '{}') AS erased_names, coalesce(erased.times_us, '{}') AS erase_times_us
FROM tenants,
LATERAL (
    SELECT array_agg(name_sha256 ORDER BY name_sha256) AS names, array_agg(time_us ORDER BY name_sha256) AS times_us
    FROM erased_end_users WHERE tenant_id = tenants.tenant_id
) AS erased;
