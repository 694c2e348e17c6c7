SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.drop_blob_object() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    AS $$
BEGIN
    INSERT INTO loose_objects VALUES (OLD.tenant_id, OLD.object_id, now_us(), true);
    RETURN NULL;
END
$$;
CREATE FUNCTION public.faded(amount double precision, age_us bigint) RETURNS double precision
    LANGUAGE sql IMMUTABLE
    RETURN (amount * exp((- LEAST(((age_us)::double precision / (10000000)::double precision), (100)::double precision))));
CREATE FUNCTION public.now_us() RETURNS bigint
    LANGUAGE sql
    RETURN ((EXTRACT(epoch FROM clock_timestamp()) * (1000000)::numeric))::bigint;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.sessions (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    version bigint NOT NULL,
    head_seq bigint NOT NULL,
    write_time_us bigint DEFAULT public.now_us() NOT NULL,
    format smallint NOT NULL,
    session_id text NOT NULL COLLATE pg_catalog."C",
    header bytea NOT NULL,
    set_aside_time_us bigint,
    set_aside_format smallint,
    set_aside_cause text
)
WITH (fillfactor='50');
CREATE FUNCTION public.is_set_aside(tenant uuid, session text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM public.sessions WHERE ((sessions.tenant_id = is_set_aside.tenant) AND (sessions.session_id = is_set_aside.session) AND (sessions.set_aside_format IS NOT NULL))));
CREATE FUNCTION public.keep_blob_objects(tenant uuid DEFAULT NULL::uuid) RETURNS void
    LANGUAGE sql
    RETURN pg_advisory_lock_shared(hashtext('blob objects'::text), hashtext(COALESCE((tenant)::text, ''::text)));
CREATE FUNCTION public.may_delete_blob_objects(tenant uuid) RETURNS boolean
    LANGUAGE sql
    RETURN pg_try_advisory_xact_lock(hashtext('blob objects'::text), hashtext(COALESCE((tenant)::text, ''::text)));
