//! A session's read models in brief, as they are stored or as projections would leave them.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest as _, Sha256};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::{Message, Rewound};

use super::activity::{RunSummary, Step};
use super::facets::{facets, facts_of, labels};
use super::feedback::identity;
use super::index::{TITLE_SEQ, is_searched, title_entry};
use crate::{Connection, Projection, Result, SessionRef, to_sql};

type Hash = [u8; 32];

/// Hashes stand for content, so its size goes by the number of messages and not by their length.
#[derive(Debug, Default)]
pub struct Digest {
    /// The seq that the read models have reached.
    pub cursor_seq: u64,
    /// The name, the time of creation, the summary and the checkpoint.
    summary: Option<(String, i64, Hash, Hash)>,
    facets: BTreeSet<(Vec<u8>, i64)>,
    /// The end user and the labels.
    described: (String, Vec<Vec<u8>>),
    runs: BTreeMap<i64, RunSummary>,
    steps: BTreeMap<(i64, i32), Step>,
    /// The role and the terms of each entry that is searched.
    terms: BTreeMap<i64, (i32, Hash)>,
    /// The entries whose terms are yet to be stored.
    unindexed: BTreeSet<i64>,
    messages: BTreeMap<i64, MessageDigest>,
    /// The first seq of each.
    rewinds: BTreeMap<i64, i64>,
    /// By run, name and actor.
    feedback: BTreeMap<(String, String, Vec<u8>), FeedbackDigest>,
    usage: BTreeMap<i64, UsageDigest>,
}

#[derive(Debug, PartialEq)]
struct MessageDigest {
    run_id: String,
    run_seq: i64,
    rewind_seq: i64,
    discardable: bool,
    message: Hash,
}

/// The feedback, and its value.
type FeedbackDigest = (Hash, Option<f64>);

/// The time, the model, the response, the tokens, the cost, and whether that is estimated.
type UsageDigest = (i64, String, String, [i64; 5], Option<String>, bool);

impl Digest {
    pub(crate) async fn read(snapshot: &mut Connection, session: SessionRef) -> Result<Digest> {
        let mut digest = Digest::default();

        let summary = "
            SELECT cursor_seq, session_id, create_time_us, sha256(summary), sha256(checkpoint), end_user, labels
            FROM session_summaries WHERE tenant_id = $1 AND session_uuid = $2";
        let summary: Option<(i64, _, _, _, _, _, _)> = session.rows(snapshot, summary).await?.pop();
        if let Some((cursor_seq, session_id, time_us, summary, checkpoint, end_user, labels)) = summary {
            digest.described = (end_user, labels);
            digest.cursor_seq = cursor_seq as u64;
            digest.summary = Some((session_id, time_us, summary, checkpoint));
        }

        let facets =
            "SELECT facet, create_time_us FROM session_facets WHERE tenant_id = $1 AND session_uuid = $2";
        digest.facets.extend(session.rows::<(Vec<u8>, i64)>(snapshot, facets).await?);

        let messages = "
            SELECT seq, run_id, run_seq, rewind_seq, discardable, sha256(message)
            FROM messages WHERE tenant_id = $1 AND session_uuid = $2";
        for (seq, run_id, run_seq, rewind_seq, discardable, message) in
            session.rows(snapshot, messages).await?
        {
            digest.messages.insert(seq, MessageDigest { run_id, run_seq, rewind_seq, discardable, message });
        }

        let terms = "SELECT seq, role, sha256(terms::text::bytea) FROM search_terms WHERE tenant_id = $1 AND session_uuid = $2";
        for (seq, role, terms) in session.rows(snapshot, terms).await? {
            digest.terms.insert(seq, (role, terms));
        }
        let unindexed = "SELECT seq FROM unindexed WHERE tenant_id = $1 AND session_uuid = $2";
        digest
            .unindexed
            .extend(session.rows::<(i64,)>(snapshot, unindexed).await?.into_iter().map(|(seq,)| seq));

        let runs = session
            .rows(snapshot, "SELECT * FROM run_summaries WHERE tenant_id = $1 AND session_uuid = $2")
            .await?;
        let steps =
            session.rows(snapshot, "SELECT * FROM steps WHERE tenant_id = $1 AND session_uuid = $2").await?;
        digest.add_activity(runs, steps);

        let rewinds = "SELECT seq, from_seq FROM rewinds WHERE tenant_id = $1 AND session_uuid = $2";
        digest.rewinds.extend(session.rows::<(i64, i64)>(snapshot, rewinds).await?);

        let feedback = "SELECT run_id, name, actor, sha256(feedback), value FROM feedback WHERE tenant_id = $1 AND session_uuid = $2";
        for (run_id, name, actor, feedback, value) in session.rows(snapshot, feedback).await? {
            digest.feedback.insert((run_id, name, actor), (feedback, value));
        }

        let usage = "
            SELECT seq, time_us, model, coalesce(response_id, ''),
                   ARRAY[input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens],
                   (CASE WHEN cost_usd > 1e308 THEN 1e308 ELSE cost_usd END)::double precision, cost_estimated
            FROM usage_reports WHERE tenant_id = $1 AND session_uuid = $2 AND seq > 0";
        for (seq, time_us, model, response_id, tokens, cost_usd, is_estimated) in
            session.rows(snapshot, usage).await?
        {
            digest.usage.insert(seq, (time_us, model, response_id, tokens, rounded(cost_usd), is_estimated));
        }
        // The ledger is written with the log, and so is ahead of the rest.
        digest.usage.split_off(&(to_sql(digest.cursor_seq) + 1));
        Ok(digest)
    }

