//! Charging for a response that is dropped before its end, as it is by a cancel.
//!
//! The provider bills for it, and reports nothing. If it were free here, stopping each answer would get round any budget.

use std::sync::atomic::{AtomicU64, Ordering};

use turnlog_model::response::Event;
use turnlog_proto::v1::Usage;
use turnlog_store::{SessionRef, UsageRow};

use crate::agent::Agent;
use crate::run::Job;

const BYTES_PER_TOKEN: u64 = 4;

/// Whom a session's usage is entered under.
#[derive(Clone)]
pub struct Payer {
    pub session: SessionRef,
    pub end_user: String,
}

/// Enters an estimate in the ledger when it is dropped, unless it has been settled.
pub struct Meter<'a> {
    job: &'a Job<'a>,
    agent: &'a Agent,
    payer: Payer,
    /// Names the request within its session.
    seq: u64,
    /// Zero until the request is sent, and again once the log accounts for it.
    prompt_tokens: AtomicU64,
    output_bytes: AtomicU64,
}

impl<'a> Meter<'a> {
    pub fn new(job: &'a Job<'a>, agent: &'a Agent, payer: Payer, seq: u64) -> Meter<'a> {
        Meter { job, agent, payer, seq, prompt_tokens: AtomicU64::new(0), output_bytes: AtomicU64::new(0) }
    }

    pub fn start(&self, prompt_tokens: u64) {
        self.prompt_tokens.store(prompt_tokens, Ordering::Relaxed);
    }

    pub fn count(&self, event: &Event) {
        if let Event::Delta { text, .. } = event {
            self.output_bytes.fetch_add(text.len() as u64, Ordering::Relaxed);
        }
    }

    pub fn settle(&self) {
        self.start(0);
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        let (input_tokens @ 1.., output_bytes) =
            (*self.prompt_tokens.get_mut(), *self.output_bytes.get_mut())
        else {
            return;
        };
        let (claim, Payer { session, end_user }) = (self.job.claim, self.payer.clone());

        let row = UsageRow {
            seq: self.seq,
            time_us: 0,
            model: self.agent.model.clone(),
            response_id: String::new(),
            usage: self.agent.priced(Usage {
                input_tokens,
                output_tokens: output_bytes.div_ceil(BYTES_PER_TOKEN),
                ..Usage::default()
            }),
            end_user,
            agent: claim.claimed.agent.as_ref().map(|agent| agent.name.clone()).unwrap_or_default(),
            is_metered: true,
            request_count: 1,
        };
        let (store, session_id) = (self.job.runner.host.store.clone(), claim.key.id().to_owned());
        tokio::spawn(async move {
            if let Err(error) = store.add_unreported_usage(session, &session_id, &row).await {
                tracing::warn!(%error, "the usage of a dropped response is not in the ledger");
            }
        });
    }
}