CREATE FUNCTION public.note_owner_hash(agent text, end_user text) RETURNS text
    LANGUAGE sql STABLE
    RETURN ('agent:'::text || encode(sha256(convert_to(((agent || '
'::text) || end_user), 'UTF8'::name)), 'hex'::text));
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.agents (
    tenant_id uuid NOT NULL,
    create_time_us bigint NOT NULL,
    version integer NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    spec bytea NOT NULL
);
CREATE TABLE public.api_keys (
    tenant_id uuid NOT NULL,
    create_time_us bigint NOT NULL,
    expire_time_us bigint,
    revoke_time_us bigint,
    scope integer NOT NULL,
    key_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    key_sha256 bytea NOT NULL,
    token_public_key bytea NOT NULL
);
CREATE TABLE public.audit_entries (
    tenant_id uuid NOT NULL,
    time_us bigint NOT NULL,
    entry_id uuid NOT NULL,
    actor text NOT NULL,
    act text NOT NULL,
    target text DEFAULT ''::text NOT NULL,
    outcome text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.blob_references (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    refer_time_us bigint DEFAULT public.now_us() NOT NULL,
    blob_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.blobs (
    tenant_id uuid NOT NULL,
    create_time_us bigint NOT NULL,
    hold_time_us bigint DEFAULT 0 NOT NULL,
    due_time_us bigint DEFAULT 0,
    blob_id text NOT NULL COLLATE pg_catalog."C",
    content bytea,
    object_id uuid,
    size_bytes integer,
    head bytea,
    is_payload boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY public.blobs ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE public.budgets (
    tenant_id uuid NOT NULL,
    period integer NOT NULL,
    holder text NOT NULL COLLATE pg_catalog."C",
    budget bytea NOT NULL
);
CREATE TABLE public.changes (
    tenant_id uuid NOT NULL,
    "position" bigint NOT NULL,
    seq bigint NOT NULL,
    time_us bigint NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    end_user text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.context_checkpoints (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    version smallint NOT NULL,
    checkpoint bytea NOT NULL
);
CREATE TABLE public.usage_reports (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    time_us bigint NOT NULL,
    input_tokens bigint NOT NULL,
    cache_read_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    reasoning_tokens bigint NOT NULL,
    cost_usd numeric,
    model text NOT NULL COLLATE pg_catalog."C",
    cost_estimated boolean DEFAULT false NOT NULL,
    response_id text COLLATE pg_catalog."C",
    metered boolean DEFAULT false NOT NULL,
    session_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    end_user text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    agent text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    request_count bigint DEFAULT 1 NOT NULL
);
CREATE VIEW public.counted_usage AS
 SELECT report.tenant_id,
    report.session_uuid,
    report.seq,
    report.time_us,
    report.input_tokens,
    report.cache_read_tokens,
    report.cache_write_tokens,
    report.output_tokens,
    report.reasoning_tokens,
    report.cost_usd,
    report.model,
    report.cost_estimated,
    report.response_id,
    report.metered,
    report.session_id,
    report.end_user,
    report.agent,
    report.request_count
   FROM public.usage_reports report
  WHERE (report.metered OR (report.response_id IS NULL) OR (report.session_uuid = ( SELECT usage_reports.session_uuid
           FROM public.usage_reports
          WHERE ((usage_reports.tenant_id = report.tenant_id) AND (usage_reports.response_id = report.response_id))
          ORDER BY usage_reports.metered DESC, usage_reports.time_us, usage_reports.session_uuid
         LIMIT 1)));
CREATE TABLE public.deliveries (
    tenant_id uuid NOT NULL,
    "position" bigint NOT NULL,
    due_time_us bigint DEFAULT public.now_us() NOT NULL,
    status integer DEFAULT 1 NOT NULL,
    attempt_count integer DEFAULT 0 NOT NULL,
    webhook_id text NOT NULL COLLATE pg_catalog."C",
    outcome text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.end_user_secrets (
    tenant_id uuid NOT NULL,
    update_time_us bigint NOT NULL,
    renewal_until_us bigint DEFAULT 0 NOT NULL,
    end_user text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    sealed bytea NOT NULL
);
CREATE TABLE public.erased_end_users (
    tenant_id uuid NOT NULL,
    time_us bigint NOT NULL,
    name_sha256 bytea NOT NULL
);
CREATE TABLE public.erasures (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    turn_time_us bigint DEFAULT public.now_us() NOT NULL
);
CREATE TABLE public.feedback (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    run_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    actor bytea NOT NULL,
    feedback bytea NOT NULL,
    value double precision
);
CREATE TABLE public.feeds (
    tenant_id uuid NOT NULL,
    head bigint DEFAULT 0 NOT NULL,
    floor bigint DEFAULT 0 NOT NULL,
    trim_time_us bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.history_checkpoints (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    checkpoint bytea NOT NULL
);
CREATE TABLE public.identity_providers (
    tenant_id uuid NOT NULL,
    update_time_us bigint NOT NULL,
    provider bytea NOT NULL
);
CREATE TABLE public.tenants (
    tenant_id uuid NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    create_time_us bigint NOT NULL,
    suspend_time_us bigint
);
CREATE TABLE public.unprojected (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    commit_time timestamp with time zone DEFAULT now() NOT NULL,
    session_id text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');
CREATE VIEW public.lagging_sessions AS
 SELECT tenants.name AS tenant,
    unprojected.session_id AS session,
    count(*) AS commits,
    min(unprojected.commit_time) AS behind_since
   FROM (public.unprojected
     JOIN public.tenants USING (tenant_id))
  GROUP BY tenants.name, unprojected.session_id;
CREATE TABLE public.log (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    first_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    commit_time_us bigint NOT NULL,
    format smallint NOT NULL,
    events bytea NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='10000', autovacuum_vacuum_cost_delay='0');
ALTER TABLE ONLY public.log ALTER COLUMN events SET STORAGE EXTERNAL;
CREATE TABLE public.loose_objects (
    tenant_id uuid NOT NULL,
    object_id uuid NOT NULL,
    due_time_us bigint NOT NULL,
    is_dropped boolean NOT NULL
);
CREATE TABLE public.messages (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    discardable boolean NOT NULL,
    run_id text NOT NULL COLLATE pg_catalog."C",
    message bytea NOT NULL,
    terms integer[],
    run_seq bigint DEFAULT 0 NOT NULL,
    rewind_seq bigint DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY public.messages ALTER COLUMN message SET COMPRESSION lz4;
ALTER TABLE ONLY public.messages ALTER COLUMN terms SET STORAGE EXTERNAL;
CREATE TABLE public.notes (
    tenant_id uuid NOT NULL,
    create_time_us bigint NOT NULL,
    workspace text NOT NULL COLLATE pg_catalog."C",
    note_sha256 bytea NOT NULL,
    note bytea NOT NULL,
    note_id uuid DEFAULT gen_random_uuid() NOT NULL,
    session_uuid uuid DEFAULT '00000000-0000-0000-0000-000000000000'::uuid NOT NULL,
    session_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    agent text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    end_user text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    owner_hash text GENERATED ALWAYS AS (
CASE
    WHEN ((session_id = ''::text) AND (workspace ~ '^agent:[0-9a-f]{64}$'::text)) THEN workspace
    ELSE NULL::text
END) STORED COLLATE pg_catalog."C"
);
CREATE TABLE public.runs (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    first_seq bigint NOT NULL,
    deadline_us bigint,
    unsealed_since_us bigint DEFAULT public.now_us(),
    waiting_since_us bigint,
    worker_pool text COLLATE pg_catalog."C",
    start_time_us bigint,
    awaited_since_us bigint,
    awaited text,
    trace_id text,
    session_id text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    record bytea NOT NULL
);
CREATE VIEW public.open_runs AS
 SELECT tenants.name AS tenant,
    runs.session_id AS session,
    runs.run_id AS run,
    runs.awaited,
    runs.trace_id,
    to_timestamp((((runs.start_time_us)::numeric / '1000000'::numeric))::double precision) AS start_time,
    to_timestamp((((runs.awaited_since_us)::numeric / '1000000'::numeric))::double precision) AS awaited_since,
    to_timestamp((((runs.deadline_us)::numeric / '1000000'::numeric))::double precision) AS next_check_time
   FROM (public.runs
     JOIN public.tenants USING (tenant_id))
  WHERE (runs.deadline_us IS NOT NULL);
CREATE TABLE public.quotas (
    tenant_id uuid NOT NULL,
    events_per_second bigint,
    bytes_per_second bigint,
    stored_bytes bigint,
    open_streams bigint,
    concurrent_runs bigint
);
CREATE UNLOGGED TABLE public.rate_buckets (
    tenant_id uuid NOT NULL,
    full_time_us bigint NOT NULL,
    draw_time_us bigint NOT NULL,
    recent double precision NOT NULL,
    quota text NOT NULL
);
CREATE TABLE public.retentions (
    tenant_id uuid NOT NULL,
    idle_seconds bigint NOT NULL,
    due_time_us bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.rewinds (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    from_seq bigint NOT NULL
);
CREATE UNLOGGED TABLE public.run_reservations (
    tenant_id uuid NOT NULL,
    reservation_id uuid NOT NULL,
    expire_time_us bigint NOT NULL,
    session_id text NOT NULL COLLATE pg_catalog."C",
    run_ids text[] NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.run_summaries (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    first_seq bigint NOT NULL,
    start_us bigint NOT NULL,
    duration_us bigint,
    token_count bigint NOT NULL,
    cost_usd double precision,
    status integer NOT NULL,
    awaits_person boolean NOT NULL,
    run_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    error_code text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='90');
CREATE TABLE public.search_terms (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    role integer NOT NULL,
    terms integer[] NOT NULL
);
ALTER TABLE ONLY public.search_terms ALTER COLUMN terms SET STORAGE EXTERNAL;
CREATE TABLE public.secrets (
    tenant_id uuid NOT NULL,
    update_time_us bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    sealed bytea NOT NULL
);
CREATE TABLE public.session_events (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    event_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.session_facets (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    create_time_us bigint NOT NULL,
    facet bytea NOT NULL
);
CREATE TABLE public.session_summaries (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    cursor_seq bigint NOT NULL,
    create_time_us bigint NOT NULL,
    session_id text NOT NULL COLLATE pg_catalog."C",
    summary bytea NOT NULL,
    checkpoint bytea NOT NULL,
    update_time_us bigint DEFAULT 0 NOT NULL,
    end_user text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    labels bytea[] DEFAULT '{}'::bytea[] NOT NULL
)
WITH (fillfactor='70');
CREATE VIEW public.set_aside_sessions AS
 SELECT tenants.name AS tenant,
    sessions.session_id AS session,
    sessions.set_aside_cause AS cause,
    to_timestamp((((sessions.set_aside_time_us)::numeric / '1000000'::numeric))::double precision) AS set_aside_time
   FROM (public.sessions
     JOIN public.tenants USING (tenant_id))
  WHERE (sessions.set_aside_format IS NOT NULL);
CREATE TABLE public.steps (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    run_seq bigint NOT NULL,
    seq bigint NOT NULL,
    start_us bigint NOT NULL,
    duration_us bigint,
    first_token_us bigint,
    output_tokens bigint NOT NULL,
    count bigint NOT NULL,
    ordinal integer NOT NULL,
    is_tool boolean NOT NULL,
    failed boolean NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='90');
CREATE UNLOGGED TABLE public.stored_sizes (
    tenant_id uuid NOT NULL,
    measured_bytes bigint DEFAULT 0 NOT NULL,
    added_bytes bigint DEFAULT 0 NOT NULL,
    counted_bytes bigint DEFAULT 0 NOT NULL,
    measure_time_us bigint DEFAULT 0 NOT NULL,
    rest_until_us bigint DEFAULT 0 NOT NULL
);
CREATE UNLOGGED TABLE public.stream_counts (
    tenant_id uuid NOT NULL,
    replica_id uuid NOT NULL,
    stream_count bigint NOT NULL,
    expire_time_us bigint NOT NULL
);
CREATE UNLOGGED TABLE public.sweep_claims (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    expire_time_us bigint NOT NULL,
    run_id text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');
CREATE VIEW public.tenant_standings AS
 SELECT tenants.tenant_id,
    tenants.name,
    (tenants.suspend_time_us IS NOT NULL) AS is_suspended,
    COALESCE(erased.names, '{}'::bytea[]) AS erased_names,
    COALESCE(erased.times_us, '{}'::bigint[]) AS erase_times_us
   FROM public.tenants,
    LATERAL ( SELECT array_agg(erased_end_users.name_sha256 ORDER BY erased_end_users.name_sha256) AS names,
            array_agg(erased_end_users.time_us ORDER BY erased_end_users.name_sha256) AS times_us
           FROM public.erased_end_users
          WHERE (erased_end_users.tenant_id = tenants.tenant_id)) erased;
CREATE TABLE public.unindexed (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq bigint NOT NULL,
    cursor_seq bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');
CREATE TABLE public.unpublished_changes (
    tenant_id uuid NOT NULL,
    version bigint NOT NULL,
    ordinal bigint NOT NULL,
    seq bigint NOT NULL,
    time_us bigint DEFAULT public.now_us() NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    end_user text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');
CREATE TABLE public.unrebuilt (
    tenant_id uuid NOT NULL,
    session_id text NOT NULL COLLATE pg_catalog."C",
    failure text
);
CREATE TABLE public.webhooks (
    tenant_id uuid NOT NULL,
    create_time_us bigint DEFAULT public.now_us() NOT NULL,
    webhook_id text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    types text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    sealed bytea NOT NULL
);
CREATE TABLE public.workspace_erasures (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    turn_time_us bigint DEFAULT public.now_us() NOT NULL
);
CREATE TABLE public.workspace_sizes (
    tenant_id uuid NOT NULL,
    session_uuid uuid NOT NULL,
    size_bytes bigint NOT NULL
);
INSERT INTO public._sqlx_migrations VALUES (1, 'log', '2026-12-31 19:39:44.918647+00', true, '\x1538f1cafebd22719e5346f2f2388a151308abffe0c1848293e18d2f5896fee5074cf34c86df973fd38a4e55c3f38ae3', 42354997);
INSERT INTO public._sqlx_migrations VALUES (2, 'read models', '2026-12-31 19:39:44.962307+00', true, '\x40ae2ae7d8594bf64c0b71ad1fc512892195532c5ab10cd8ee6cba0603fd476b90e8214dff6f93972ca16bcde53acdf5', 31922331);
INSERT INTO public._sqlx_migrations VALUES (3, 'agents', '2026-12-31 19:39:44.9947+00', true, '\x8b966fc0e64d6988b7a3ee81b0cde04e1e211b7ddffcbf65fa8749cf8e5e35807c1ff9c1fe675a24bfe1a0e9a7e5dae4', 14743803);
INSERT INTO public._sqlx_migrations VALUES (4, 'audit', '2026-12-31 19:39:45.010019+00', true, '\xc31f85ceddc19ca6784deb0d40d467c336abe1368f3f94380ec7bc46093275ad92e33db0df6338eec1a983f5247e4189', 4251477);
INSERT INTO public._sqlx_migrations VALUES (5, 'quotas', '2026-12-31 19:39:45.014726+00', true, '\x34c32c507a25dc55ddcb93e5f672a8da32a31b198d231d6c14795010cc22f27a16a1d8a6bec07697fd132c0288ff4902', 10502641);
INSERT INTO public._sqlx_migrations VALUES (6, 'deletion', '2026-12-31 19:39:45.025686+00', true, '\xd27d61749ac501fdc062cadfe4281cd4379d36acd2082ea6c4872deafbeec4624b3d04c611b1b786a521299e36733f10', 4651415);
INSERT INTO public._sqlx_migrations VALUES (7, 'monitoring', '2026-12-31 19:39:45.030692+00', true, '\x325fcb4aa9731ee63ee8b722d559a109319fc12193a9cb4087f05de54014900396005177eadd79388559277a77e77957', 2519291);
INSERT INTO public._sqlx_migrations VALUES (8, 'notes', '2026-12-31 19:39:45.033541+00', true, '\xb57435696a8b57c8c47650dcf3cafdbf0f5666e1930b37021c6e4e72b22813de5c80ce5dc16763b49b11f88a4f67c41e', 13503992);
INSERT INTO public._sqlx_migrations VALUES (9, 'checkpoints', '2026-12-31 19:39:45.047573+00', true, '\xd797c12c8a2a25a056eb6171836a623f259c82c62285df62c670c565f01756b47e048c53b921e257e7c3221b85e5bf56', 8172712);
INSERT INTO public._sqlx_migrations VALUES (10, 'rewinds', '2026-12-31 19:39:45.056202+00', true, '\xf9515d3fb565e6b48c2484c4f033222e413d5ce6fdd6c0d31e07d56cea7861435fbb9e078a11b8292a9eaed49e2a8e12', 4131469);
INSERT INTO public._sqlx_migrations VALUES (11, 'end users', '2026-12-31 19:39:45.060945+00', true, '\x0829a550a4df6391f3f739fe451f7573f7c3db84b57f1fd817cfcce31a29a59a998009c4f9f19e59017b893068a6b847', 21545728);
INSERT INTO public._sqlx_migrations VALUES (12, 'end user secrets', '2026-12-31 19:39:45.082965+00', true, '\x01090b80c93c0c30d8cfcaa236aff45d6663a73c0a3b010c12fc19da8eaa0f89cea904d79d9ae59cb9a4d605ca7ee210', 2838768);
INSERT INTO public._sqlx_migrations VALUES (13, 'changes', '2026-12-31 19:39:45.086237+00', true, '\x34c90a8ae28009881dcff0a0297223a1c08a1907ed52a0b4e98452d680134d7e9c57420548e90d92452e637584cfa27b', 13181871);
INSERT INTO public._sqlx_migrations VALUES (14, 'activity', '2026-12-31 19:39:45.100613+00', true, '\x61b2a880d18af9ec15a03f596796929e10b677392744d9b9ff32795f09b827b0961b846f250fef2948bdf9d6c38b6b31', 16132686);
INSERT INTO public._sqlx_migrations VALUES (15, 'identity providers', '2026-12-31 19:39:45.116721+00', true, '\x1395eaeeea856cdfc2e8fa423ab5dd6d1c830963e213e37e2750ae9760168890088f8eb915f46685b0c17aef086d6b63', 3152927);
INSERT INTO public._sqlx_migrations VALUES (16, 'blob objects', '2026-12-31 19:39:45.12023+00', true, '\x464f66b4b5dae079f114656103319889dfb82ddde4fd6a195120c9b477473a982e3aea0c7a399f057c951e32fa7b4d24', 4241012);
INSERT INTO public._sqlx_migrations VALUES (17, 'log vacuum', '2026-12-31 19:39:45.124839+00', true, '\x054fdf58c08fc549055c84b6636df0d7bebe75edccb237fd8e0fc3ca93c3ec6f3dec973315339c2e3fc538f117b30f99', 602670);
INSERT INTO public.agents VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986110160, 1, 'outside', '\x0a044f757273');
INSERT INTO public.agents VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 1798745986163122, 1, 'outside', '\x0a044f757273');
INSERT INTO public.agents VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986192274, 1, 'gardener', '\x120b6f70656e61692d636861741a19687474703a2f2f3132372e302e302e313a30303030302f763122016d2a056d6f64656c320b596f752067617264656e2e3a0872656d656d626572520c0a0872656d656d6265721002');
INSERT INTO public.agents VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986217107, 2, 'gardener', '\x120b6f70656e61692d636861741a19687474703a2f2f3132372e302e302e313a30303030302f763122016d2a056d6f64656c321b596f752067617264656e2c20616e64206b656570206e6f7465732e3a0872656d656d626572520c0a0872656d656d6265721002');
INSERT INTO public.api_keys VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745985536458, NULL, NULL, 3, '6f1ec9546a2e5788', 'first', '\x6f1ec9546a2e57883560acc5c0057fb3305ec39017d0ae700d8c6fda7d2b572b', '\x42a1549d5621f3556d480be600b7997847a1a3dab9d91bbabe0c7d620233082d');
INSERT INTO public.api_keys VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 1798745985583962, NULL, NULL, 3, 'e295e4def0cd38ef', 'first', '\xe295e4def0cd38ef4ae082537f1c4e2c76d02f5a26e39e0c4fb277f02b9bb7cb', '\x45b944d1b12f2aba02cbeee21fb541625134134c2838ae7581f74127a53bbef6');
INSERT INTO public.api_keys VALUES ('b44f8f6f-99df-421a-8335-3566985400e8', 1798745985629841, NULL, NULL, 3, '5ecb63dd535ceb1c', 'first', '\x5ecb63dd535ceb1cb751593fc2fd5cba5834c133196c5bda90e70a3bff551156', '\x0bdbe70170beb9a35f2d8eedc6fa269df4645e263285c9b9bd9beb22dab669da');
INSERT INTO public.api_keys VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745985733541, 7258118400000000, NULL, 1, 'dfc1941e8dff02b2', 'reader', '\xdfc1941e8dff02b23e43e6d444bdd66266c4e82144c327fd4300f1e6a694e7a8', '\x0c6d6578f735b735a369436e93e499437373512d7b9ba275080af40729da272a');
INSERT INTO public.api_keys VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745985819089, NULL, 1798745985880435, 2, '1938d9a3fbc4f33d', 'old', '\x1938d9a3fbc4f33d10c5f6be179be259b05969db5b66c59015691805741e9e55', '\x93ade95404a0f0120208658fc7ef363ffe83728ac3ffb54b1e4e3db8fcef8d7a');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745985524684, '2cbad46a-6651-4e05-8737-fe7c0b637a54', 'operator', 'AdminService/CreateTenant', 'acme', 'ok');
INSERT INTO public.audit_entries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 1798745985578118, '755c716c-fd85-4345-8f75-608ec60dbd3f', 'operator', 'AdminService/CreateTenant', 'globex', 'ok');
INSERT INTO public.audit_entries VALUES ('b44f8f6f-99df-421a-8335-3566985400e8', 1798745985625445, '7d0888fc-7c26-4403-980f-e21a65e2001f', 'operator', 'AdminService/CreateTenant', 'initech', 'ok');
INSERT INTO public.audit_entries VALUES ('b44f8f6f-99df-421a-8335-3566985400e8', 1798745985667915, '85fd59ed-07ed-47d4-9e36-73b5efc95406', 'operator', 'AdminService/SuspendTenant', 'initech', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745985730608, '5f42c0d7-5c3b-4c3f-957a-0acd4af459a4', 'key 6f1ec9546a2e5788', 'AdminService/CreateKey', 'dfc1941e8dff02b2', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745985815095, '1a20506a-8e54-468b-a071-3f46fb9acf2d', 'key 6f1ec9546a2e5788', 'AdminService/CreateKey', '1938d9a3fbc4f33d', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745985877942, '03c268ef-35f6-453d-9fe2-75a3accc8964', 'key 6f1ec9546a2e5788', 'AdminService/RevokeKey', '1938d9a3fbc4f33d', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745985946402, 'd899f2d4-4ec4-4104-a0d9-00cf923f7c1f', 'operator', 'AdminService/SetQuotas', 'acme', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745985985542, '7fda8242-8e90-418e-8e75-ad0096927f35', 'key 6f1ec9546a2e5788', 'AdminService/SetBudget', 'end_user', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986019788, '47c24eaa-63d5-4840-94fe-daf0f6622fcc', 'key 6f1ec9546a2e5788', 'AdminService/SetRetention', 'idle_seconds=7776000', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986045788, '77a63f92-72cb-415f-89fc-646d16ad153b', 'key 6f1ec9546a2e5788', 'AdminService/PutSecret', 'model', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986105158, '90765449-a063-4e33-b2f8-bd54fede5226', 'key 6f1ec9546a2e5788', 'AdminService/ApplyAgent', 'outside', 'ok');
INSERT INTO public.audit_entries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 1798745986136254, '1ac5bc93-cac4-428c-8307-db992b859c60', 'key e295e4def0cd38ef', 'AdminService/PutSecret', 'model', 'ok');
INSERT INTO public.audit_entries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 1798745986160393, '474b08b8-e741-4e1b-bb28-3b3238736cdd', 'key e295e4def0cd38ef', 'AdminService/ApplyAgent', 'outside', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986185965, '59e467bf-ba69-4d7f-a288-f2005b4dda71', 'key 6f1ec9546a2e5788', 'AdminService/ApplyAgent', 'gardener', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986212070, '93bc2bc5-adbd-4256-a10b-beac8fbbe28b', 'key 6f1ec9546a2e5788', 'AdminService/ApplyAgent', 'gardener', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986558680, 'b59f21ec-06fd-4849-9449-92b9dec119d5', 'key 6f1ec9546a2e5788', 'ControlService/DeleteSession', 'deleted', 'ok');
INSERT INTO public.audit_entries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745989930231, 'e15a6a88-c8c8-4954-8929-bfb344207edd', 'key 6f1ec9546a2e5788', 'AdminService/CreateWebhook', 'wh_934089d8ae66461185f1148c26951a3d', 'ok');
INSERT INTO public.audit_entries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 1798745990042939, '207dfb87-4079-4e71-9f89-20787d72a391', 'operator', 'AdminService/ExportTenant', 'globex', 'ok');
INSERT INTO public.blob_references VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 1798745986284904, 'beb604274da1f5a20eaf4f059a61fa48700a9313ec1b1de22715d76bab3f0926');
INSERT INTO public.blob_references VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 1798745986384173, 'beb604274da1f5a20eaf4f059a61fa48700a9313ec1b1de22715d76bab3f0926');
INSERT INTO public.blob_references VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95a6-7363-8bb9-df8c637a6d54', 1798745986472423, 'd5b59b7494f011bca45790303a25ec55a8fcc79c8e9b5577af49cc557af2fed5');
INSERT INTO public.blob_references VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 1798745986619058, 'beb604274da1f5a20eaf4f059a61fa48700a9313ec1b1de22715d76bab3f0926');
INSERT INTO public.blobs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986456706, 1798745986456712, 1798746586456712, 'd5b59b7494f011bca45790303a25ec55a8fcc79c8e9b5577af49cc557af2fed5', ('\x' || repeat('3031323334353637383961626364650a', 70000) || '')::bytea, NULL, NULL, NULL, true);
INSERT INTO public.blobs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986267325, 1798745994652202, 1798746594652205, 'beb604274da1f5a20eaf4f059a61fa48700a9313ec1b1de22715d76bab3f0926', '\x536f7720696e204d61792e', NULL, NULL, NULL, false);
INSERT INTO public.blobs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986592444, 1798745994784732, 1798832394784740, '4e90d58eab8b9888f4fccaa2299ba9ac47720119f19dbf2bab4860f9b6d5ea12', '\x55706c6f616465642e', NULL, NULL, NULL, false);
INSERT INTO public.blobs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 1798745986613302, 1798745994875582, 1798746594875585, 'beb604274da1f5a20eaf4f059a61fa48700a9313ec1b1de22715d76bab3f0926', '\x536f7720696e204d61792e', NULL, NULL, NULL, false);
INSERT INTO public.budgets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 2, '=ada', '\x0a036164611802210000000000001440');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1, 1, 1798745986284412, 'session.created', 'every-body', '', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 2, 1, 1798745986284505, 'session.updated', 'every-body', '', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 3, 2, 1798745986284509, 'run.started', 'every-body', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 4, 10, 1798745986284511, 'interaction.requested', 'every-body', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 5, 11, 1798745986284513, 'interaction.resolved', 'every-body', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 6, 27, 1798745986284514, 'run.interrupted', 'every-body', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 7, 36, 1798745986284516, 'run.completed', 'every-body', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 8, 38, 1798745986284517, 'run.started', 'every-body', 'r2', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 9, 45, 1798745986284519, 'run.failed', 'every-body', 'r2', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 10, 48, 1798745986284521, 'run.started', 'every-body', 'r3', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 11, 52, 1798745986284524, 'run.canceled', 'every-body', 'r3', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 12, 53, 1798745986284526, 'run.rewound', 'every-body', '', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 13, 55, 1798745986284528, 'session.updated', 'every-body', '', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 1, 1, 1798745986618753, 'session.created', 'turnlog', '', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 2, 1, 1798745986618763, 'session.updated', 'turnlog', '', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 3, 2, 1798745986618766, 'run.started', 'turnlog', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 4, 10, 1798745986618768, 'interaction.requested', 'turnlog', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 5, 11, 1798745986618770, 'interaction.resolved', 'turnlog', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 6, 27, 1798745986618772, 'run.interrupted', 'turnlog', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 7, 36, 1798745986618774, 'run.completed', 'turnlog', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 8, 38, 1798745986618776, 'run.started', 'turnlog', 'r2', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 9, 45, 1798745986618778, 'run.failed', 'turnlog', 'r2', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 10, 48, 1798745986618780, 'run.started', 'turnlog', 'r3', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 11, 52, 1798745986618782, 'run.canceled', 'turnlog', 'r3', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 12, 53, 1798745986618784, 'run.rewound', 'turnlog', '', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 13, 55, 1798745986618785, 'session.updated', 'turnlog', '', 'ada', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 14, 1, 1798745986646130, 'session.created', 'ksadk', '', '', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 15, 1, 1798745986646139, 'run.started', 'ksadk', 'run-1', '', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 16, 8, 1798745986646142, 'run.completed', 'ksadk', 'run-1', '', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 17, 1, 1798745986675931, 'session.created', 'opencode', '', '', 'opencode');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 18, 1, 1798745986675941, 'run.started', 'opencode', 'msg_2acfd69e6001KhgzrV1GwtIBiN', '', 'opencode');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 19, 4, 1798745986675944, 'session.updated', 'opencode', '', '', 'opencode');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 20, 6, 1798745986675946, 'interaction.requested', 'opencode', 'msg_2acfd69e6001KhgzrV1GwtIBiN', '', 'opencode');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 21, 9, 1798745986675948, 'interaction.resolved', 'opencode', 'msg_2acfd69e6001KhgzrV1GwtIBiN', '', 'opencode');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 22, 18, 1798745986683295, 'run.completed', 'opencode', 'msg_2acfd69e6001KhgzrV1GwtIBiN', '', 'opencode');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 23, 1, 1798745986712565, 'session.created', 'claude-code', '', '', 'claude-code');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 24, 1, 1798745986712575, 'run.started', 'claude-code', '3285b174-4235-4db1-a6f4-44f8471d12bd', '', 'claude-code');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 25, 24, 1798745986724729, 'run.completed', 'claude-code', '3285b174-4235-4db1-a6f4-44f8471d12bd', '', 'claude-code');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 26, 1, 1798745986757372, 'session.created', 'codex', '', '', 'codex');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 27, 1, 1798745986757382, 'session.updated', 'codex', '', '', 'codex');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 28, 2, 1798745986757385, 'run.started', 'codex', 'turn-1', '', 'codex');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 29, 12, 1798745986757387, 'run.completed', 'codex', 'turn-1', '', 'codex');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 30, 1, 1798745986983513, 'session.created', 'ag-ui', '', '', 'ag-ui');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 31, 1, 1798745986983523, 'run.started', 'ag-ui', 'run-1', '', 'ag-ui');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 32, 28, 1798745986983526, 'run.completed', 'ag-ui', 'run-1', '', 'ag-ui');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 33, 29, 1798745986983528, 'run.started', 'ag-ui', 'run-2', '', 'ag-ui');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 34, 35, 1798745986983530, 'run.completed', 'ag-ui', 'run-2', '', 'ag-ui');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 14, 56, 1798745986340331, 'feedback.given', 'every-body', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 15, 21, 1798745986384034, 'session.created', 'fork', '', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 16, 21, 1798745986384122, 'session.updated', 'fork', '', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 17, 22, 1798745986384125, 'run.canceled', 'fork', 'r1', 'ada', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 18, 1, 1798745986472365, 'session.created', 'large', '', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 19, 1, 1798745986472375, 'run.started', 'large', 'r', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 20, 4, 1798745986472378, 'run.completed', 'large', 'r', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 21, 1, 1798745986505569, 'session.created', 'violated', '', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 22, 1, 1798745986505577, 'run.started', 'violated', 'r', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 23, 4, 1798745986505580, 'run.failed', 'violated', 'r', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 24, 1, 1798745986534673, 'session.created', 'deleted', '', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 25, 1, 1798745986534682, 'run.started', 'deleted', 'r', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 26, 7, 1798745986534685, 'run.completed', 'deleted', 'r', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 27, 0, 1798745986563743, 'session.deleted', 'deleted', '', '', '');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 35, 1, 1798745987045674, 'session.created', 'recording', '', '', 'recording');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 36, 1, 1798745987045684, 'run.started', 'recording', 'recording-b33072de34ed7185', '', 'recording');
INSERT INTO public.changes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 37, 4, 1798745987045687, 'run.completed', 'recording', 'recording-b33072de34ed7185', '', 'recording');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 28, 1, 1798745987081513, 'session.created', 'noted', '', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 29, 1, 1798745987081523, 'session.updated', 'noted', '', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 30, 3, 1798745987081526, 'run.started', 'noted', 'run-d93de09ca93f65e8', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 31, 12, 1798745987379365, 'interaction.requested', 'noted', 'run-d93de09ca93f65e8', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 32, 13, 1798745987475225, 'interaction.resolved', 'noted', 'run-d93de09ca93f65e8', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 33, 22, 1798745987578520, 'run.completed', 'noted', 'run-d93de09ca93f65e8', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 34, 1, 1798745988751859, 'session.created', 'fresh', '', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 35, 1, 1798745988751905, 'run.started', 'fresh', 'r', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 36, 7, 1798745988751908, 'run.completed', 'fresh', 'r', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 37, 1, 1798745988794786, 'session.created', 'open', '', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 38, 1, 1798745988794797, 'run.started', 'open', 'r', '', '');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 39, 1, 1798745988863703, 'session.created', 'waiting', '', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 40, 1, 1798745988863711, 'session.updated', 'waiting', '', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 41, 3, 1798745988863714, 'run.started', 'waiting', 'run-0b68ead40c6301c6', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 42, 11, 1798745989689981, 'interaction.requested', 'waiting', 'run-0b68ead40c6301c6', '', 'gardener');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 43, 1, 1798745989891089, 'session.created', 'unclaimed', '', '', 'outside');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 44, 1, 1798745989891100, 'session.updated', 'unclaimed', '', '', 'outside');
INSERT INTO public.changes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 45, 3, 1798745989891102, 'run.started', 'unclaimed', 'run-1195ad10daf8646e', '', 'outside');
INSERT INTO public.feedback VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 56, 'r1', 'thumbs', '\x0802121036663165633935343661326535373838', '\x0a02723112067468756d627319000000000000f03f2a140802121036663165633935343661326535373838', 1);
INSERT INTO public.feeds VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 37, 0, 1798746587516532);
INSERT INTO public.feeds VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 45, 0, 1798746586989876);
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 1, 55, 1798745986276029, 2, '\x28b52ffd64e705e52600ba5090104ad014713a104f234001c102255406b56881ba6809030f465a60b00740853bc0bfb58ba4d9668670897c41445f08dca423aabf0ef1d8b801a75c498f06431c28da46a7319678f43f923d02fe00ec00f7002753b8022ff82db02b5084083067c50b55ebea83208292a79bcdaeeb73930cbdea2536367755d1d7eb80e42c74812b1067db794998cc047346f5064293eb929736bb1f8e9ddf8df9a0abb5d4dd1983d9cad8193a8418fa09ff7c34eab964b532c74ef29654fba13ffaccb0b96b8adee5b7b1b92b8a9ee52d92fb8d58e162c81783460f192d7e7c34b7d2fc6abe72fc481ccbe052bf1225d18e2c65a7896d1f443fb16cee2ad2cf9c84bed03999ec0a1401e694ac2cd91e792b3d1f955642548ce8b81b284eac10998036770de9199cc463be30aed22e3e3f4f7907def17a2a8c94ddca0bdc5f40242c3dcc5172802839dae3641cf15124081023a2aaa20ff834c11c130fa5c475f8bca7093a8915f6c1733661bf7b4c38737a89addb8a518d29ab0a433cda967561d18a33f77452c9a0eecbc6dc99d4e9857a5d7c0a6fea65ef885285a8534c0bb71c80a4ecce6a0dce10f8bc7786384de49dd544d5de3e87d04309d4e199ecf5798c65fbf9221bdbaf9fcd6ce4c7b3aefe4b27a54f77ce6c26cedc492adb074f428dd83ecb4336b62fe0a6d07e18762d88ea4bb4c3a3ccbca0b7b06c3fc1adabbd8cc78b33574f28918c6b331ce33cdb7fb975f53f1f1ab6af724ab2b23ed7366cee6a6d7fe534351fcea5c095acab3dda5959bf760d9bbb9e6cbfc0b9197a95d34f27fd0627a12fc2dc5546ec9b9c04644225f643a75d15fd84d610fb016e3fb44753626767676787850d7d16ba9148a5d2e8499f1a2931544b6ed222f65f8e73297c640d57455e6d897d029fc972edc147d688eac19106b1eff28facf15490a7a2c1e6ae56ec0b787fb4cbf8669297fb094bec03f848962e6c729ebde99f785898c8f28391b2324249a5d9415232a23064c29bf6466cda6e8dfb09a511f6035c073cc115385e9c63279893025212edec4d9fe44911f60fdc44ca2eec7e3052869331a0d4118fb79c650ca2fc07bc009d910afb0a6edecadce1943285df02bba16465520a75e6adcc9fb7b0c2fecb433661d85fb94ef8adc05a982cc7cf39508a54aa8ff2eb8038f9d2683613fc5620aee19c60cea802a824100c54aaff72f1f3c4dc4fa91d888598ea07780c662b49cc5d447188b96b98eab37c8625782aa844bb159698ea0f1073d753ea34cbfc7a95df7963196a1d216089b9eb0caa6f3a097d21e6ae32a8bec943201d2a543fe5a69194d1be8c41e00a2615a5667cde19e80040386250fd02f7a88d30774d99f04d995b1fede27c9a1f8e6158a9a7cde53909cc21aabfe0357ca144bb9188eabb1c8624fb6ea5f9e10c29d5f3000973d710d587f9ecdac84be32ef2f00873578beab3fc3661ee7a42f547a7a95d9c6fdf483e60a92d30ac30779d110348a8811084083402649060446444a4c8a403600209e6d4b003117078a654b50cfb19c666d2f67117e7db18bf4a1e702264c0c045c7a976c35fe045a11ba8dd9766f057ac37843e4a713224728a8c483d0304192e40831863c6806028a187f39501fde7a111d7a6102adf81fe22831745830ff48a552310e7ab822d2b77913313f697f8778a97ad5240734abee82c74cdc795122e2c0797cfc400d2476cc403b43eb71192433f715293408aef5f767e5198a76815beb5a844');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 56, 56, 1798745986330254, 1, '\x0a510a217475726e6c6f673a666565646261636b3a39363964663764363666376365356436a2052b0a02723112067468756d627319000000000000f03f2a140802121036663165633935343661326535373838');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 1, 20, 1798745986276029, 2, '\x28b52ffd640002f5120036678746008f381dfe48c25854aaaa9a7a597f6b711ae085802655002a2d74c08911ac22486423ec2fda0916e65175c5f76b32ec0df849dc2f242b0b9d5eb30b6da3ee80eca341b4ec117e0074006b00db0718122f1c4c6c23282ad646b2a94a9b68511340e6c6c90f99892a7064d9d689e65d495f9e1d79d12fa407968ed323aa425734462db226a2a830bee1462836b464d8080d195c3400685f9e9ebc828bb674eb099b26d58ed7033ca3b55431e64904515412b0876430b4fc81676268268635eca545891531275868e6463e3da22a2a74a543cb98fdf12935c061646158bfeb1c11f9d035527d7986e4e759a8187a1f1d517b5b63154f208bae6ce60b789caf8ad524ac9b458d9b0556836c4e8eb311756aa95063c61d80e41ffcda4ca4f6812bd5458d62d5987dc2df5c20faf2fcc883fca9be3c3df21e275dd4adc5a5438aa1e6d35f4816cdf77846aaf903cef17ab3a71a4133cfc9cc964056cd5c4049f311bc3fd6ae2d557bb1b921555cbb0a2d0ad39a1ff2fef8d705d37c8ecb8f06f9188be8cbb39bdff11192ed42858071fdb126b306f99343f4e5d9359fc031913cc7e5c6d271bc11ad744b1036044dd7b1cee3670779a2ced42155122854fa74c8f36ca949fdd94e7744b5eb42229e6a6a50157d3a93c7546de7d58fa96bc913f23c1d8864490ca808d670b5604cb1e3b53165e488355c6966573e05af0297c96c089aaea34a9a7faf49357f3e0c5be2a5f5c73fb7c15dd918b658f662ff081600f0c2242aacab8f12f665cf2dac763e0f5c51a14146a614e05ad789120069cf896d4b07b804701d261417ff222d19ed050a9aeceb92cea1119887151af52f8ce1');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95a6-7363-8bb9-df8c637a6d54', 1, 4, 1798745986470821, 2, '\x28b52ffd249bd904000a01041208cace84f9e5fcb1061a0287012287010a090a0131120172a201000a600a013212017252580a036c6f6710042a4f2a050a016312004a460a40643562353962373439346630313162636134353739303330336132356563353561386663633739633865396235353737616634396363353537616632666564351080ae440a0d0a01331201726a050a036c6f670a090a0134120172c20100d4f54b3c');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 1, 4, 1798745986504151, 2, '\x28b52ffd24f6e5040044080a01041208aed788f9e5fcb1061a02e20122e2010a0a0a026531120172a201000a140a026532120172520b0a057477696365100118020a560a097475726e6c6f673a3312017272461a3d0a146974656d5f616c72656164795f7374617274656412256974656d2022222068617320206265656e200a6634120172ca01550a12140a02653307004343caaa907c0b1b2b954b515980547b04b8ca0c29462107');
INSERT INTO public.log VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 1, 55, 1798745986616630, 2, '\x28b52ffd64e705ed2600ba5094104ad014713a648d92e44818e5760e6d56a33787f6e108082105f82dd03888265c596b1749b3cd0ce112f98288be10b84947547f1de2b171034eb9921e0d863850b48d4e632cf1e87f247b04fe00ec00f800a853c8022ff82db02c5084087087c51355fbea832002d3a7a3d1ee0bf4d30cfdea263736775dd1d7f380242d7c812c10e7db79c9d8cc047748f506c2d3eb92b746bb1f969d1f8ef9a0abd5d4dd298bdd4ad9293a0419fa09077d35eabd66b632cb4ef29a54fba14f02d1b0b9ab8afee5bfb1b96b8abee5ae92fb8d60f1a2c827c3c68f192e827c3539a5f9d97ce5f8915896e1a57e265aa21d59ce4e13df3e8c8e6ad9dc55a4a7790985c1833a59162802dc316159b23d32a7fc9c6462115131a2e372a038c1627402dadc35a46770128ff9c6b85abbf8045de51d78c7fba9317296535ee00e132261e9639eb2034cd9d11e37230990232b6a0c19d5157df834c19d132fc5c475f8bca7197aa915f6c1733761bfbb4c48838289aeeb92598d2abb0a433c5a977d61d18a3417855acda42eccca5c1a150a96825d8c0aaf0a66ef985a8529948c0bbb1c80e4ecd26c0dce10f8bc7786384fe4a5d946d5de3e87d08329d461da0c06baac65fbf9a31bdbafa7d16e24c8b3affe4d28265077d26e26cedc4b2bdb075f4291d87ecb4537b62fe0a7d07e38762d8cea4db4c3e3ccbca1bbb46c3fc1edabbd8cc78b335751a8918c6d342ce33cdb87b97df541201bb6bf725ab2b33ed7386cee6a6d9fe535369fcea5c099ecab3ddad959bff60d9bbba26cbfc0391afa95d38f27fd062fa130c2dc7546ec9fbc24646225f645a75d1d1d85de10fb016e3fb45753a2a7a7a7a7a785157d163ad268a5d6e84ba01b2a51544d7ee222f661ae73297ca40d57475e75897d02a7cdb2edc147da8cea419206b1fff28fb4f9d490b7a2c1e6ae56ec0b787fb4cb38c7242f779496d807f0912c5fd8e43c8bd347f9b43891e51723676504935ad3a3c4844463cc8438ed8dd8bc5d1b77146a23ec07380f78822c70bc38cb4e704705a425da599c7ee99322ec1ff8899cddd8fd62e44c276348a9231e6f49cb1844f90f78014a4315f615dccc29730794ea147e0bec0613d68949d499396506dda515f6612eba09c33ecb79c28f05da02982c47d0b9500a95aa9ff2f3803af9d66a3713fc5820b6e99ce00ea902a8a5508c94aa0f73f1f3c4dc57a95da885a8ea07b82c762b49cc7d447588b96ba8eab79c86257c6ac8443b9696a8ea0f10735794ea34cb0c8395df7965196a25216889b92b4daa7f7a098521e6ae33a9fec945211eab545fe5a7919cd5be8c41e00a2735a5667c5e5ae800423a6452fd02f7288e3077559d304e995d5fede27c9a1f966160a9e7edf57909cc61aabfe0367cc1443b9298eabf3ca634fb724af3c31954aaf71112e6ae61aa1f73dabd91b7c67df4f111e6ae36d56ff96fc2dc1595ea935e63bb38e77c23f9a0a5bac4b4c2dc95460c48a8811084083402649060446444a4c8a403600209e6d4b003117078a654b50cfb19c666d2f67117e7db18bf4a1e702264c0c045c7a976c35fe045a11ba8dd9766f057ac37843e4a713224728a8c483d0304192e40831863c6806028a187f39501fde7a111d7a6102adf81fe22831745830ff48a552310e7ab822d2b77913313f697f8778a97ad5240734abee82c74cdc795122e2c0797cfc400d2476cc403b43eb71192433f715293408aef5f767e5198a76815d73da28e');
INSERT INTO public.log VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 1, 8, 1798745986644514, 2, '\x28b52ffd647602f50e0056dc633e404f9b03082bc0c1e5eb28c982e89fa9410820c15752d1119b7611d1e27f44654a92f059a6f5f1ebb71b5b64afec2dabd171d4c6aaa0f6acc4aced4f7bff580053004e0090624c0e6488557af7297925fd1befa556ca6adf7b52b88b670488530d48868b542212283a18241137826b93c9985caf3dfb2b95957249a534639d1ef517ed7a0a5fc029705187a30e44894ab450c142c48a139289e47101ac85bcc61c8b351996c9d8c25ac83f608b3fb3a0b185350ccb300782c51aedfa0bcb309865cbd6165fccb178c23b86b9508d3a5b2eeb6590d32a118dde40eec2c6c69ea1962d768fcb5b7a331b0d7306581e9b8f46632027d98870681bad64ed6d5a518f5ed1eaadec96183848b13e36505fe57c0f7f4a13d5d66594e09c7e43b86d8395c7b24343ed5b6dc789f249dee9dbe9cb6b1b82705b846d638dff73b0158d8126182e7a4c7c98b4c2d97156dd0f299454bf78ab3817b800043e3c5cead1b77ddd7aa43e3f3ead95aa2a072ec1550193c0114d5e06390014011d1d2adb3e2115dd5653052587d09fad726ae02003012100e008c01e40882a480c5c0487011b9b02016068e008608f23100a5240bb001c167bc51713071830800cd8b8628a0714010406030690011b47d66a1b0b172952540327405c600f2a20421451053c0e');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 21, 22, 1798745986374590, 2, '\x28b52ffd24600103000a01021208fceef8f8e5fcb1061a014e224e0a1f0a0a7475726e6c6f673a32318205102a0e0a0a65766572792d626f647910140a2b0a0a7475726e6c6f673a323212027231d201180a167468652073657373696f6e2077617320666f726b6564aad647fe');
INSERT INTO public.log VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-97e4-718c-90d7-3958dc04e71b', 1, 4, 1798745987044196, 2, '\x28b52ffd646d00250600440a0a01041208c8cdcaf9e5fcb1061a02d90222d9020a4a0a0972756e3a7374617274121a7265636f7264696e672d62333330373264653334656437313835220608988e90cd062a0b0a09a2010a7f0a0e616374696f6e2d319a523c0a0810082a2e3a2c7b22636d64223a22746170222c2261726773223a7b2278223a2034307d2c22726573756c74223a226f6b227d0a4b0a0c3a656e649a6a0a0a3d0a0772756ed4c201000b00300b4b10233030c2cca6d6b20541a0110882f9a2c29362724c52a1ce5034633f');
INSERT INTO public.log VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 1, 12, 1798745986755707, 2, '\x28b52ffd647f01cd0b0076d44c3c5067ac0340286744543568673611393a33d300d710d7679e9bc284d0d25da29b63418c408ddbabaad027db1fbd1dc67fcf039f67129ad074cbaf2e5f3e003d003b00d4d232a3ff9d1802b351f698a20bb40969767eaa1ae50843a886028f83e5d7600a7bd3fed981d6cdf01decc052e892421164fa44700081c1e741551d9403564321af867275d78540024296f73b9f7b3c0392761ccb8fa15eae0c2cc1da08602a9445ae381ce5084f9cfe25d91e7e83d6cdf6b1df0134d407163d0296acc3cd0d597492748c7eb314d06659a05dd4d86f07ef80ac76988749d68b9dd3cd4e8103602c949d2b0e05e50827b824eff9b79fa43f71d2e1195c66f4bf53ad9829488bf8e2035e4758b44145d52a81322d628cb98bb77dde76f07e879b7be12c287bbcc0a9a0fcc09c55ba4d6b03a5c89bd6051b002884d758884fd46cc01e88400ea30291be5500a5660d1d3e354c08abf70146869a1a5e1cc7f417c6b1385d8bf90c70f15053c38b1b84b98099812386d23f3a142825440b6d');
INSERT INTO public.log VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 1, 18, 1798745986681681, 2, '\x28b52ffd6495097d1e0046b0b54cc056710ea47f0bc8666812c1922c664344a09ccb1a5c007b09d2dfdd06aa05790c878834bbb2ea6fdbcbeee3f56f04418e5690a5c105c9b5f6bf6d7d4a7a79b12d6c1526191a0d3184c6a50a9e009f00a000317474c5c4d3359a9ae43a3775653ee7c31cda39991ff7fe41cbddb5f7346c794f7521c7b9a1dbdfd5c20c78808565f0b77a1b9e5a5b3379fa46e8969bf5d0d4adb5cce6b23b048f931ebfe0e87a76be5b51ff2c53120a274a5f802439662841a5f286b4420697e86603b11e6eb89cad358c8f30d4769662875babae40972ddd96ec2fdbf23c1f53253f944f7152b947016a5479420529078a075b5a4c1f3993b9afa9bb4bd9b3e5686e30aa6899e77d5443390149258e3c889cc98cf65255d7337f9811dd2257e7203c8960585985bfd5df4c3d5e6858e92da15c5afef2384bda6aed6823c670c4974ecd859aadb56b3459bea3794ce4716d699ec0f2b5b5d0b9aa1d74baf27cf90199008be58bc06244868e5eac16e3750e7a96ba4c5ea4b7d62e9889f4615fd3b6e56db8aabc06fc1800229a4411d1dbe41e753906ae92666ead61324ee2c56d9a236a8ee8c9b7e6e8ebcb1a64359f1b2020d6472d92fdd86cadb758aa2660002204c6cc858fbd0a633e140503ea38baaa0e84ce55fdd739f5c045aeac58e2b7b27dc91da00d14de57aba4f17a78fbda5acb44d4c62bc8a5163c3efa6fa5c019d601d6e94bf03858450b134a4baeee6d3983c7371ecb64d390104f70f435755fddda72965cf0d8c4c39c74dc7adafbcb9234df3e8860f8199f88c1a2b784443b27fbcbd23c2ef19c8b2d532cb9d62e8ec26ce7974d93ef18d5f0602d9d114bb44d54028f1f4a4b502e66cfcb34e2d1517f8260373bb7adf5e6b61a04c0026f40252187e488490ae91fb4423ee402be40086219716488928517e7d6f38a444642ae1ded676bfd0af1252ef4498102543a8865c48a20b09cbd6718f4d08ec77b05e9947c88af1ef7de2483bfd523304d91b2a3878a1cc78aaf3adb015fa8e198938c29926892046d61d218a042112bf31280b0280c832088662a8c8008211156049440226494aa03f0eb6ede6cc5c2b1b513101580919b4992f2ff29570c0cbad148196247e6fe449b5037c45c58282b1fc21eac1408b6143c17642deafbfcce8409479aae9205f287067c64020e879a15f9eb006aa1331201d3881b919594095a502fc272ff0df0ac3c6842f38a0aea026543f8fbfbbc15ba89e68af376ada890ddbd945c14a4b4e27ef1ccc96e534a36257ae7015e102261203e1f4e786ca8c43941120545fe8f28e93afc5f0292df1480d81719c791b885b91057fdc537a060116e84879706c0ce697d43f72ec2ec5501d7bbb730');
INSERT INTO public.log VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 1, 35, 1798745986784634, 2, '\x28b52ffd64e006551c00c62da445d09c3607c47ad145d107515aa1390c21d93897a5fcc12b74cce97e0bf4ca5bd696b9597fc86ddf633d1fb628ca1e93492422d65e238549f5452f6c59fbbfddd9d4d4a4252095008e009200a4dd2c0e5fbbef4098e32305cd5778ea75ef6dd00145876c913053dca5c6bdbe8527c5574cab5bd6b3400617ac3bb947ecd0a75e75d2d75c2b726bd5b97d839fb057ad6e593a2d96355b96dcac0eb5924c5929f354277d0438aa937b0c9fdd689d281d11f421930016414e781b15223d4cb8d1c528f22c41b5976237357996a2cf5fe3e4d638a1dff6c38c16323d61c0705541f6010342fa63c6910cbebeac2ec6ee0ef7fded3e3cd2af21ad01e3c5a87dea57e22eb58a47fa7f3bd3c7c3237d12758162cac8bd84d75c62cae4e830dffef436fd6b57c32ccb972f39f57625eed26e6efbded0559a0f73faa4308bb2a54887b9f6f86929f330a7cfe118b1b2a2c39cfbfc34ae4c05122f9df714dec68468dad7ab4542544706c272c8907cf3d6dc1d16f9c1db0c5fbb2f7f703c1993b9f6a9fc89b14449fec083f5dde74b1c714fa97bba7b145fb15d5e7d63b0bbe3e1a459631763a07f2021a4678ac4c8209e47a5afb91277797746bac358664c244dee097c3644e8357cc803bda80b902abb8bdd1c3d841fb900bcfe8c3504d57ba66ad23cd12790c263477f9de62e351e6b1ee7f14895d800336e7f7a9edb4b749bdb7d34d70b20a755fb2dcbf19102cc0f72906fdfe06d540e74c6b6df88eae80339fd0061041a3440ae3d0a0439f7f83126017bd9157903a0d6e0937e011c7c725f617473e6b46abf6549b85e915b9367f98ffa904bf4a77f06240b2a91bc1ceeeb6baf601c256284f1ff929664a342a4a709b76d1dd13cb54ae3ecfd85cf9f2658aee4162f6c7cb15db466cbabb5147e844ce9116ca8a128e5188346464414b4c88531b02211abe2061260c0390a074194c49c31506052b232ed06da1d9414993773bd8287c63224988770c76991c439a6e0d2fd0a0a8a119a9889cf8cc1e2bd431da2cc7e66084841309ebb3c671c3aee753655e9575da76f5946199d0e4b71f3925b6dd84e97104e22dda487f9eb1c368873d6fcc48bfb2bb805b953397f2e7088356437cced9d0f7851a92ec0b80b43a2eb6659674ab9397b6ff943b946794f4b184ebaee58451d4048a6f9e04c6a7539c01dc4945418589a4ac20ec52e38b283c27376360f77d32f18d4b8b97238aa710f0940876ad8122ecd68df2e725ca6574fad58d11ce8d254015e0a0536');
INSERT INTO public.log VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 1, 24, 1798745986722833, 2, '\x28b52ffd64fc0c8d1e00166fab48d0d83807c080c52c45f50080a3c501441085542060d59c4760104df10c03b7d8622b766b4122b2227b4fc49427b813eb07bdbddc26bbdbf8c6720864457809e8d6e13f32d4fd370b99009d0093005b73d57298ed9c036993e1c09b6e8cf0da8c07b0815220935682f02a1b2d2e58f46457b9123fdd5a89fbc3646ba53128ee8c7999450c8aadd6179264ea359fd774f09d9698ef987e95313f20a5554931e4a714e009111e38604877935eb7bb308bae9c7176811a77e4ce98f57919e7b02359a2f741d8baaafb3aa23175f422fe14e51668f231449c56644780205ea470c9a1a54bcc466004fa2f5277cbf7f961d4891b521c52a21282c7d1547cc132ebafd8cad5d36b4bf08eba4ee02cdc0b9f2144a80595173ddb6b42fec4ed263a4d2f794eaaea18e0105c0512bc128f5318df34aadea1b9e335bbd619c15fa7ebf234e01cdc07dc77537a9edf9adb88b604d7940a95647ec6467fab158932858d88bdd2b41f786d4582cdf45c4d0e48cb0f253f1be523eab520af5a794f51cbcdfe1b297b32de0625cf02369d17a44e190c1dc932e5f45a8d91b3b91f1e04a7b309aa01c4c92c23f91377dd6a2ab3a9ec39d295b19ff9dd76f4543ddcf1a2e9d9754eb55cf9be33d74b65dd7234b5a959f23bde8d6a182c2d2f8f89e32e034e67d5cd2cefbcb9ea1ad1a673d68c5cb1d233cb0a72660b5ef6a3fcab3c7a9d95a5afd1f75e37822b6be29ce6c8fb1747518ec17635f560d5d465795b844769e346f988c6d499d76e7c0855a1fc0ea10dd94f776309982894403d60b6adc04b102581a184c98f0fc7d16b6c64e18c3b47d1741db7d8694ebab2187e2406bf2de2501433065b1d8979b7cb5d821d85d77cd4e4943476f4f8c0c4a05e03f2aaaeed6fa43c5b4fcbf7d9ad89736a0841d982621682b205c58c647d1fabc5024316d861d72e49ec8564c6e1aacc98e7d6e6397da801398620a2408209a2a425693ad02211a1631d126010598a410828068149962450860888115604132963780e26901da36ab26e3812f3269a12a070cc2397943dd66e53962054d1e6ce337266be452d94a730239a4239689a2808949a7beb6303c341462c282d75c24bba86f394a4a7da2cb2ebb469d8e0fa5d41449e9e4a153648f0eb28792bd1b1584e80e8f011cacd7b964ec1b9110fff659388fd3ea13b7618d20422cc83f6ce9647bfe8937577ff123083e7a5e82ad964d0cfac908529ab1df328981cbf46832b9cb50e23f6d06bae414857e60d9d75279a2cec696a18803d0c243e0e10e56a8500def5c8997af1189109bd19e2c69f091d5f8a55a38c1e0dec8c0a00a6a1a4e6124b9243c364c48a92aa9fa60f65a242dc9f9dc4aa024d13e026');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 1, 22, 1798745987576904, 2, '\x28b52ffd64e608d52400ca46b00e44f056ab030c9fc364cc48f030794535f98c1c5f323e5cc4f8a5608398884829e0f66fe0da67ba173f12270cd9808b0a2233b2dd0975f9864d2bff23d39e9e24e8d0ec2f63e600c500d400fe2588c29f518fd90001712eaa7e363e8521129b8f9e033c5c68eb4f5f3e0bb01b259b1d01ac00d065711acb416107b47096fd4075a57648d256577c2ca9d6f068022c8cad2b994ec84c7302fb714fe5b1f689de3fed9b5f34d3abc94be25dae8620fe49df3f75b85f7e10f5a827816c35c13992a226596dd8fce68b199b543e967362f45c376a1e0ebdeb45cd13bf6dbe097fa6b33473ba17d89045f0c2258c60a94f508bac3936864a83a362c3c2f3f921fa49fdb1a42249a1a9e1622384c880243c6a8c1e258cfc8d2a63c685112345479426508a406112c15333999aa9b5666aa6720ad829bad3b33402a34eaf5852a9d7251e3794d83cc94d8a22f68a25c4e7e267327df9ec552ae52693cc5befd37c72e747cf8c7ae53bfc16f0f4cf1f25b13de6739d7f3f0a678ceecfe1ebfc306fde4a7f687efef133aa7788c76b32c9ad7179f339de4dded71eae658a384ffa3e78cb9214713fc4a876c9a788abc9d3be2679b579925abfbef9372eefc6a77d773e4ffae2fb3098837f6e9ee446c91cea17bdf2ec9f3f0a9b1e13e2735d9ee7f6ca2dfdfb342ffaef724513dfeaa6e707ff1cf55b93d01ef30538ac68e4342ff4ba1745231e81de350ac150745d62863b4cc489ae7f50d55e9b2016a7b11a6c8bc569acdb945bfb44533eaea001088bd3d80bd61f7c3ca7f0c10022b3388d2d59154f162a4b1ca6588f27006556349dcbe234960109b3388dad60533ee2b21f89360e04b72de41ef4cfb77e13297ac569d87732a567f6aafbfce575e9f3393ec852d21983258cfa53a8bd72bd51d499d192de69e8d5088cf2109f6b974ca62f5eb9d88da2681c31ff3c3f4c7eed552a958af91ce73de2773ec7f14b2693344f8d3f7b5596a9f9b936dfe5dca51d97d5611b4f8a55a9230836d3b4bfae70f4c60cdcb06ec3d728eb426f946d9c863d8ebbfe41558b6d828836d89496ce81b5de3c33703c013e074070210bc0930165566ae7b23a6c630d90b6947b9e166a1ae689b06c0b2f70dbbc8a03d4e9306beb10ad3ab1045a3290b5c487c11c523c1d9007b459d9747699eacfd66571d63a2061186c6d01c444a7c0c687866d6c65472311f719ee36ce0b1f1bbb8e27a3920054572264867818ec70b76d22cf034357f6a3d0a5695bc813656128f4b0ec45dde5c09aec84ccc2bd664af240fea99dcbe242258639338a6202b6a6c87416a7b1355ba87134aa144168029140241a1199550770423957b50312a8c3204f9120448488202220e64994b24ade0d2c58cd115d102e4d20ad4c121e5399715a9a4c6ea70c3a40b66ce66c72c02ce113c0659983b02d27cb8e4922b0a8c57b1f8720894fb83849c5931b6257751916f3eb42c46f336c3451a229314df726d062927082a08a49eebb17ab3a2f795823a697bd070ebc185d4623ee7b50f95645bc8018cba2ac908b2bc3e349bed22629af03fb0f18cd04c30ce47c4635cc1dc3f9fef5920facdb432722c71dc6632024f0c5344cf06678bf90c2619ee953884909ba99d80ec93544b51fda82590855748c5465');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 1, 7, 1798745988734548, 1, '\x0a0a0a026531120172a201000a280a026532120172521f0a087175657374696f6e100118012a0f120d4973206974207365616c65643f0a130a0265331201726a0a0a087175657374696f6e0a150a026534120172520c0a06616e73776572100118020a1d0a0265351201725a140a06616e737765721a0a12084e6f74207965742e0a110a0265361201726a080a06616e737765720a0a0a026537120172c20100');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9eb9-70b2-af4b-ce7da6e048b0', 1, 3, 1798745988788784, 1, '\x0a0a0a026531120172a201000a150a026532120172520c0a06616e73776572100118020a1d0a0265331201725a140a06616e737765721a0a12084265666f72652c20');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 1, 5, 1798745988857770, 1, '\x0a2d0a1e7475726e6c6f673a6167656e743a3062363865616434306336333031633682050a1a0867617264656e65720a83010a1e7475726e6c6f673a696e7075743a30623638656164343063363330316336d205600a1a52656d656d6265723a20546865206761746520737469636b732e121c121a52656d656d6265723a20546865206761746520737469636b732e1a0867617264656e6572221a0a1472756e2d30623638656164343063363330316336100218010a660a097475726e6c6f673a33121472756e2d30623638656164343063363330316336a201420a0867617264656e65721a1a52656d656d6265723a20546865206761746520737469636b732e221a0a1472756e2d30623638656164343063363330316336100218010a6c0a097475726e6c6f673a34121472756e2d3062363865616434306336333031633652490a097475726e6c6f673a34100118012a1c121a52656d656d6265723a20546865206761746520737469636b732e3a1a52656d656d6265723a20546865206761746520737469636b732e0a2e0a097475726e6c6f673a35121472756e2d306236386561643430633633303163366a0b0a097475726e6c6f673a34');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 6, 6, 1798745989614361, 1, '\x0a88050a03352e30121472756e2d306236386561643430633633303163362a090a077475726e6c6f67b204de040a09726571756573742d35120b6f70656e61692d636861741a016d20052abe047b22707265616d626c65223a7b2273797374656d223a22596f752067617264656e2c20616e64206b656570206e6f7465732e222c22746f6f6c73223a5b7b226e616d65223a2272656d656d626572222c226465736372697074696f6e223a225361766520612073686f7274206e6f74652074686174206c617465722073657373696f6e7320696e207468697320776f726b73706163652077696c6c2062652073686f776e2e2055736520697420666f72206c617374696e6720666163747320616e6420707265666572656e6365732c206e6576657220666f7220736563726574732e222c22706172616d6574657273223a7b2274797065223a226f626a656374222c2270726f70657274696573223a7b226e6f7465223a7b2274797065223a22737472696e67227d7d2c227265717569726564223a5b226e6f7465225d2c226164646974696f6e616c50726f70657274696573223a66616c73657d7d5d2c226f7074696f6e73223a7b226d61785f6f75747075745f746f6b656e73223a6e756c6c2c22726561736f6e696e675f6566666f7274223a6e756c6c2c226578747261223a7b7d7d7d2c22736572766572223a223166663764663664222c22717569726b73223a5b226d61785f746f6b656e73222c22637574735f70726f6d707473222c22736368656d615f626172735f746f6f6c73225d2c22726561736f6e696e675f6265666f72655f736571223a362c22726f7567685f746f6b656e73223a3133312c22646967657374223a2233326639353163353436316536316530227d');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 7, 8, 1798745989657269, 1, '\x0a3c0a03352e31121472756e2d30623638656164343063363330316336521f0a03352e30100318022a1422120a0663616c6c2d32120872656d656d6265720a550a03352e32121472756e2d306236386561643430633633303163365a380a03352e301a31222f0a0663616c6c2d32120872656d656d6265721a1b7b226e6f7465223a22546865206761746520737469636b732e227d');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 9, 10, 1798745989670711, 1, '\x0a220a03352e33121472756e2d306236386561643430633633303163366a050a03352e300a4e0a03352e34121472756e2d30623638656164343063363330316336c204300a016d1a09726571756573742d3522203731303061633165656130623030376535643037393337366639363562643263');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 11, 11, 1798745989687941, 1, '\x0a88010a03352e35121472756e2d30623638656164343063363330316336c2026a0a0c617070726f76616c2d352e3010011a0663616c6c2d32220872656d656d6265722a2952756e2072656d656d626572207b226e6f7465223a22546865206761746520737469636b732e227d3f321b7b226e6f7465223a22546865206761746520737469636b732e227d');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 12, 12, 1798745989821033, 1, '\x0a710a1e7475726e6c6f673a696e7075743a31626664653665353664346437363430d2054e0a115768617420646f20796f75206b6e6f773f121312115768617420646f20796f75206b6e6f773f1a0867617264656e6572221a0a1472756e2d3162666465366535366434643736343010021801');
INSERT INTO public.log VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 1, 5, 1798745989879908, 1, '\x0a2c0a1e7475726e6c6f673a6167656e743a313139356164313064616638363436658205091a076f7574736964650a6e0a1e7475726e6c6f673a696e7075743a31313935616431306461663836343665d2054b0a11497320616e79626f64792074686572653f12131211497320616e79626f64792074686572653f1a076f75747369646522180a1472756e2d3131393561643130646166383634366510010a5a0a097475726e6c6f673a33121472756e2d31313935616431306461663836343665a201360a076f7574736964651a11497320616e79626f64792074686572653f22180a1472756e2d3131393561643130646166383634366510010a5a0a097475726e6c6f673a34121472756e2d3131393561643130646166383634366552370a097475726e6c6f673a34100118012a131211497320616e79626f64792074686572653f3a11497320616e79626f64792074686572653f0a2e0a097475726e6c6f673a35121472756e2d313139356164313064616638363436656a0b0a097475726e6c6f673a34');
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 3, false, 'r1', '\x080310041a0272312a087175657374696f6e3001380148025220121e5768656e20646f204920736f773f20e69db1e4baac20f09f988020610062620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 6, true, 'r1', '\x080610071a0272312a0774686f756768743002380248025212121041736b2074686520616c6d616e61632e620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 8, false, 'r1', '\x080810091a0272312a0463616c6c300338024802522422220a0263311207616c6d616e61631a117b227a7a223a312c202261223a322e307d2001620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 10, false, 'r1', '\x080a100b1a027231302138034802620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf83017a120a02693110011a0263312a064d617920493f8201060a0269311801980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 13, false, 'r1', '\x080d10101a027231220668656c706572302438034802620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf830192010c12067265616465721a026331980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 14, true, 'r1', '\x080e100f1a027231220668656c7065722a056173696465300138024802520a1208506167652031322e620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 17, false, 'r1', '\x081110121a0272312a06726573756c74300438044802520c2a0a0a0263311a046e756c6c620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 19, false, 'r1', '\x081310141a0272312a0466696c65300538024802525e325c0a0261311208706c616e2e7478741a0a746578742f706c61696e224062656236303432373464613166356132306561663466303539613631666134383730306139333133656331623164653232373135643736626162336630393236620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 21, false, 'r1', '\x081510161a0272312a057374617465300638024802520d1a0b7b2273746570223a20327d620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 23, false, 'r1', '\x081710181a0272312a04726f7773300738024802520b3a095b312c20322e35305d620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 30, true, 'r1', '\x081e10221a0272312a06616e73776572300138024002480252091207496e204d61792e620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 37, false, '', '\x08251025302338034802620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980125', NULL, 37, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 39, false, 'r2', '\x082710281a0272322a087175657374696f6e30013801480252151213416e64207768656e20646f204920726561703f620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980126', NULL, 38, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 41, false, 'r2', '\x0829102a1a027232302238034802620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf83018a011a0a066d616e75616c120e576520736f7720696e204d61792e1825980126', NULL, 38, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 43, true, 'r2', '\x082b102c1a0272322a06616e7377657230013802480352081206496e205365705a180a0363757412115468652073747265616d2062726f6b652e620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980126', NULL, 38, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 45, false, 'r2', '\x082d102d1a0272323020380348025a180a0363757412115468652073747265616d2062726f6b652e620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980126', NULL, 38, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 49, false, 'r3', '\x083110321a0272332a087175657374696f6e3001380148025214121257686174206f66207468652066726f73743f620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980130', NULL, 48, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 51, true, 'r3', '\x083310341a0272332a06616e737765723001380248045205120348656c620c0882dfdad90610c8bccf8301980130', NULL, 48, 53);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 3, false, 'r1', '\x080310041a0272312a087175657374696f6e3001380148025220121e5768656e20646f204920736f773f20e69db1e4baac20f09f988020610062620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 6, true, 'r1', '\x080610071a0272312a0774686f756768743002380248025212121041736b2074686520616c6d616e61632e620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 8, false, 'r1', '\x080810091a0272312a0463616c6c300338024802522422220a0263311207616c6d616e61631a117b227a7a223a312c202261223a322e307d2001620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 10, false, 'r1', '\x080a100b1a027231302138034802620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf83017a120a02693110011a0263312a064d617920493f8201060a0269311801980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 13, false, 'r1', '\x080d10101a027231220668656c706572302438034802620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf830192010c12067265616465721a026331980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 14, true, 'r1', '\x080e100f1a027231220668656c7065722a056173696465300138024802520a1208506167652031322e620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 17, false, 'r1', '\x081110121a0272312a06726573756c74300438044802520c2a0a0a0263311a046e756c6c620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 19, false, 'r1', '\x081310141a0272312a0466696c65300538024802525e325c0a0261311208706c616e2e7478741a0a746578742f706c61696e224062656236303432373464613166356132306561663466303539613631666134383730306139333133656331623164653232373135643736626162336630393236620c0882dfdad90610c8bccf83016a0c0882dfdad90610c8bccf8301980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 2, true, 'r', '\x080210031a01722a0574776963653001380248035a3d0a146974656d5f616c72656164795f7374617274656412256974656d20227477696365222068617320616c7265616479206265656e2073746172746564620c0882dfdad90610d8f7b2f0016a0c0882dfdad90610d8f7b2f001980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 4, false, 'r', '\x080410041a01723020380348025a3d0a146974656d5f616c72656164795f7374617274656412256974656d20227477696365222068617320616c7265616479206265656e2073746172746564620c0882dfdad90610d8f7b2f0016a0c0882dfdad90610d8f7b2f001980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95a6-7363-8bb9-df8c637a6d54', 2, false, 'r', ('\x080210031a01722a036c6f67300438044802528bae442a87ae440a01631280ae44' || repeat('3031323334353637383961626364650a', 70000) || '620c0882dfdad9061088d1c0e0016a0c0882dfdad9061088d1c0e001980101')::bytea, NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 3, false, 'r1', '\x080310041a0272312a087175657374696f6e3001380148025220121e5768656e20646f204920736f773f20e69db1e4baac20f09f988020610062620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 6, true, 'r1', '\x080610071a0272312a0774686f756768743002380248025212121041736b2074686520616c6d616e61632e620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 8, false, 'r1', '\x080810091a0272312a0463616c6c300338024802522422220a0263311207616c6d616e61631a117b227a7a223a312c202261223a322e307d2001620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 10, false, 'r1', '\x080a100b1a027231302138034802620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a6027a120a02693110011a0263312a064d617920493f8201060a0269311801980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 13, false, 'r1', '\x080d10101a027231220668656c706572302438034802620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a60292010c12067265616465721a026331980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 14, true, 'r1', '\x080e100f1a027231220668656c7065722a056173696465300138024802520a1208506167652031322e620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 17, false, 'r1', '\x081110121a0272312a06726573756c74300438044802520c2a0a0a0263311a046e756c6c620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 19, false, 'r1', '\x081310141a0272312a0466696c65300538024802525e325c0a0261311208706c616e2e7478741a0a746578742f706c61696e224062656236303432373464613166356132306561663466303539613631666134383730306139333133656331623164653232373135643736626162336630393236620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 21, false, 'r1', '\x081510161a0272312a057374617465300638024802520d1a0b7b2273746570223a20327d620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 23, false, 'r1', '\x081710181a0272312a04726f7773300738024802520b3a095b312c20322e35305d620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 30, true, 'r1', '\x081e10221a0272312a06616e73776572300138024002480252091207496e204d61792e620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 37, false, '', '\x08251025302338034802620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980125', NULL, 37, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 39, false, 'r2', '\x082710281a0272322a087175657374696f6e30013801480252151213416e64207768656e20646f204920726561703f620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980126', NULL, 38, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 41, false, 'r2', '\x0829102a1a027232302238034802620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a6028a011a0a066d616e75616c120e576520736f7720696e204d61792e1825980126', NULL, 38, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 43, true, 'r2', '\x082b102c1a0272322a06616e7377657230013802480352081206496e205365705a180a0363757412115468652073747265616d2062726f6b652e620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980126', NULL, 38, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 45, false, 'r2', '\x082d102d1a0272323020380348025a180a0363757412115468652073747265616d2062726f6b652e620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980126', NULL, 38, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 49, false, 'r3', '\x083110321a0272332a087175657374696f6e3001380148025214121257686174206f66207468652066726f73743f620c0882dfdad90610f08d84a6026a0c0882dfdad90610f08d84a602980130', NULL, 48, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 51, true, 'r3', '\x083310341a0272332a06616e737765723001380248045205120348656c620c0882dfdad90610f08d84a602980130', NULL, 48, 53);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 2, false, 'run-1', '\x080210041a0572756e2d312a02753130073802480252300a0270303a2a7b22737572666163655f6964223a2263617264222c22646174615f6d6f64656c223a7b226e223a327d7d62060882e2cfaa066a060884e2cfaa06980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 5, true, 'run-1', '\x080510071a0572756e2d312a026d313001380240024802520c0a027030120653686f776e2e62060885e2cfaa066a060887e2cfaa06980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 2, false, 'msg_2acfd69e6001KhgzrV1GwtIBiN', '\x080210031a1e6d73675f3261636664363965363030314b68677a7256314777744942694e2a1e7072745f3261636664363966383030316d50534c6a676b47307162577357300138014802521f121d436f756e7420746865206c696e657320696e20746865206e6f7465732e620c08daaab9d90610c0e194a7026a0c08daaab9d90610c0e194a702980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 5, false, 'msg_2acfd69e6001KhgzrV1GwtIBiN', '\x080510071a1e6d73675f3261636664363965363030314b68677a7256314777744942694e2a1e7072745f3261636664366236343030313078656234694c30596e71375737300338024802525222500a0d63616c6c5f6d6f636b303135611204626173681a397b22636f6d6d616e64223a227763202d6c206e6f7465732e747874222c226465736372697074696f6e223a22436f756e74206c696e6573227d620c08daaab9d9061080baa6d3036a0b08dbaab9d906108087a70e980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 6, false, 'msg_2acfd69e6001KhgzrV1GwtIBiN', '\x080610091a1e6d73675f3261636664363965363030314b68677a7256314777744942694e302138034802620b08dbaab9d9061080feac0d6a0b08dbaab9d9061080b6e57f7a670a1e7065725f3261636664366239343030314446444f35324a3732453973576610011a0d63616c6c5f6d6f636b303135612204626173682a0f7763202d6c206e6f7465732e747874321d7b22636f6d6d616e64223a227763202d6c206e6f7465732e747874227d8201220a1e7065725f3261636664366239343030314446444f35324a373245397357661801980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 10, false, 'msg_2acfd69e6001KhgzrV1GwtIBiN', '\x080a100b1a1e6d73675f3261636664363965363030314b68677a7256314777744942694e2a257072745f3261636664366236343030313078656234694c30596e713757373a726573756c74300438044802521f2a1d0a0d63616c6c5f6d6f636b30313561120c33206e6f7465732e7478740a620c08dbaab9d90610c0899a96016a0c08dbaab9d90610c0899a9601980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 13, true, 'msg_2acfd69e6001KhgzrV1GwtIBiN', '\x080d10101a1e6d73675f3261636664363965363030314b68677a7256314777744942694e2a1e7072745f32616366643665383630303162506134314c6d7532726865326430013802480252191217546865206e6f74657320686176652033206c696e65732e620c08dbaab9d9061080bff1f4026a0c08dbaab9d9061080de8ed703980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 3, true, 'turn-1', '\x080310041a067475726e2d312a066974656d5f31300138024802521812164c6574206d65207265616420746865206e6f7465732e620c0882dfdad90610f8d8ace8026a0c0882dfdad90610f8d8ace802980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 5, false, 'turn-1', '\x080510061a067475726e2d312a066974656d5f32300338024802524a22480a066974656d5f321211636f6d6d616e645f657865637574696f6e1a2b7b22636f6d6d616e64223a222f62696e2f62617368202d6c632027636174206e6f7465732e74787427227d620c0882dfdad90610f8d8ace8026a0c0882dfdad90610f8d8ace802980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 7, false, 'turn-1', '\x080710081a067475726e2d312a0d6974656d5f323a726573756c74300438044802523c2a3a0a066974656d5f32123054696465207461626c6520666f7220506f72742046656e6e656c0a686967682030363a31320a6c6f772031323a34300a620c0882dfdad90610f8d8ace8026a0c0882dfdad90610f8d8ace802980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 9, true, 'turn-1', '\x0809100a1a067475726e2d312a066974656d5f33300138024802521812164869676820746964652069732061742030363a31322e620c0882dfdad90610f8d8ace8026a0c0882dfdad90610f8d8ace802980102', NULL, 2, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 4, false, 'run-d93de09ca93f65e8', '\x080410051a1472756e2d643933646530396361393366363565382a097475726e6c6f673a34300138014802522c122a52656d656d6265723a2054686520736865642773206b657920697320756e6465722074686520706f742e620b0883dfdad90610d09e86266a0b0883dfdad90610d09e8626980103', NULL, 3, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 7, false, 'run-d93de09ca93f65e8', '\x0807100a1a1472756e2d643933646530396361393366363565382a03352e303003380248025241223f0a0663616c6c2d32120872656d656d6265721a2b7b226e6f7465223a2254686520736865642773206b657920697320756e6465722074686520706f742e227d620c0883dfdad90610b089c7a8016a0c0883dfdad9061090d2b9af01980103', NULL, 3, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 12, false, 'run-d93de09ca93f65e8', '\x080c100d1a1472756e2d64393364653039636139336636356538302138034802620c0883dfdad90610f0f494b4016a0c0883dfdad90610e8bfe2e1017a8a010a0c617070726f76616c2d352e3010011a0663616c6c2d32220872656d656d6265722a3952756e2072656d656d626572207b226e6f7465223a2254686520736865642773206b657920697320756e6465722074686520706f742e227d3f322b7b226e6f7465223a2254686520736865642773206b657920697320756e6465722074686520706f742e227d8201280a0c617070726f76616c2d352e30100118012a140802121036663165633935343661326535373838980103', NULL, 3, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 15, false, 'run-d93de09ca93f65e8', '\x080f10101a1472756e2d643933646530396361393366363565382a0a352e302e726573756c7430043804480252122a100a0663616c6c2d32120653617665642e620c0883dfdad90610e8fa9b80026a0c0883dfdad90610e8fa9b8002980103', NULL, 3, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 18, true, 'run-d93de09ca93f65e8', '\x081210141a1472756e2d643933646530396361393366363565382a0431362e3030013802480252071205446f6e652e620c0883dfdad90610d8e0b98c026a0c0883dfdad90610b8d1fe8f02980103', NULL, 3, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 2, true, '3285b174-4235-4db1-a6f4-44f8471d12bd', '\x080210051a2433323835623137342d343233352d346462312d613666342d3434663834373164313262642a2462623733393938362d383463652d346438362d613039622d336438303961333830636634300138024802521812164c6574206d65207265616420746865206e6f7465732e620c089dabb9d9061080898cf5016a0c089dabb9d90610c0c3aef502980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 6, false, '3285b174-4235-4db1-a6f4-44f8471d12bd', '\x080610091a2433323835623137342d343233352d346462312d613666342d3434663834373164313262642a0e746f6f6c755f6d6f636b30303361300338024802524522430a0e746f6f6c755f6d6f636b303033611204526561641a2b7b2266696c655f70617468223a222f7372762f64656d6f2d70726f6a6563742f6e6f7465732e747874227d620c089dabb9d90610c0c3aef5026a0c089dabb9d90610808ee98a03980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 10, false, '3285b174-4235-4db1-a6f4-44f8471d12bd', '\x080a100b1a2433323835623137342d343233352d346462312d613666342d3434663834373164313262642a15746f6f6c755f6d6f636b303033613a726573756c74300438044802524c2a4a0a0e746f6f6c755f6d6f636b303033611238310954696465207461626c6520666f7220506f72742046656e6e656c0a3209686967682030363a31320a33096c6f772031323a34300a3409620c089eabb9d90610c0f0fe85016a0c089eabb9d90610c0f0fe8501980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 12, false, '3285b174-4235-4db1-a6f4-44f8471d12bd', '\x080c10101a2433323835623137342d343233352d346462312d613666342d3434663834373164313262642a0e746f6f6c755f6d6f636b30303461300338024802525422520a0e746f6f6c755f6d6f636b303034611204426173681a3a7b22636f6d6d616e64223a226563686f206f6e652074776f222c226465736372697074696f6e223a225072696e742074776f20776f726473227d620c089eabb9d9061080edefbb016a0c089eabb9d9061080d6b09802980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 17, false, '3285b174-4235-4db1-a6f4-44f8471d12bd', '\x081110121a2433323835623137342d343233352d346462312d613666342d3434663834373164313262642a15746f6f6c755f6d6f636b303034613a726573756c74300438044802521b2a190a0e746f6f6c755f6d6f636b3030346112076f6e652074776f620c089eabb9d90610c0e6f1bc036a0c089eabb9d90610c0e6f1bc03980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 19, true, '3285b174-4235-4db1-a6f4-44f8471d12bd', '\x081310161a2433323835623137342d343233352d346462312d613666342d3434663834373164313262642a2465633465643934652d346330372d346237322d626364662d313635373635393533333562300138024802521812164869676820746964652069732061742030363a31322e620c089eabb9d906108082f7da036a0b089fabb9d9061080a89763980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 2, false, 'run-1', '\x080210031a0572756e2d312a027530300138014802521412125768656e206973206869676820746964653f620b08c8aab9d9061080b489136a0b08c8aab9d9061080b48913980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 5, true, 'run-1', '\x080510081a0572756e2d312a0c74313a726561736f6e696e6730023802480252151213546865206e6f7465732077696c6c207361792e620b08c8aab9d9061080d0a54c6a0c08c8aab9d9061080ecc18501980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 9, true, 'run-1', '\x0809100c1a0572756e2d312a026d31300138024802521812164c6574206d65207265616420746865206e6f7465732e620c08c8aab9d906108088debe016a0c08c8aab9d9061080a4faf701980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 13, false, 'run-1', '\x080d10101a0572756e2d312a026331300338024802522222200a0263311204726561641a147b2270617468223a226e6f7465732e747874227d620c08c8aab9d9061080d8838b026a0c08c8aab9d9061080f49fc402980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 17, false, 'run-1', '\x081110121a0572756e2d312a0963313a726573756c7430043804480252122a100a026331120a686967682030363a3132620c08c8aab9d9061080a8a9d7026a0c08c8aab9d9061080a8a9d702980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 19, false, 'run-1', '\x0813101b1a0572756e2d312a05737461746530073802480252170a08736e617073686f743a0b7b227265616473223a307d52350a0570617463683a2c5b7b226f70223a227265706c616365222c2270617468223a222f7265616473222c2276616c7565223a317d5d620c08c8aab9d9061080dcb2ea026a0608c9aab9d906980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 22, true, 'run-1', '\x081610191a0572756e2d312a026d32300138024802521c121a4869676820746964652069732061742030363a313220f09f8c8a620c08c8aab9d9061080c4c590036a0c08c8aab9d9061080e0e1c903980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 30, false, 'run-2', '\x081e101f1a0572756e2d322a027531300138014802520f120d416e64206c6f7720746964653f620b08c9aab9d9061080b489136a0b08c9aab9d9061080b4891398011d', NULL, 29, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 32, true, 'run-2', '\x082010221a0572756e2d322a026d33300138024802520b120941742031323a34302e620b08c9aab9d9061080e892266a0b08c9aab9d9061080d0a54c98011d', NULL, 29, 0);
INSERT INTO public.messages VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-97e4-718c-90d7-3958dc04e71b', 2, false, 'recording-b33072de34ed7185', '\x080210031a1a7265636f7264696e672d623333303732646533346564373138352a08616374696f6e2d31300838024802522e3a2c7b22636d64223a22746170222c2261726773223a7b2278223a2034307d2c22726573756c74223a226f6b227d6206089a8e90cd066a06089a8e90cd06980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 2, false, 'r', '\x080210031a01722a087175657374696f6e300138014802520f120d4973206974207365616c65643f620c0884dfdad90610a0a0a1de026a0c0884dfdad90610a0a0a1de02980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 4, true, 'r', '\x080410061a01722a06616e73776572300138024802520a12084e6f74207965742e620c0884dfdad90610a0a0a1de026a0c0884dfdad90610a0a0a1de02980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9eb9-70b2-af4b-ce7da6e048b0', 2, true, 'r', '\x080210031a01722a06616e73776572300138024801520a12084265666f72652c20620c0884dfdad9061080c78ff802980101', NULL, 1, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 4, false, 'run-0b68ead40c6301c6', '\x080410051a1472756e2d306236386561643430633633303163362a097475726e6c6f673a34300138014802521c121a52656d656d6265723a20546865206761746520737469636b732e620c0884dfdad9061090908299036a0c0884dfdad906109090829903980103', NULL, 3, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 7, false, 'run-0b68ead40c6301c6', '\x080710091a1472756e2d306236386561643430633633303163362a03352e303003380248025231222f0a0663616c6c2d32120872656d656d6265721a1b7b226e6f7465223a22546865206761746520737469636b732e227d620c0885dfdad9061088c2b4b9026a0c0885dfdad90610d8f9e8bf02980103', NULL, 3, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 11, false, 'run-0b68ead40c6301c6', '\x080b100b1a1472756e2d30623638656164343063363330316336302138034801620c0885dfdad9061088cb84c8027a6a0a0c617070726f76616c2d352e3010011a0663616c6c2d32220872656d656d6265722a2952756e2072656d656d626572207b226e6f7465223a22546865206761746520737469636b732e227d3f321b7b226e6f7465223a22546865206761746520737469636b732e227d980103', NULL, 3, 0);
INSERT INTO public.messages VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 4, false, 'run-1195ad10daf8646e', '\x080410051a1472756e2d313139356164313064616638363436652a097475726e6c6f673a3430013801480252131211497320616e79626f64792074686572653f620c0885dfdad90610a0a9c9a3036a0c0885dfdad90610a0a9c9a303980103', NULL, 3, 0);
INSERT INTO public.notes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745987521551, '', '\x9b88103308fe811f31047cb991a1824390d5ffa4165df28dd5b02aabb2467b3b', '\x54686520736865642773206b657920697320756e6465722074686520706f742e', 'c5cdb390-1757-45d6-bd78-10166c787dd3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 'noted', 'gardener', '', DEFAULT);
INSERT INTO public.quotas VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 100000, NULL, 1000000000, NULL, 50);
INSERT INTO public.rate_buckets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745989686842, 1798745989586843, 34338.183246811146, 'events_per_second');
INSERT INTO public.retentions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 7776000, 1798746586294271);
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 2, 1772357400123456, 26388586152573, 107, 0.0125, 3, false, 'r1', '', '');
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 38, 1798745986276029, 0, 0, NULL, 4, false, 'r2', '', 'cut');
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 48, 1798745986276029, 0, 0, NULL, 5, false, 'r3', '', '');
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 1, 1798745986504151, 0, 0, NULL, 4, false, 'r', '', 'item_already_started');
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95a6-7363-8bb9-df8c637a6d54', 1, 1798745986470821, 0, 0, NULL, 3, false, 'r', '', '');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 2, 1772357400123456, 26388586493174, 107, 0.0125, 3, false, 'r1', '', '');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 38, 1798745986616630, 0, 0, NULL, 4, false, 'r2', '', 'cut');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 48, 1798745986616630, 0, 0, NULL, 5, false, 'r3', '', '');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 1, 1700000001000000, 7000000, 0, NULL, 3, false, 'run-1', '', '');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 1, 1798198618619000, 1671000, 300, 0.001512, 3, false, 'msg_2acfd69e6001KhgzrV1GwtIBiN', 'opencode', '');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 2, 1798745986755707, 0, 300, NULL, 3, false, 'turn-1', 'codex', '');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 1, 1798198685495000, 1806000, 465, 0.00232425, 3, false, '3285b174-4235-4db1-a6f4-44f8471d12bd', 'claude-code', '');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 1, 1798198600040000, 960000, 150, NULL, 3, false, 'run-1', 'ag-ui', '');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 29, 1798198601040000, 160000, 0, NULL, 3, false, 'run-2', 'ag-ui', '');
INSERT INTO public.run_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-97e4-718c-90d7-3958dc04e71b', 1, 1772357400000000, 60000000, 0, NULL, 3, false, 'recording-b33072de34ed7185', 'recording', '');
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 3, 1798745987079794, 497110, 0, NULL, 3, false, 'run-d93de09ca93f65e8', 'gardener', '');
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 1, 1798745988734548, 0, 0, NULL, 3, false, 'r', '', '');
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9eb9-70b2-af4b-ce7da6e048b0', 1, 1798745988788784, NULL, 0, NULL, 1, false, 'r', '', '');
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 3, 1798745988857770, NULL, 0, NULL, 1, true, 'run-0b68ead40c6301c6', 'gardener', '');
INSERT INTO public.run_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 3, 1798745989879908, NULL, 0, NULL, 1, false, 'run-1195ad10daf8646e', 'outside', '');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'every-body', 'r1', '\x0a5b0a027231180320022824320b08988e90cd06108094ef3a3a0c0882dfdad90610c8bccf83015001620f081410502007319a9999999999893f8a012031616437633532613139666261393963626163643063313036623563646630301239223730302d31616437633532613139666261393963626163643063313036623563646630302d343633333736303066326364383732312d3031');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 38, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'every-body', 'r2', '\x0a630a02723218042026282d320c0882dfdad90610c8bccf83013a0c0882dfdad90610c8bccf830142180a0363757412115468652073747265616d2062726f6b652e8a012031616437633532613139666261393963626163643063313036623563646630301239223730302d31616437633532613139666261393963626163643063313036623563646630302d343633333736303066326364383732312d3031');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 48, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'every-body', 'r3', '\x0a510a027233180520302834320c0882dfdad90610c8bccf83013a0c0882dfdad90610c8bccf83014a06656e6f7567688a012031616437633532613139666261393963626163643063313036623563646630301239223730302d31616437633532613139666261393963626163643063313036623563646630302d343633333736303066326364383732312d3031');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95a6-7363-8bb9-df8c637a6d54', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'large', 'r', '\x0a480a0172180320012804320c0882dfdad9061088d1c0e0013a0c0882dfdad9061088d1c0e0018a012039383230643035353031643432303736663834663761646366663734393562651239223730302d39383230643035353031643432303736663834663761646366663734393562652d316531383131393165323761653635362d3031');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'violated', 'r', '\x0a87010a0172180420012804320c0882dfdad90610d8f7b2f0013a0c0882dfdad90610d8f7b2f001423d0a146974656d5f616c72656164795f7374617274656412256974656d20227477696365222068617320616c7265616479206265656e20737461727465648a012033633033383164383034393365396163343033396631623261643764333938311239223730302d33633033383164383034393365396163343033396631623261643764333938312d396335616135623930323765373064322d3031');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'turnlog', 'r1', '\x0a5b0a027231180320022824320b08988e90cd06108094ef3a3a0c0882dfdad90610f08d84a6025001620f081410502007319a9999999999893f8a01206161393034366465636530343433636533303333663830653339343730656338123b1801223730302d61613930343664656365303434336365333033336638306533393437306563382d396632643831646137626462633635332d3031');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 38, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'turnlog', 'r2', '\x0a630a02723218042026282d320c0882dfdad90610f08d84a6023a0c0882dfdad90610f08d84a60242180a0363757412115468652073747265616d2062726f6b652e8a01206161393034366465636530343433636533303333663830653339343730656338123b1801223730302d61613930343664656365303434336365333033336638306533393437306563382d396632643831646137626462633635332d3031');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'fork', 'r1', '\x0a3d0a027231180520022816320b08988e90cd06108094ef3a3a0c0882dfdad90610b094cfb2014a167468652073657373696f6e2077617320666f726b65641200');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-97e4-718c-90d7-3958dc04e71b', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'recording', 'recording-b33072de34ed7185', '\x0a600a1a7265636f7264696e672d6233333037326465333465643731383512097265636f7264696e67180320012804320608988e90cd063a0608d48e90cd068a01203735393864643930366134366338373632626531633234303462343232363239123b1801223730302d37353938646439303661343663383736326265316332343034623432323632392d623062353538326231333533363734322d3031');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'noted', 'run-d93de09ca93f65e8', '\x0a690a1472756e2d64393364653039636139336636356538120867617264656e6572180320032816320b0883dfdad90610d09e86263a0c0883dfdad90610c0b68b930262008a012030626665353062663034623761306664613536656131356239326531653835339001021294010a4c080212136167656e742d72756e6e65722035333120766d1a2432643961383737662d303530372d346634382d383064652d34646262353134366136356320b0ea0128b1caa78bb3fe9803480d10b1c380fdb2fe9803223730302d30626665353062663034623761306664613536656131356239326531653835332d666162666330333534616431383938362d303152020801');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'codex', 'turn-1', '\x0a5d0a067475726e2d311205636f64657818032002280c320c0882dfdad90610f8d8ace8023a0c0882dfdad90610f8d8ace802620708c8011028203c8a01203965386338623230343132306634383439363665313663366136653330633765123b1801223730302d39653863386232303431323066343834393636653136633661366533306337652d383366623434303230313135383032612d3031');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ag-ui', 'run-1', '\x0a580a0572756e2d31120561672d756918032001281c320b08c8aab9d9061080b489133a0608c9aab9d906620a085f101418052014280a8a01206438306361366565303836383764613635666630336135656265393535386464123b1801223730302d64383063613665653038363837646136356666303361356562653935353864642d313335343864356365666362316263392d3031');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 29, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ag-ui', 'run-2', '\x0a510a0572756e2d32120561672d75691803201d2823320b08c9aab9d9061080b489133a0b08c9aab9d906108084af5f8a01206438306361366565303836383764613635666630336135656265393535386464123b1801223730302d64383063613665653038363837646136356666303361356562653935353864642d313335343864356365666362316263392d3031');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 48, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'turnlog', 'r3', '\x0a510a027233180520302834320c0882dfdad90610f08d84a6023a0c0882dfdad90610f08d84a6024a06656e6f7567688a01206161393034366465636530343433636533303333663830653339343730656338123b1801223730302d61613930343664656365303434336365333033336638306533393437306563382d396632643831646137626462633635332d3031');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'claude-code', '3285b174-4235-4db1-a6f4-44f8471d12bd', '\x0a8c010a2433323835623137342d343233352d346462312d613666342d343466383437316431326264120b636c617564652d636f6465180320012818320c089dabb9d90610c0b384ec013a0c089fabb9d90610c0cac38f01621208ac02103c180f205a31c0779b374e0a633f8a01206631363064333265303038333362333730336132333564376563373636666562123b1801223730302d66313630643332653030383333623337303361323335643765633736366665622d353964353730366135626262633635612d3031');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ksadk', 'run-1', '\x0a400a0572756e2d3118032001280832060881e2cfaa063a060888e2cfaa068a01203032633662343165383433656264323564323832613864303537306665653432123b1801223730302d30326336623431653834336562643235643238326138643035373066656534322d333361393530646539393436653434302d3031');
INSERT INTO public.runs VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'opencode', 'msg_2acfd69e6001KhgzrV1GwtIBiN', '\x0a81010a1e6d73675f3261636664363965363030314b68677a7256314777744942694e12086f70656e636f6465180320012812320c08daaab9d90610c0e194a7023a0c08dcaab9d906108099a48a01621008c8011028203c31c3a04ca3c9c5583f8a01203764353433343036333164626461656265666461323263366661623330313132123b1801223730302d37643534333430363331646264616562656664613232633666616233303131322d613034633462666437313436356130652d3031');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 1, NULL, 1798745988752000, NULL, NULL, NULL, NULL, NULL, NULL, 'fresh', 'r', '\x0a480a0172180320012807320c0884dfdad90610a0a0a1de023a0c0884dfdad90610a0a0a1de028a012036326665633332363436316163386331343634656138636466626535333262641239223730302d36326665633332363436316163386331343634656138636466626535333262642d366164623332333530316565623631352d3031');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9eb9-70b2-af4b-ce7da6e048b0', 1, 1798746588788784, 1798745988828779, NULL, NULL, 1798745988788784, 1798745988788784, 'producer', 'fb33494f3b269720189340c3a02cb179', 'open', 'r', '\x0a730a0172180120012803320c0884dfdad9061080c78ff8026a1e0801120c0884dfdad9061080c78ff8021a0c08dce3dad9061080c78ff8027a0870726f647563657282010c08a2dfdad90610e8eaa988038a01206662333334393466336232363937323031383933343063336130326362313739125d0a220801120870726f64756365721a05636c61696d20b0ea0128f1f4f88bb3fe98034803223730302d66623333343934663362323639373230313839333430633361303263623137392d353339343164356637653661646665392d3031');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 3, 1798832389687941, 1798745989702175, NULL, NULL, 1798745988857770, 1798745989687941, 'interaction', 'da69090f77f9815f40f4f10626a1601f', 'waiting', 'run-0b68ead40c6301c6', '\x0ac1010a1472756e2d30623638656164343063363330316336120867617264656e657218012003280b320c0884dfdad90610909082990362006a1e0802120c0885dfdad9061088cb84c8021a0c088582e0d9061088cb84c8027243120c617070726f76616c2d352e301801220663616c6c2d322a2952756e2072656d656d626572207b226e6f7465223a22546865206761746520737469636b732e227d3f8a012064613639303930663737663938313566343066346631303632366131363031669001021296010a4e080112136167656e742d72756e6e65722036323120766d1a2438616265626439342d386666612d343463632d613866642d35613266363636383466663520b0ea01289eabfc8bb3fe98033001480510f6b687feb2fe9803223730302d64613639303930663737663938313566343066346631303632366131363031662d363333386234393832636638623838382d303152020801');
INSERT INTO public.runs VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 3, 1798746589879908, 1798745989891211, 1798745989879908, 'outside', 1798745989879908, 1798745989879908, 'worker', '78ffc54dda7def382c0ac0438c1705eb', 'unclaimed', 'run-1195ad10daf8646e', '\x0a790a1472756e2d3131393561643130646166383634366512076f757473696465180120032805320c0885dfdad90610a0a9c9a3036a1e0804120c0885dfdad90610a0a9c9a3031a0c08dde3dad90610a0a9c9a3038a01203738666663353464646137646566333832633061633034333863313730356562900101123b223730302d37386666633534646461376465663338326330616330343338633137303565622d643538383338373663303839353665302d30315200');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 0, 0, '{-1816028722,-646122103,1752483194}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 3, 1, '{-1816028722,-1170923819,-688026843,-404495753,-39427277,942833736,1280918711,1543819575,1613861784,1752407735,1755559701}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 6, 2, '{-2081960713,-1460357586,-1274059733,-1166614728,969670467}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 8, 2, '{-1789112602,-1460357586,-1274059733,-791075460,-688026843,-551085637,315639828,969670467}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 10, 3, '{}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 13, 3, '{}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 14, 2, '{-1066760629,191079332,1055552027}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 17, 4, '{-1398199811,-847545455}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 19, 2, '{-69426020,531265138,1654629263}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 21, 2, '{-551085637,1280559031,1537984522}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 23, 2, '{-1789112602,-551085637,101227565}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 30, 2, '{-255347718,1339195180}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 37, 3, '{}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 39, 1, '{-1898512722,-689883783,-404495753,868237250,1543819575,1613861784,1755559701}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 41, 3, '{}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 43, 2, '{-2081960713,-481819335,-255347718,-249546267,120838952,1282886545,1363883150,2100104646}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 45, 3, '{-2081960713,-481819335,120838952,1282886545,1363883150,2100104646}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 49, 1, '{-2081960713,-2075668095,-2000007725,-1883868645,-1426823573,-553581655}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 2, 2, '{-1832447741,-1799738358,-1465066146,-1383133219,-1172960347,-1065466928,-551085637,-261556996,-234963346,207522654,314708101,1110915978}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 5, 2, '{-2086666718,-1394922509}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 0, 0, '{-1144621558,-256176775,377263639,429336874,730074469,1605373922,1733981450}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 2, 1, '{-2081960713,-1390820739,-255347718,-225389747,-78824949,1447328611,1596998053,1876064265}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 5, 2, '{-1390820739,-1230715061,-633600332,-431508645,-300401914,-225389747,-178489309,-78824949,75869291,531265138,674308297,768455716,1089727487,1213656101,1447328611,1596998053,1737598315,1876064265}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 6, 3, '{}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 10, 4, '{-1390820739,-225389747,531265138,1234548987}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 13, 2, '{-2081960713,-1390820739,-225389747,-78824949,1234548987,1330063622,1507808252,1876064265}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 2, 2, '{-2081960713,-1390820739,-689883783,-225389747,321062298,394553043,820379463}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 6, 2, '{-1893557445,-1609457212,-1589709981,-1390820739,-1324984400,-1144621558,-689883783,-588272981,-225389747,-19942087,210163655,321062298,531265138,1378402035,1605373922}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 10, 4, '{-1789112602,-1675906968,-1661469106,-1373983659,-1160420415,-1066760629,-1049480931,-808992457,-551085637,44231333,61163658,503410769,734735713,1104078519,1167949767,1234548987,1339507847,1357179065,1412148278,2061887161}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 12, 2, '{-2074935513,-785925418,-778902834,-633600332,-431508645,-300401914,-178489309,75869291,228028405,254644405,512272221,674308297,1079354770,1089727487,1120015251,1213656101,1737598315}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 17, 4, '{-785925418,1079354770}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 19, 2, '{-2106057181,-1066760629,-1049480931,-808992457,503410769,1412148278,2061887161,2106814492}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 3, 2, '{-2081960713,-1390820739,-689883783,-225389747,321062298,394553043,820379463}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 5, 2, '{-1901296951,-1748616255,-1395746864,-1390820739,-843818636,-820075549,-431508645,-300401914,-225389747,75869291,531265138,674308297,1089727487,1289936556,1491936116}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 7, 4, '{-1675906968,-1661469106,-1373983659,-1160420415,-1066760629,-1049480931,-808992457,44231333,61163658,503410769,734735713,1104078519,1167949767,1339507847,1412148278,2061887161}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 9, 2, '{-2106057181,-1066760629,-1049480931,-808992457,503410769,1412148278,2061887161,2106814492}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 2, 1, '{-2106057181,-808992457,503410769,1412148278,1613861784,1755559701,2061887161}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 5, 2, '{-2081960713,-1390820739,-225389747,908431857,1301344775,1970632168}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 9, 2, '{-2081960713,-1390820739,-689883783,-225389747,321062298,394553043,820379463}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 13, 2, '{-1390820739,-1324984400,-689883783,-225389747,321062298,531265138,1378402035}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 17, 4, '{-1066760629,-1049480931,-808992457,2061887161}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 19, 2, '{-1789112602,-1477978700,-1324984400,-791075460,-689883783,-294796126,-258089307,-1345749,830468063,1378402035,1952544500,2015516390}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 22, 2, '{-2106057181,-2028035124,-1066760629,-1049480931,-808992457,503410769,1412148278,2061887161,2106814492}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 30, 1, '{-1898512722,503410769,1104078519,1412148278}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 32, 2, '{-1066760629,734735713,2106814492}');
INSERT INTO public.search_terms VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-97e4-718c-90d7-3958dc04e71b', 2, 2, '{-1903979710,-885196656,-625368897,-585149029,-81649506,501875331,734735713,1376836964,1649195784,2135362888}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 0, 0, '{-867534253,412580656,1511075430}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 3, 1, '{-1659579569,-1353345701,-967535286,-867534253,-782936010,387085521,606669658,1062190526,1875318838,1955011835,2085071628}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 6, 2, '{-1794247906,-1271813286,-1104650469,-1001323743,-462528212}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 8, 2, '{-1794247906,-1717002878,-1104650469,-1001323743,-446378339,387085521,875964059,1870241748}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 10, 3, '{}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 13, 3, '{}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 14, 2, '{-1606672577,-807535184,-272959020}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 17, 4, '{-1601795430,-855155260}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 19, 2, '{-324135865,1314546488,2129182724}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 21, 2, '{1483884501,1569131710,1870241748}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 23, 2, '{-446378339,1838788332,1870241748}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 30, 2, '{-806192921,-525766720}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 37, 3, '{}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 39, 1, '{-1659579569,-1653266289,-1649231586,-1307482027,606669658,1875318838,2085071628}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 41, 3, '{}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 43, 2, '{-1514648835,-1271813286,-806192921,-479432772,-469086660,-391062678,409519666,686696157}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 45, 3, '{-1514648835,-1271813286,-469086660,-391062678,409519666,686696157}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 49, 1, '{-1583313865,-1271813286,-553985268,-80656743,631888742,1641624761}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 0, 0, '{-867534253,412580656,1511075430}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 3, 1, '{-1659579569,-1353345701,-967535286,-867534253,-782936010,387085521,606669658,1062190526,1875318838,1955011835,2085071628}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 6, 2, '{-1794247906,-1271813286,-1104650469,-1001323743,-462528212}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 8, 2, '{-1794247906,-1717002878,-1104650469,-1001323743,-446378339,387085521,875964059,1870241748}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 10, 3, '{}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 13, 3, '{}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 14, 2, '{-1606672577,-807535184,-272959020}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 17, 4, '{-1601795430,-855155260}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 19, 2, '{-324135865,1314546488,2129182724}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95a6-7363-8bb9-df8c637a6d54', 2, 4, '{-1961887763,68488145,1473165369,1691893913,2090252994}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 2, 2, '{-2138360145,-1774991214,-800164055,-369195018,-151370904,-91580629,365529993,744503211,936514499,1177217930,1981891479,2069345527,2137212091}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 4, 3, '{-2138360145,-1774991214,-800164055,-369195018,-151370904,-91580629,365529993,744503211,936514499,1177217930,1981891479,2069345527,2137212091}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 4, 1, '{-2101613162,-1974470103,-1454777885,-1425304206,-1271813286,-795927966,-382995670,243522145,849608854,1131647004,1281134419,1443403215}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 7, 2, '{-2101613162,-1974470103,-1454777885,-1425304206,-1271813286,-795927966,-382995670,-62550006,243522145,849608854,1131647004,1281134419,1443403215,1509468283}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 12, 3, '{}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 15, 4, '{-692622705,1389148239}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 18, 2, '{-300063512,528520989}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 2, 1, '{-543684581,-382995670,496567928,550602125,912637492}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 4, 2, '{-585925525,1509468283}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 4, 1, '{-1454777885,-1425304206,-1285996702,-1271813286,-8374444,104838563,1443403215,1995321927,2104649306}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 7, 2, '{-1454777885,-1425304206,-1285996702,-1271813286,-62550006,-8374444,104838563,1443403215,1509468283,1995321927,2104649306}');
INSERT INTO public.search_terms VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 4, 1, '{-1609620315,-1271813286,-760596542,-382995670,1291981657,1568026178}');
INSERT INTO public.secrets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745986079971, 'model', '\x015bae67a2eeb9355b96574a2f31c146485b5e31278c61e49e1f558bd7612812fdebea14a45f79f005dc511ee9cf46e2f1adf1fc727217');
INSERT INTO public.secrets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 1798745986139066, 'model', '\x01cf720b14dc589cdaa1a37791e803793371016655515eeea475aba12827962006683492ab6f2b7fe3df1779f95b4f3af1ec1d8e9ce1dd');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 1, '1');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 37, '37');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 46, '46');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 47, '47');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 53, '53');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 53, '0000000000000035');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 54, '54');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 54, ':0000000000000036');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 55, '55');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 56, 'turnlog:feedback:969df7d66f7ce5d6');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 56, '0843045e54ea1b1cc082ff223c116753:784b01438aa5853965562a2f9c8930d8:0000000000000038');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 1, '1');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 21, 'turnlog:21');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 1, '1');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 37, '37');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 46, '46');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 47, '47');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 53, '53');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 53, '0000000000000035');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 54, '54');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 54, ':0000000000000036');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 55, '55');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 4, 'title:0b94c2749d79a091:1');
INSERT INTO public.session_events VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 1, 'thread:start');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 1, 'turnlog:agent:d93de09ca93f65e8');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 2, 'turnlog:input:d93de09ca93f65e8');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 1, 'turnlog:agent:0b68ead40c6301c6');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 2, 'turnlog:input:0b68ead40c6301c6');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 12, 'turnlog:input:1bfde6e56d4d7640');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 1, 'turnlog:agent:1195ad10daf8646e');
INSERT INTO public.session_events VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 2, 'turnlog:input:1195ad10daf8646e');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 1772357400123456, '\xd854c2739034de0fd3e10ca9b96f25f7');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 1772357400123456, '\x684540d7cf9033dcb141b794ec5b53a6');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 1772357400123456, '\x0c5490ca2f6d61c2d410e7907be97b3b');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 1798745986374590, '\xd854c2739034de0fd3e10ca9b96f25f7');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 1798745986374590, '\x684540d7cf9033dcb141b794ec5b53a6');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 1798745986374590, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 1798745986504151, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95a6-7363-8bb9-df8c637a6d54', 1798745986470821, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 1772357400123456, '\xd854c2739034de0fd3e10ca9b96f25f7');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 1772357400123456, '\x684540d7cf9033dcb141b794ec5b53a6');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 1772357400123456, '\x0c5490ca2f6d61c2d410e7907be97b3b');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 1700000001000000, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 1798198618619000, '\x2a0c3301d087a0a23c6f2616ecb1eb55');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 1798198618619000, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 1798745986755707, '\xa2514dd003f6f15e63d6ac55c3bfb5e7');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 1798745986755707, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 1798198685495000, '\xe84119caaa178710bfc87d7c8f8539c7');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 1798198685495000, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 1798198600040000, '\xadbb1c45002fab244ff7f8f9c2947790');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 1798198600040000, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-97e4-718c-90d7-3958dc04e71b', 1772357400000000, '\x45be219d3463e206789413d3a4be96ee');
INSERT INTO public.session_facets VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-97e4-718c-90d7-3958dc04e71b', 1772357400000000, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 1798745987079794, '\xcb3bcb19babce76a3b14c1f4974cc44b');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 1798745987079794, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 1798745988734548, '\xfb8da7eb5b1b399e7321179dac9e9f65');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9eb9-70b2-af4b-ce7da6e048b0', 1798745988788784, '\x7a53cc5deb60512f3dacacc7695dd507');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 1798745988857770, '\xcb3bcb19babce76a3b14c1f4974cc44b');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 1798745988857770, '\x2d88972e9536ba54deed37db380728b3');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 1798745989879908, '\x7a53cc5deb60512f3dacacc7695dd507');
INSERT INTO public.session_facets VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 1798745989879908, '\x60b1b7dbd2d13e32b63468a9eac01443');
INSERT INTO public.session_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 56, 1772357400123456, 'every-body', '\x0a0a65766572792d626f64791206536f77696e671a036164612a0e0a047465616d120667617264656e32036f776e380440054838520b08988e90cd06108094ef3a5a0c0882dfdad90610c8bccf830160036a0f081410502007319a9999999999893fb00103', '\x0a650a0a65766572792d626f64791206536f77696e671a036164612a0e0a047465616d120667617264656e32036f776e380440054838520b08988e90cd06108094ef3a5a0c0882dfdad90610c8bccf830160036a0f081410502007319a9999999999893fb001031202723328043a0561672d75693a0661692d73646b3a086b7361646b2d7631', 1798745986276029, 'ada', '{"\\x7465616d3d67617264656e"}');
INSERT INTO public.session_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 22, 1798745986374590, 'fork', '\x0a04666f726b1206536f77696e671a036164612a0e0a047465616d120667617264656e32036f776e380140054816520c0882dfdad90610b094cfb2015a0c0882dfdad90610b094cfb2016001a2010e0a0a65766572792d626f64791014b00103', '\x0a600a04666f726b1206536f77696e671a036164612a0e0a047465616d120667617264656e32036f776e380140054816520c0882dfdad90610b094cfb2015a0c0882dfdad90610b094cfb2016001a2010e0a0a65766572792d626f64791014b001031202723128043a0561672d75693a0661692d73646b3a086b7361646b2d7631', 1798745986374590, 'ada', '{"\\x7465616d3d67617264656e"}');
INSERT INTO public.session_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 4, 1798745986504151, 'violated', '\x0a0876696f6c61746564380140044804520c0882dfdad90610d8f7b2f0015a0c0882dfdad90610d8f7b2f0016001', '\x0a2e0a0876696f6c61746564380140044804520c0882dfdad90610d8f7b2f0015a0c0882dfdad90610d8f7b2f00160011201722804', 1798745986504151, '', '{}');
INSERT INTO public.session_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95a6-7363-8bb9-df8c637a6d54', 4, 1798745986470821, 'large', '\x0a056c61726765380140034804520c0882dfdad9061088d1c0e0015a0c0882dfdad9061088d1c0e0016001', '\x0a2b0a056c61726765380140034804520c0882dfdad9061088d1c0e0015a0c0882dfdad9061088d1c0e00160011201722804', 1798745986470821, '', '{}');
INSERT INTO public.session_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 55, 1772357400123456, 'turnlog', '\x0a077475726e6c6f671206536f77696e671a036164612a0e0a047465616d120667617264656e32036f776e380440054837520b08988e90cd06108094ef3a5a0c0882dfdad90610f08d84a60260036a0f081410502007319a9999999999893fb00103', '\x0a620a077475726e6c6f671206536f77696e671a036164612a0e0a047465616d120667617264656e32036f776e380440054837520b08988e90cd06108094ef3a5a0c0882dfdad90610f08d84a60260036a0f081410502007319a9999999999893fb001031202723328043a0561672d75693a0661692d73646b3a086b7361646b2d7631', 1798745986616630, 'ada', '{"\\x7465616d3d67617264656e"}');
INSERT INTO public.session_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 8, 1700000001000000, 'ksadk', '\x0a056b7361646b32056b7361646b38014003480852060881e2cfaa065a060888e2cfaa066001', '\x0a260a056b7361646b32056b7361646b38014003480852060881e2cfaa065a060888e2cfaa066001120572756e2d3128043a0461327569', 1700000008000000, '', '{}');
INSERT INTO public.session_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 18, 1798198618619000, 'opencode', '\x0a086f70656e636f6465121244656d6f2073657373696f6e207469746c6522086f70656e636f646532086f70656e636f6465380140034812520c08daaab9d90610c0e194a7025a0c08dcaab9d906108099a48a0160016a1008c8011028203c31c3a04ca3c9c5583fb00103', '\x0a6b0a086f70656e636f6465121244656d6f2073657373696f6e207469746c6522086f70656e636f646532086f70656e636f6465380140034812520c08daaab9d90610c0e194a7025a0c08dcaab9d906108099a48a0160016a1008c8011028203c31c3a04ca3c9c5583fb00103121e6d73675f3261636664363965363030314b68677a7256314777744942694e28043a0561672d75693a0661692d73646b4002', 1798198620290000, '', '{}');
INSERT INTO public.session_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 12, 1798745986755707, 'codex', '\x0a05636f6465782205636f6465783205636f64657838014003480c520c0882dfdad90610f8d8ace8025a0c0882dfdad90610f8d8ace80260016a0708c8011028203c', '\x0a420a05636f6465782205636f6465783205636f64657838014003480c520c0882dfdad90610f8d8ace8025a0c0882dfdad90610f8d8ace80260016a0708c8011028203c12067475726e2d3128043a0561672d75693a0661692d73646b', 1798745986755707, '', '{}');
INSERT INTO public.session_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 24, 1798198685495000, 'claude-code', '\x0a0b636c617564652d636f6465220b636c617564652d636f6465320b636c617564652d636f6465380140034818520c089dabb9d90610c0b384ec015a0c089fabb9d90610c0cac38f0160016a1208ac02103c180f205a31c0779b374e0a633f', '\x0a5f0a0b636c617564652d636f6465220b636c617564652d636f6465320b636c617564652d636f6465380140034818520c089dabb9d90610c0b384ec015a0c089fabb9d90610c0cac38f0160016a1208ac02103c180f205a31c0779b374e0a633f122433323835623137342d343233352d346462312d613666342d34346638343731643132626428043a0561672d75693a0661692d73646b', 1798198687301000, '', '{}');
INSERT INTO public.session_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 35, 1798198600040000, 'ag-ui', '\x0a0561672d756912125768656e206973206869676820746964653f220561672d7569320561672d7569380140034823520b08c8aab9d9061080b489135a0b08c9aab9d906108084af5f60026a0a085f101418052014280ab00101', '\x0a5a0a0561672d756912125768656e206973206869676820746964653f220561672d7569320561672d7569380140034823520b08c8aab9d9061080b489135a0b08c9aab9d906108084af5f60026a0a085f101418052014280ab00101120572756e2d3228043a0561672d75693a0661692d73646b4002', 1798198601200000, '', '{}');
INSERT INTO public.session_summaries VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-97e4-718c-90d7-3958dc04e71b', 4, 1772357400000000, 'recording', '\x0a097265636f7264696e6722097265636f7264696e6732097265636f7264696e67380140034804520608988e90cd065a0608d48e90cd066001', '\x0a390a097265636f7264696e6722097265636f7264696e6732097265636f7264696e67380140034804520608988e90cd065a0608d48e90cd066001121a7265636f7264696e672d623333303732646533346564373138352804', 1772357460000000, '', '{}');
INSERT INTO public.session_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 22, 1798745987079794, 'noted', '\x0a056e6f746564122a52656d656d6265723a2054686520736865642773206b657920697320756e6465722074686520706f742e220867617264656e657232077475726e6c6f67380140034816520b0883dfdad90610d09e86265a0c0883dfdad90610c0b68b930260016a00b00101', '\x0a6e0a056e6f746564122a52656d656d6265723a2054686520736865642773206b657920697320756e6465722074686520706f742e220867617264656e657232077475726e6c6f67380140034816520b0883dfdad90610d09e86265a0c0883dfdad90610c0b68b930260016a00b00101121472756e2d6439336465303963613933663635653828043a0561672d75693a0661692d73646b4004', 1798745987576904, '', '{}');
INSERT INTO public.session_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 7, 1798745988734548, 'fresh', '\x0a056672657368120d4973206974207365616c65643f380140034807520c0884dfdad90610a0a0a1de025a0c0884dfdad90610a0a0a1de026001b00101', '\x0a3d0a056672657368120d4973206974207365616c65643f380140034807520c0884dfdad90610a0a0a1de025a0c0884dfdad90610a0a0a1de026001b0010112017228044002', 1798745988734548, '', '{}');
INSERT INTO public.session_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9eb9-70b2-af4b-ce7da6e048b0', 3, 1798745988788784, 'open', '\x0a046f70656e380240014803520c0884dfdad9061080c78ff8025a0c0884dfdad9061080c78ff8026001', '\x0a2a0a046f70656e380240014803520c0884dfdad9061080c78ff8025a0c0884dfdad9061080c78ff80260011201721a170a017212120801220e120c120a0a06616e7377657210022232080210031a01722a06616e73776572300138024801520a12084265666f72652c20620c0884dfdad9061080c78ff80298010128044a100a0172120b080110b0e4cffdb2fe9803', 1798745988788784, '', '{}');
INSERT INTO public.session_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 12, 1798745988857770, 'waiting', '\x0a0777616974696e67121a52656d656d6265723a20546865206761746520737469636b732e220867617264656e657232077475726e6c6f6738034001480c520c0884dfdad9061090908299035a0c0885dfdad90610a8f0bf870360016a00aa01280a115768617420646f20796f75206b6e6f773f100c1a115768617420646f20796f75206b6e6f773fb00101', '\x0a8c010a0777616974696e67121a52656d656d6265723a20546865206761746520737469636b732e220867617264656e657232077475726e6c6f6738034001480c520c0884dfdad9061090908299035a0c0885dfdad90610a8f0bf870360016a00aa01280a115768617420646f20796f75206b6e6f773f100c1a115768617420646f20796f75206b6e6f773fb00101121472756e2d306236386561643430633633303163361a300a1472756e2d3062363865616434306336333031633612180803221412121a100a0c617070726f76616c2d352e30100b229d01080b100b1a1472756e2d30623638656164343063363330316336302138034801620c0885dfdad9061088cb84c8027a6a0a0c617070726f76616c2d352e3010011a0663616c6c2d32220872656d656d6265722a2952756e2072656d656d626572207b226e6f7465223a22546865206761746520737469636b732e227d3f321b7b226e6f7465223a22546865206761746520737469636b732e227d98010328043a0561672d75693a0661692d73646b40044a6d0a1472756e2d306236386561643430633633303163361255080310aaffd3fdb2fe98031a0867617264656e6572320d0a617070726f76616c2d352e303a2f0a070a63616c6c2d32122408091a0872656d656d62657220b5e584feb2fe98033a0d0a617070726f76616c2d352e30', 1798745989821033, '', '{}');
INSERT INTO public.session_summaries VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 5, 1798745989879908, 'unclaimed', '\x0a09756e636c61696d65641211497320616e79626f64792074686572653f22076f757473696465380240014805520c0885dfdad90610a0a9c9a3035a0c0885dfdad90610a0a9c9a3036001b00101', '\x0a4e0a09756e636c61696d65641211497320616e79626f64792074686572653f22076f757473696465380240014805520c0885dfdad90610a0a9c9a3035a0c0885dfdad90610a0a9c9a3036001b00101121472756e2d313139356164313064616638363436651a1c0a1472756e2d31313935616431306461663836343665120408032200280440044a2c0a1472756e2d313139356164313064616638363436651214080310e4b092feb2fe98031a076f757473696465', 1798745989879908, '', '{}');
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 1798745986330284, 56, 1798745986340207, 1, 'every-body', '\x0a077475726e6c6f67100138354001480158016204d0b2253bc20203616461', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9546-70de-ae75-6d4ebf6dc683', 1798745986376862, 22, 1798745986383920, 1, 'fork', '\x0a077475726e6c6f676204d0b2253ba2010e0a0a65766572792d626f64791014aa0104666f726bc20203616461', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95a6-7363-8bb9-df8c637a6d54', 1798745986470797, 4, 1798745986472268, 1, 'large', '\x0a077475726e6c6f674001', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95c8-72e7-ab51-78b6155cd67a', 1798745986504126, 4, 1798745986505508, 1, 'violated', '\x0a077475726e6c6f674001', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9602-7685-99bb-5a037537d0b5', 1798745986533099, 0, 1798745986563304, 1, 'deleted', '\x', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 1798745986616605, 55, 1798745986618692, 1, 'turnlog', '\x0a077475726e6c6f671001383540016204d0b2253bc20203616461', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9654-7055-be3e-ee19b2f0db4b', 1798745986644489, 8, 1798745986646060, 1, 'ksadk', '\x0a056b7361646b4001', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 1798745986681657, 18, 1798745986683228, 1, 'opencode', '\x0a086f70656e636f6465400152086f70656e636f6465', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 1798745986722838, 24, 1798745986724671, 1, 'claude-code', '\x0a12636c617564652d636f64652d73747265616d4001520b636c617564652d636f6465', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 1798745986755726, 12, 1798745986757306, 1, 'codex', '\x0a0a636f6465782d65786563220708c8011028203c40015205636f646578', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 1798745986784653, 35, 1798745986983438, 1, 'ag-ui', '\x0a0561672d75694001520561672d7569', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-97e4-718c-90d7-3958dc04e71b', 1798745987044215, 4, 1798745987045616, 1, 'recording', '\x0a077475726e6c6f67400152097265636f7264696e67', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 1798745987576876, 22, 1798745987578472, 1, 'noted', '\x0a077475726e6c6f67520867617264656e6572', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9e82-74cc-ad3b-a5a2fd545b0b', 1798745988734554, 7, 1798745988751526, 1, 'fresh', '\x0a077475726e6c6f674001', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9eb9-70b2-af4b-ce7da6e048b0', 1798745988822777, 3, 1798745988828712, 1, 'open', '\x0a077475726e6c6f67288a084001', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 1798745989821151, 12, 1798745989826981, 1, 'waiting', '\x0a077475726e6c6f671a650a115768617420646f20796f75206b6e6f773f100c1a1472756e2d31626664653665353664346437363430f2013730302d34346135343661343965646264636237303836626462356162333232643463662d316135323431376361323633396335302d3031520867617264656e6572', NULL, NULL, NULL);
INSERT INTO public.sessions VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-a2f7-74de-93be-1b9761f8d8e1', 1798745989880025, 5, 1798745989891019, 1, 'unclaimed', '\x0a077475726e6c6f6752076f757473696465', NULL, NULL, NULL);
INSERT INTO public.steps VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 2, 5, 1798745986276029, 0, NULL, 7, 1, 0, false, true, 'm', '');
INSERT INTO public.steps VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 2, 9, 1798745986276029, 0, NULL, 0, 1, 0, true, false, 'almanac', '');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 2, 5, 1798745986616630, 0, NULL, 7, 1, 0, false, true, 'm', '');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 2, 9, 1798745986616630, 0, NULL, 0, 1, 0, true, false, 'almanac', '');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 1, 7, 1798198619030000, 285000, NULL, 0, 1, 0, true, false, 'bash', 'opencode');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 1, 12, 1798198619432000, NULL, NULL, 30, 1, 0, false, false, 'mock-model', 'opencode');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 1, 17, 1798198620129000, NULL, NULL, 30, 1, 0, false, false, 'mock-model', 'opencode');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 2, 6, 1798745986755707, 0, NULL, 0, 1, 0, true, false, 'command_execution', 'codex');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 2, 11, 1798745986755707, NULL, NULL, 60, 1, 0, false, false, '', 'codex');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 1, 9, 1798198685783000, 498000, NULL, 0, 1, 0, true, false, 'Read', 'claude-code');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 1, 16, 1798198686394000, 539000, NULL, 0, 1, 0, true, false, 'Bash', 'claude-code');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 1, 23, 1798198687301000, NULL, NULL, 90, 3, 0, false, false, 'claude-sonnet-4-5', 'claude-code');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 1, 16, 1798198600560000, 160000, NULL, 0, 1, 0, true, false, 'read', 'ag-ui');
INSERT INTO public.steps VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 1, 26, 1798198601000000, NULL, NULL, 30, 1, 0, false, false, 'mock-model', 'ag-ui');
INSERT INTO public.steps VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 3, 6, 1798745987343423, 24523, 10063, 0, 1, 0, false, false, 'm', 'gardener');
INSERT INTO public.steps VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 3, 10, 1798745987510567, 26762, NULL, 0, 1, 0, true, false, 'remember', 'gardener');
INSERT INTO public.steps VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 3, 17, 1798745987550902, 19501, 12081, 0, 1, 0, false, false, 'm', 'gardener');
INSERT INTO public.steps VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 3, 6, 1798745989614361, 56350, 42908, 0, 1, 0, false, false, 'm', 'gardener');
INSERT INTO public.steps VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 3, 9, 1798745989657269, NULL, NULL, 0, 1, 0, true, false, 'remember', 'gardener');
INSERT INTO public.stored_sizes VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1126099, 1128488, 1128488, 1798745995499186, 1798745996504808);
INSERT INTO public.stored_sizes VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 5276, 0, 0, 1798745996865811, 1798745997866997);
INSERT INTO public.tenants VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 'acme', 1798745985532932, NULL);
INSERT INTO public.tenants VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', 'globex', 1798745985582443, NULL);
INSERT INTO public.tenants VALUES ('b44f8f6f-99df-421a-8335-3566985400e8', 'initech', 1798745985627155, 1798745985670413);
INSERT INTO public.usage_reports VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-94e3-779b-bd4d-4928fe9f5629', 35, 1798745986276029, 20, 80, 0, 7, 0, 0.0125, 'm', false, NULL, false, 'every-body', 'ada', '', 1);
INSERT INTO public.usage_reports VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9638-765f-a61a-cc36ccead551', 35, 1798745986616630, 20, 80, 0, 7, 0, 0.0125, 'm', false, NULL, false, 'turnlog', 'ada', '', 1);
INSERT INTO public.usage_reports VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 12, 1798198619432000, 100, 20, 0, 30, 0, 0.000756, 'mock-model', false, '5de01ecd9bd9bb12', false, 'opencode', '', 'opencode', 1);
INSERT INTO public.usage_reports VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9672-7603-8189-f4326618d31d', 17, 1798198620129000, 100, 20, 0, 30, 0, 0.000756, 'mock-model', false, 'cf6de400ea2b32ee', false, 'opencode', '', 'opencode', 1);
INSERT INTO public.usage_reports VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-9696-7208-a136-d56efbbaeff0', 23, 1798198687301000, 300, 60, 15, 90, 0, 0.00232425, 'claude-sonnet-4-5', false, NULL, false, 'claude-code', '', 'claude-code', 3);
INSERT INTO public.usage_reports VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96c3-726d-a91b-0022790e27bc', 11, 1798745986755707, 200, 40, 0, 60, 0, NULL, '', false, NULL, false, 'codex', '', 'codex', 1);
INSERT INTO public.usage_reports VALUES ('88b3a53b-b2a7-4c1d-9435-fb19c41b03d6', '01a2cd9d-96e0-7692-a42c-a65b9fcc98d0', 26, 1798198601000000, 95, 20, 5, 20, 10, NULL, 'mock-model', false, NULL, false, 'ag-ui', '', 'ag-ui', 1);
INSERT INTO public.usage_reports VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 11, 1798745987367946, 0, 0, 0, 0, 0, NULL, 'm', false, '75716a2d007cbc809b8af7de69c935f7', true, 'noted', '', 'gardener', 1);
INSERT INTO public.usage_reports VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9807-73f1-b600-c72a2c4eb95d', 21, 1798745987570403, 0, 0, 0, 0, 0, NULL, 'm', false, '559a354289c6280a4614b2f9fc00e332', true, 'noted', '', 'gardener', 1);
INSERT INTO public.usage_reports VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-9efe-7000-858b-fd9f4370d6ec', 10, 1798745989670711, 0, 0, 0, 0, 0, NULL, 'm', false, '7100ac1eea0b007e5d079376f965bd2c', true, 'waiting', '', 'gardener', 1);
INSERT INTO public.webhooks VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', 1798745989982267, 'wh_934089d8ae66461185f1148c26951a3d', 'http://127.0.0.1:9/hook', 'session.deleted', '', '\x013bef98dd6b73a8704f750f8c0bac748021efc37aabf775a9805b84a9b6421e0cabcaade314b1e7f25ef2c333e299eef82887b2182519e938511ac4a17e40091b6ae279ed4533be17ee71b346546dabb334d1a88001f1f1ed0944a9e37e67a981b6dc457244f328ed35c60ee2107f3e170a6e0df9b9e0acdc90aaae63e75238a834a510f4f5f8b0cb0ad3537be46fce5791b8e315958014165b20e3997b23a459926a3b1df681e3b64b');
INSERT INTO public.workspace_erasures VALUES ('dd01b1c6-1ced-426e-a97c-755eda2fe9d3', '01a2cd9d-95e5-7529-a5c3-6f27e07ed455', 1798745986566144);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (tenant_id, name, version);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (tenant_id, key_id);
ALTER TABLE ONLY public.audit_entries
    ADD CONSTRAINT audit_entries_pkey PRIMARY KEY (tenant_id, time_us, entry_id);