    /// Does what [`crate::Store::save_projections`] does to the tables, and then the indexer with `terms_of`.
    pub fn apply(&mut self, projection: &Projection, terms_of: impl Fn(&Message) -> Vec<i32>) {
        let indexed = |entry: &Message| (entry.role, hash_terms(&terms_of(entry)));
        let Projection { summary, checkpoint, .. } = projection;
        let time_us = summary.create_time.map_or(0, to_micros);

        self.cursor_seq = summary.head_seq;
        self.summary = Some((summary.session_id.clone(), time_us, hash(summary), hash(checkpoint)));
        self.facets = facets(&facts_of(summary)).iter().map(|facet| (facet.to_vec(), time_us)).collect();

        self.described = (summary.end_user.clone(), labels(summary));
        self.terms.insert(TITLE_SEQ, indexed(&title_entry(summary)));

        for row in &projection.upserted {
            match is_searched(row) {
                true => self.terms.insert(to_sql(row.message.seq), indexed(&row.message)),
                false => self.terms.remove(&to_sql(row.message.seq)),
            };
            let digest = MessageDigest {
                run_id: row.message.run_id.clone(),
                run_seq: to_sql(row.message.run_seq),
                rewind_seq: to_sql(row.rewind_seq),
                discardable: row.discardable,
                message: hash(&row.message),
            };
            self.messages.insert(to_sql(row.message.seq), digest);
        }
        for seq in &projection.removed {
            self.messages.remove(&to_sql(*seq));
        }
        for discarded in &projection.discarded_runs {
            self.messages.retain(|_, message| !(message.discardable && message.run_id == *discarded));
        }
        for (seq, rewound) in &projection.rewinds {
            self.rewind(to_sql(*seq), rewound);
        }

        for (_, feedback) in &projection.feedback {
            match feedback.is_removal() {
                true => self.feedback.remove(&identity(feedback)),
                false => self.feedback.insert(identity(feedback), (hash(feedback), feedback.value)),
            };
        }

        if projection.disowns_usage {
            (self.usage, self.runs, self.steps) = Default::default();
        }
        self.add_activity(projection.runs.clone(), projection.steps.clone());
        for row in &projection.usage {
            let (model, response_id, cost) =
                (row.model.clone(), row.response_id.clone(), rounded(row.usage.cost_usd));
            let digest = (row.time_us, model, response_id, row.tokens(), cost, row.usage.cost_estimated);
            self.usage.insert(to_sql(row.seq), digest);
        }
    }

