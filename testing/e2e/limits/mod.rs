//! Every limit at its edge: the value at the limit is accepted, and one more is refused by name and stores nothing.

mod agents;
mod openai;
mod session;
mod tenant;
mod transport;

use std::fmt::Debug;
use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use prost::Message;
use sqlx::PgPool;
use turnlog_client::{Client, Error};
use turnlog_core::limits::{self, Limit};
use turnlog_testbed::Cluster;

use crate::harness::{cluster, soon};

struct Case {
    limit: Limit,
    name: &'static str,
    run: for<'a> fn(&'a Edge) -> LocalBoxFuture<'a, ()>,
}

macro_rules! cases {
    ($($limit:ident: $case:path,)+) => {
        &[$(Case { limit: limits::$limit, name: stringify!($case), run: |edge| $case(edge).boxed_local() }),+]
    };
}

const CASES: &[Case] = cases! {
    ID_BYTES: session::ids,
    CAPTION_BYTES: session::captions,
    LABELS: session::labels,
    PART_BYTES: transport::payloads,
    EVENT_BYTES: transport::event,
    OPEN_BYTES: session::open_items,
    WAITS: session::waits,
    PARTS: session::parts,
    ITEM_REFS: session::item_refs,
    REQUEST_BYTES: transport::request,
    REQUEST_BYTES: transport::line_of_an_import,
    BATCH_EVENTS: transport::batch,
    FEEDBACK: session::feedback,
    COMMENT_BYTES: session::comment,
    FORMER_END_USERS: session::former_end_users,
    RUN_EVENTS: session::run_events,
    RUNNING_RUNS: session::running_runs,
    QUEUED_INPUTS: session::queue,
    TAKEOVERS: session::takeovers,
    STREAM_SESSIONS: transport::sessions_of_a_stream,
    AGENT_BYTES: tenant::agent,
    SECRET_BYTES: tenant::secret,
    SECRETS: tenant::secrets,
    KEYS: tenant::keys,
    TOKEN_BYTES: tenant::token,
    TOKEN_LIFETIME_MS: tenant::token_lifetime,
    NOTE_BYTES: tenant::note,
    NOTES: tenant::notes,
    SUB_AGENTS: agents::sub_agents,
    SUB_AGENT_DEPTH: agents::depth,
    SUB_AGENT_CALLS: agents::calls,
    PARALLEL_CALLS: agents::parallel_calls,
    ANSWER_BYTES: agents::answer,
    WEBHOOKS: tenant::webhooks,
    IDENTITY_PROVIDER_BYTES: tenant::identity_provider,
    WEBHOOK_URL_BYTES: tenant::webhook_url,
    INPUT_BYTES: openai::input,
    INPUT_ITEMS: openai::items,
    TRANSCRIPTS: openai::transcripts,
    QUERY_BYTES: tenant::query,
};

#[test]
fn every_limit_has_a_case() {
    for limit in limits::ALL {
        assert!(CASES.iter().any(|case| case.limit.name == limit.name), "{} has no case", limit.name);
    }
}

#[tokio::test]
async fn each_limit_is_accepted_and_one_more_is_refused_by_name_and_stores_nothing() {
    let cluster = cluster().env("TURNLOG_SECRET_KEY", "k".repeat(32)).start().await.unwrap();
    let database = PgPool::connect(cluster.database_url()).await.unwrap();
    let mut failed: Vec<&str> = Vec::new();

    for Case { limit, name, run } in CASES {
        let tenant = cluster.tenant(name).await.unwrap();
        let (client, api_key) = (tenant.client, tenant.api_key);
        let edge =
            Edge { limit: *limit, cluster: &cluster, database: &database, client, api_key, tenant: name };
        failed.extend(AssertUnwindSafe(run(&edge)).catch_unwind().await.err().map(|_| *name));
    }
    assert!(failed.is_empty(), "these cases failed: {failed:?}");
}

/// One limit, and a new tenant to try it in.
struct Edge<'a> {
    limit: Limit,
    cluster: &'a Cluster,
    database: &'a PgPool,
    client: Client,
    api_key: String,
    tenant: &'a str,
}

impl Edge<'_> {
    /// Tries a call with one more than the limit, and then with the limit.
    async fn try_both<T: Debug, E: Into<Error> + Debug>(
        &self,
        call: impl AsyncFn(usize) -> Result<T, E>,
    ) -> T {
        self.refuses(call(self.limit.max + 1)).await;
        soon("the call at the limit", call(self.limit.max)).await.unwrap()
    }

    async fn refuses<T: Debug>(&self, call: impl Future<Output = Result<T, impl Into<Error>>>) {
        let before = self.stored().await;
        let error: Error = soon("the refusal", call).await.map_err(Into::into).unwrap_err();

        assert_eq!(error.reason(), Some("limit_exceeded"), "{error}");
        self.assert_named(&error);
        assert_eq!(self.stored().await, before, "something was stored despite {error}");
    }

    fn assert_named(&self, error: &Error) {
        assert!(error.message().contains(&format!("{} is {}", self.limit.name, self.limit.max)), "{error}");
    }

    /// How many there are of each thing that a call can store.
    async fn stored(&self) -> Vec<i64> {
        let counts = sqlx::query_scalar(
            "SELECT ARRAY[
                 (SELECT count(*) FROM sessions), (SELECT sum(head_seq)::bigint FROM sessions), count(*),
                 (SELECT count(*) FROM agents), (SELECT count(*) FROM secrets), (SELECT count(*) FROM api_keys),
                 (SELECT count(*) FROM notes), (SELECT count(*) FROM webhooks)
             ]
             FROM blobs",
        );
        let counts: Vec<Option<i64>> = counts.fetch_one(self.database).await.unwrap();
        counts.into_iter().map(Option::unwrap_or_default).collect()
    }
}

/// A text of this many bytes, which has fewer characters.
fn filler(size_bytes: usize) -> String {
    "é".repeat(size_bytes / 2) + &"a".repeat(size_bytes % 2)
}

/// The message that `make` builds around a text, padded to be encoded in exactly this many bytes.
fn padded<M: Message>(size_bytes: usize, make: impl Fn(String) -> M) -> M {
    let excess_bytes = make(filler(size_bytes)).encoded_len() - size_bytes;
    let message = make(filler(size_bytes - excess_bytes));
    assert_eq!(message.encoded_len(), size_bytes);
    message
}
