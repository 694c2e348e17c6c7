-- A note belongs to the session that made it. It is shared through its workspace, or else its end user, or not at all.
--
-- Release 0.1.0 recorded no session, so its notes have the nil UUID. Where no workspace was named, it put a hash of
-- the agent and the end user in `workspace`. `owner_hash` picks those out, in the rows of an old archive too.
ALTER TABLE notes
    ADD note_id      uuid NOT NULL DEFAULT gen_random_uuid(),
    ADD session_uuid uuid NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000',
    ADD session_id   text COLLATE "C" NOT NULL DEFAULT '',
    ADD agent        text COLLATE "C" NOT NULL DEFAULT '',
    ADD end_user     text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT notes_pkey,
    ADD PRIMARY KEY (tenant_id, note_id);

ALTER TABLE notes
    ADD owner_hash text COLLATE "C" GENERATED ALWAYS AS (
        CASE WHEN session_id = '' AND workspace ~ '^agent:[0-9a-f]{64}$' THEN workspace END
    ) STORED;

CREATE FUNCTION note_owner_hash(agent text, end_user text) RETURNS text LANGUAGE sql STABLE
    RETURN 'agent:' || encode(sha256(convert_to(agent || E'\n' || end_user, 'UTF8')), 'hex');

-- Two sessions that save the same words have a row each, so that deleting one leaves the other's.
CREATE UNIQUE INDEX notes_by_session ON notes (tenant_id, session_uuid, workspace, end_user, agent, note_sha256);
CREATE INDEX notes_by_workspace ON notes (tenant_id, workspace);
CREATE INDEX notes_by_end_user ON notes (tenant_id, end_user, agent);
CREATE INDEX notes_by_age ON notes (tenant_id, create_time_us, note_id);
