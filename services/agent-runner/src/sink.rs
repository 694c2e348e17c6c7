//! A run's writes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use turnlog_core::{Fault, Reason};
use turnlog_journal::Claim;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, ItemCompleted, ItemKind, ItemStarted, Part, Role, Source};

const FRAMEWORK: &str = "turnlog";
/// Two in a row may be lost before the idle timeout is reached.
const KEEP_ALIVES_PER_TIMEOUT: u32 = 3;
const RETRY_DELAY: Duration = Duration::from_millis(250);

/// Writes into one scope of a run.
pub struct Sink<'a> {
    pub claim: &'a Claim,
    scope_id: String,
    progress: Arc<WriteCounters>,
}

/// What all the sinks of a claim share.
struct WriteCounters {
    /// The head at the claim. Any earlier holder that wrote had a lower one, so event ids begin with it.
    claim_seq: u64,
    event_count: AtomicU64,
    head_seq: AtomicU64,
}

impl<'a> Sink<'a> {
    pub fn new(claim: &'a Claim, claim_seq: u64) -> Sink<'a> {
        let progress =
            WriteCounters { claim_seq, event_count: AtomicU64::new(0), head_seq: AtomicU64::new(claim_seq) };
        Sink { claim, scope_id: String::new(), progress: progress.into() }
    }

    /// The sink of a sub-agent.
    pub fn in_scope(&self, scope_id: &str) -> Sink<'a> {
        Sink { claim: self.claim, scope_id: scope_id.to_owned(), progress: self.progress.clone() }
    }

    /// The log up to here has all that has been written.
    pub fn head_seq(&self) -> u64 {
        self.progress.head_seq.load(Ordering::Relaxed)
    }

    pub async fn append(&self, bodies: Vec<Body>) -> Result<(), Fault> {
        self.append_events(self.events(bodies)).await
    }

    /// Appends what [`Sink::events`] has given, in any scopes, as one commit.
    pub async fn append_events(&self, events: Vec<Event>) -> Result<(), Fault> {
        if !events.is_empty() {
            self.wrote(patiently(|| self.claim.append(events.clone())).await?);
        }
        Ok(())
    }

    pub fn events(&self, bodies: Vec<Body>) -> Vec<Event> {
        bodies.into_iter().map(|body| self.event(body)).collect()
    }

    /// It is no error if the message has been withdrawn meanwhile, or never was one that can steer.
    pub async fn take_steering(&self, input_id: &str) -> Result<(), Fault> {
        match patiently(|| self.claim.take_steering(input_id)).await {
            Err(fault) if fault.reason == Reason::InputNotQueued => Ok(()),
            taken => taken.map(|head_seq| self.wrote(head_seq)),
        }
    }

    fn wrote(&self, head_seq: u64) {
        self.progress.head_seq.fetch_max(head_seq, Ordering::Relaxed);
    }

    fn event(&self, body: Body) -> Event {
        let event_id = format!(
            "{}.{}",
            self.progress.claim_seq,
            self.progress.event_count.fetch_add(1, Ordering::Relaxed)
        );
        let run_id = if body.is_of_session() { "" } else { self.claim.run_id() };
        let mut event = Event { scope_id: self.scope_id.clone(), ..Event::new(event_id, run_id, body) };

        // A session takes its framework from the first event that names one.
        if matches!(event.body, Some(Body::ModelRequested(_))) {
            event.source = Some(Source { framework: FRAMEWORK.to_owned(), ..Source::default() }.into());
        }
        event
    }
}

/// A remark that stays in history, and that no model is sent. With the role system, no end user sees it either.
pub fn notice(item_id: String, role: Role, text: String) -> [Body; 2] {
    whole_item(item_id, ItemKind::Status, role, text)
}

/// The events of an item that is one text.
pub fn whole_item(item_id: String, kind: ItemKind, role: Role, text: String) -> [Body; 2] {
    let started = ItemStarted {
        item_id: item_id.clone(),
        kind: kind.into(),
        role: role.into(),
        parts: vec![Part::text("", text)],
        ..ItemStarted::default()
    };
    [Body::ItemStarted(started), Body::ItemCompleted(ItemCompleted { item_id, ..ItemCompleted::default() })]
}

/// Resets the run's idle timeout, until that is refused.
pub async fn keep_alive(claim: &Claim, idle_timeout: Duration) -> Fault {
    loop {
        tokio::time::sleep(idle_timeout / KEEP_ALIVES_PER_TIMEOUT).await;
        if let Err(fault) = patiently(|| claim.keep_alive()).await {
            return fault;
        }
    }
}

/// Retries through an outage, since a tool's result cannot be produced again. Every command is idempotent.
async fn patiently<T, F: Future<Output = Result<T, Fault>>>(send: impl Fn() -> F) -> Result<T, Fault> {
    loop {
        match send().await {
            Err(fault) if fault.is_outage() => tokio::time::sleep(RETRY_DELAY).await,
            outcome => return outcome,
        }
    }
}
