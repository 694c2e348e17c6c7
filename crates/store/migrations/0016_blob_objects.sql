-- A blob's bytes are either its `content`, or the object `object_id` in the blob store. The row then keeps their
-- size and their `head`, which tells an image. `is_payload` marks text that outgrew its event, which stays here.
ALTER TABLE blobs
    ALTER content DROP NOT NULL,
    ADD object_id uuid,
    ADD size_bytes integer,
    ADD head bytea,
    ADD is_payload boolean NOT NULL DEFAULT false;

CREATE INDEX blobs_in_objects ON blobs (object_id) WHERE object_id IS NOT NULL;

-- The objects that may exist and belong to no blob: each upload under way, and each that is dropped for good.
CREATE TABLE loose_objects (
    tenant_id   uuid NOT NULL,
    object_id   uuid NOT NULL,
    due_time_us bigint NOT NULL,
    is_dropped  boolean NOT NULL,
    PRIMARY KEY (tenant_id, object_id)
);

CREATE INDEX loose_objects_due ON loose_objects (due_time_us);

-- A trigger, so that no statement of any release can forget an object.
CREATE FUNCTION drop_blob_object() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO loose_objects VALUES (OLD.tenant_id, OLD.object_id, now_us(), true);
    RETURN NULL;
END
$$;

CREATE TRIGGER drop_object AFTER DELETE OR UPDATE OF object_id ON blobs
FOR EACH ROW WHEN (OLD.object_id IS NOT NULL) EXECUTE FUNCTION drop_blob_object();

-- No object is deleted, of this tenant or with no argument of any, until the caller disconnects. So a snapshot that
-- is taken after the call finds every object that it names. Archives and backups call it.
CREATE FUNCTION keep_blob_objects(tenant uuid DEFAULT NULL) RETURNS void LANGUAGE sql
RETURN pg_advisory_lock_shared(hashtext('blob objects'), hashtext(coalesce(tenant::text, '')));

CREATE FUNCTION may_delete_blob_objects(tenant uuid) RETURNS boolean LANGUAGE sql
RETURN pg_try_advisory_xact_lock(hashtext('blob objects'), hashtext(coalesce(tenant::text, '')));