    fn add_activity(&mut self, runs: Vec<RunSummary>, steps: Vec<Step>) {
        self.runs.extend(runs.into_iter().map(|run| (run.first_seq, run)));
        self.steps.extend(steps.into_iter().map(|step| (step.key(), step)));
    }

    /// The first entry that is searched, and whose stored terms are wrong. The index may lag, and keep what has gone.
    fn first_misindexed(&self, stored: &Digest) -> Option<i64> {
        let is_searched = |seq: &i64| {
            *seq == TITLE_SEQ || self.messages.get(seq).is_some_and(|message| message.rewind_seq == 0)
        };
        let is_right = |seq: &i64, entry: &(i32, Hash)| match stored.terms.get(seq) {
            Some(stored) => stored == entry,
            None => entry.1 == hash_terms(&[]),
        };
        let mut settled =
            self.terms.iter().filter(|(seq, _)| is_searched(seq) && !stored.unindexed.contains(seq));
        settled.find(|(seq, entry)| !is_right(seq, entry)).map(|(seq, _)| *seq)
    }

    fn rewind(&mut self, seq: i64, rewound: &Rewound) {
        if rewound.from_seq > 0 {
            self.rewinds.insert(seq, to_sql(rewound.from_seq));
        }

        for (own_seq, message) in self.messages.range_mut(to_sql(rewound.first_seq()).min(seq)..seq) {
            let is_taken = rewound.takes_run(message.run_seq as u64)
                || rewound.item_seqs().any(|item_seq| to_sql(item_seq) == *own_seq);
            if is_taken && message.rewind_seq == 0 {
                message.rewind_seq = seq;
            }
        }
    }

    /// Names the parts in which the stored read models, `other`, differ from these.
    pub fn differences(&self, other: &Digest) -> Vec<String> {
        let parts = [
            (self.summary != other.summary).then(|| "the summary".to_owned()),
            (self.facets != other.facets || self.described != other.described)
                .then(|| "what the session is filtered by".to_owned()),
            first_difference(&self.messages, &other.messages).map(|seq| format!("the message at seq {seq}")),
            self.first_misindexed(other).map(|seq| format!("what seq {seq} is found by")),
            first_difference(&self.runs, &other.runs).map(|seq| format!("the run at seq {seq}")),
            first_difference(&self.steps, &other.steps).map(|(seq, _)| format!("the step at seq {seq}")),
            first_difference(&self.rewinds, &other.rewinds).map(|seq| format!("the rewind at seq {seq}")),
            (self.feedback != other.feedback).then(|| "the feedback".to_owned()),
            first_difference(&self.usage, &other.usage).map(|seq| format!("the usage at seq {seq}")),
        ];
        parts.into_iter().flatten().collect()
    }
}

fn hash(message: &impl prost::Message) -> Hash {
    Sha256::digest(message.encode_to_vec()).into()
}

fn hash_terms(terms: &[i32]) -> Hash {
    let words: Vec<String> = terms.iter().map(i32::to_string).collect();
    Sha256::digest(format!("{{{}}}", words.join(","))).into()
}

/// Postgres keeps 15 digits of a cost, and no sign on a zero.
fn rounded(cost_usd: Option<f64>) -> Option<String> {
    cost_usd.map(|cost| format!("{:.14e}", cost.min(1e308) + 0.0))
}

fn first_difference<K: Copy + Ord, T: PartialEq>(left: &BTreeMap<K, T>, right: &BTreeMap<K, T>) -> Option<K> {
    left.keys().chain(right.keys()).filter(|seq| left.get(seq) != right.get(seq)).min().copied()
}