ALTER TABLE ONLY public.blob_references
    ADD CONSTRAINT blob_references_pkey PRIMARY KEY (tenant_id, session_uuid, blob_id);
ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT blobs_pkey PRIMARY KEY (tenant_id, blob_id);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (tenant_id, holder, period);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (tenant_id, "position");
ALTER TABLE ONLY public.context_checkpoints
    ADD CONSTRAINT context_checkpoints_pkey PRIMARY KEY (tenant_id, session_uuid, seq);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (tenant_id, webhook_id, "position");
ALTER TABLE ONLY public.end_user_secrets
    ADD CONSTRAINT end_user_secrets_pkey PRIMARY KEY (tenant_id, end_user, name);
ALTER TABLE ONLY public.erased_end_users
    ADD CONSTRAINT erased_end_users_pkey PRIMARY KEY (tenant_id, name_sha256);
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (tenant_id, session_uuid);
ALTER TABLE ONLY public.feedback
    ADD CONSTRAINT feedback_pkey PRIMARY KEY (tenant_id, session_uuid, run_id, name, actor);
ALTER TABLE ONLY public.feeds
    ADD CONSTRAINT feeds_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY public.history_checkpoints
    ADD CONSTRAINT history_checkpoints_pkey PRIMARY KEY (tenant_id, session_uuid, seq);
ALTER TABLE ONLY public.identity_providers
    ADD CONSTRAINT identity_providers_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY public.log
    ADD CONSTRAINT log_pkey PRIMARY KEY (tenant_id, session_uuid, first_seq);
ALTER TABLE ONLY public.loose_objects
    ADD CONSTRAINT loose_objects_pkey PRIMARY KEY (tenant_id, object_id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (tenant_id, session_uuid, seq);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (tenant_id, note_id);
ALTER TABLE ONLY public.quotas
    ADD CONSTRAINT quotas_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY public.rate_buckets
    ADD CONSTRAINT rate_buckets_pkey PRIMARY KEY (tenant_id, quota);
ALTER TABLE ONLY public.retentions
    ADD CONSTRAINT retentions_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY public.rewinds
    ADD CONSTRAINT rewinds_pkey PRIMARY KEY (tenant_id, session_uuid, seq);
ALTER TABLE ONLY public.run_reservations
    ADD CONSTRAINT run_reservations_pkey PRIMARY KEY (tenant_id, reservation_id);
ALTER TABLE ONLY public.run_summaries
    ADD CONSTRAINT run_summaries_pkey PRIMARY KEY (tenant_id, session_uuid, first_seq);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (tenant_id, session_uuid, run_id);
ALTER TABLE ONLY public.search_terms
    ADD CONSTRAINT search_terms_pkey PRIMARY KEY (tenant_id, session_uuid, seq);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (tenant_id, name);
ALTER TABLE ONLY public.session_events
    ADD CONSTRAINT session_events_pkey PRIMARY KEY (tenant_id, session_uuid, event_id);
ALTER TABLE ONLY public.session_facets
    ADD CONSTRAINT session_facets_pkey PRIMARY KEY (tenant_id, session_uuid, facet);
ALTER TABLE ONLY public.session_summaries
    ADD CONSTRAINT session_summaries_pkey PRIMARY KEY (tenant_id, session_uuid);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (tenant_id, session_id);
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (tenant_id, session_uuid, run_seq, seq, ordinal);
ALTER TABLE ONLY public.stored_sizes
    ADD CONSTRAINT stored_sizes_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY public.stream_counts
    ADD CONSTRAINT stream_counts_pkey PRIMARY KEY (tenant_id, replica_id);
ALTER TABLE ONLY public.sweep_claims
    ADD CONSTRAINT sweep_claims_pkey PRIMARY KEY (tenant_id, session_uuid, run_id);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_name_key UNIQUE (name);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (tenant_id);
ALTER TABLE ONLY public.unindexed
    ADD CONSTRAINT unindexed_pkey PRIMARY KEY (tenant_id, session_uuid, seq, cursor_seq);
ALTER TABLE ONLY public.unprojected
    ADD CONSTRAINT unprojected_pkey PRIMARY KEY (tenant_id, session_uuid, seq);
ALTER TABLE ONLY public.unrebuilt
    ADD CONSTRAINT unrebuilt_pkey PRIMARY KEY (tenant_id, session_id);
ALTER TABLE ONLY public.usage_reports
    ADD CONSTRAINT usage_reports_pkey PRIMARY KEY (tenant_id, session_uuid, seq);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (tenant_id, webhook_id);
ALTER TABLE ONLY public.workspace_erasures
    ADD CONSTRAINT workspace_erasures_pkey PRIMARY KEY (tenant_id, session_uuid);
ALTER TABLE ONLY public.workspace_sizes
    ADD CONSTRAINT workspace_sizes_pkey PRIMARY KEY (tenant_id, session_uuid);
CREATE INDEX audit_entries_by_time ON public.audit_entries USING btree (time_us, entry_id);
CREATE INDEX blob_references_by_blob ON public.blob_references USING btree (tenant_id, blob_id);
CREATE INDEX blobs_due ON public.blobs USING btree (due_time_us) WHERE (due_time_us IS NOT NULL);
CREATE INDEX blobs_in_objects ON public.blobs USING btree (object_id) WHERE (object_id IS NOT NULL);
CREATE INDEX deliveries_due ON public.deliveries USING btree (tenant_id, webhook_id, due_time_us) WHERE (status = 1);
CREATE INDEX erasures_in_turn ON public.erasures USING btree (turn_time_us);
CREATE INDEX loose_objects_due ON public.loose_objects USING btree (due_time_us);
CREATE INDEX notes_by_age ON public.notes USING btree (tenant_id, create_time_us, note_id);
CREATE INDEX notes_by_end_user ON public.notes USING btree (tenant_id, end_user, agent);
CREATE UNIQUE INDEX notes_by_session ON public.notes USING btree (tenant_id, session_uuid, workspace, end_user, agent, note_sha256);
CREATE INDEX notes_by_workspace ON public.notes USING btree (tenant_id, workspace);
CREATE INDEX run_summaries_awaiting ON public.run_summaries USING btree (tenant_id, start_us, session_uuid, first_seq) WHERE awaits_person;
CREATE INDEX run_summaries_by_start ON public.run_summaries USING btree (tenant_id, start_us, session_uuid, first_seq);
CREATE INDEX runs_by_deadline ON public.runs USING btree (deadline_us) WHERE (deadline_us IS NOT NULL);
CREATE INDEX runs_in_order ON public.runs USING btree (tenant_id, session_uuid, first_seq) WHERE (first_seq > 0);
CREATE INDEX runs_running ON public.runs USING btree (tenant_id, session_uuid) WHERE (deadline_us IS NOT NULL);
CREATE INDEX runs_unsealed ON public.runs USING btree (unsealed_since_us) WHERE ((deadline_us IS NULL) AND (unsealed_since_us IS NOT NULL));
CREATE INDEX runs_waiting ON public.runs USING btree (worker_pool, tenant_id, waiting_since_us) WHERE (worker_pool IS NOT NULL);
CREATE INDEX search_terms_by_term ON public.search_terms USING gin (terms) WITH (gin_pending_list_limit='1024');
CREATE INDEX session_facets_by_age ON public.session_facets USING btree (tenant_id, facet, create_time_us, session_uuid);
CREATE INDEX session_summaries_by_activity ON public.session_summaries USING btree (tenant_id, update_time_us, session_uuid);
CREATE INDEX session_summaries_by_age ON public.session_summaries USING btree (tenant_id, create_time_us, session_uuid);
CREATE INDEX sessions_set_aside ON public.sessions USING btree (set_aside_format) WHERE (set_aside_format IS NOT NULL);
CREATE INDEX steps_by_start ON public.steps USING btree (tenant_id, is_tool, start_us);
CREATE INDEX unpublished_changes_in_order ON public.unpublished_changes USING btree (tenant_id, version, ordinal);
CREATE INDEX usage_reports_by_end_user ON public.usage_reports USING btree (tenant_id, end_user, time_us) WHERE (end_user <> ''::text);
CREATE INDEX usage_reports_by_name ON public.usage_reports USING btree (tenant_id, session_id) WHERE (NOT metered);
CREATE INDEX usage_reports_by_response ON public.usage_reports USING btree (tenant_id, response_id, time_us, session_uuid) WHERE (response_id IS NOT NULL);
CREATE INDEX usage_reports_by_time ON public.usage_reports USING btree (tenant_id, time_us);
CREATE INDEX workspace_erasures_in_turn ON public.workspace_erasures USING btree (turn_time_us);
CREATE TRIGGER drop_object AFTER DELETE OR UPDATE OF object_id ON public.blobs FOR EACH ROW WHEN ((old.object_id IS NOT NULL)) EXECUTE FUNCTION public.drop_blob_object();
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id);
ALTER TABLE ONLY public.blob_references
    ADD CONSTRAINT blob_exists FOREIGN KEY (tenant_id, blob_id) REFERENCES public.blobs(tenant_id, blob_id);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_tenant_id_webhook_id_fkey FOREIGN KEY (tenant_id, webhook_id) REFERENCES public.webhooks(tenant_id, webhook_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.end_user_secrets
    ADD CONSTRAINT end_user_secrets_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.erased_end_users
    ADD CONSTRAINT erased_end_users_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.feeds
    ADD CONSTRAINT feeds_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.identity_providers
    ADD CONSTRAINT identity_providers_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id);
ALTER TABLE ONLY public.quotas
    ADD CONSTRAINT quotas_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.rate_buckets
    ADD CONSTRAINT rate_buckets_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.retentions
    ADD CONSTRAINT retentions_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id);
ALTER TABLE ONLY public.run_reservations
    ADD CONSTRAINT run_reservations_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id);
ALTER TABLE ONLY public.stored_sizes
    ADD CONSTRAINT stored_sizes_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.stream_counts
    ADD CONSTRAINT stream_counts_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenants(tenant_id) ON DELETE CASCADE;
