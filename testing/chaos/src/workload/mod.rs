//! The clients. Each fills one session after another until it is stopped, with a viewer on every session.

mod agent;
mod files;
mod producer;
mod rivals;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::TryStreamExt;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::item_updated::Change;
use turnlog_client::v1::{
    AppendResponse, Event, ItemCompleted, ItemKind, ItemStarted, ItemUpdated, Part, RunCompleted, RunStarted,
    SessionEnded,
};

pub use self::agent::BUDGET_TOKENS;
use self::agent::Backend;
use crate::ledger::{Account, Ledger};
use crate::pulse::Pulse;
use crate::stage::Stage;

/// The first of the clients are the producers.
const PRODUCERS: usize = 8;
const ROLES: [(Role, usize); 6] = [
    (Role::Unary, PRODUCERS / 2),
    (Role::Streaming, PRODUCERS / 2),
    (Role::Rivals, 2),
    (Role::User, 4),
    (Role::Spender, 1),
    (Role::Uploader, 1),
];
/// With the faults over, a client that takes longer than this to finish its session is stuck.
const FINISH_LIMIT: Duration = Duration::from_secs(90);

#[derive(Clone, Copy, Debug)]
enum Role {
    Unary,
    Streaming,
    Rivals,
    User,
    Spender,
    Uploader,
}

pub struct Workload {
    shared: Arc<Shared>,
    tasks: JoinSet<()>,
    backend: Backend,
}

struct Shared {
    clients: Vec<Client>,
    pulse: Pulse,
    stopping: CancellationToken,
    giving_up: CancellationToken,
    ledger: Mutex<Ledger>,
}

/// One client's work on one session.
struct Script<'a> {
    number: usize,
    shared: &'a Shared,
    random: &'a mut SmallRng,
    account: Account,
}

impl Workload {
    pub async fn start(stage: &Stage, seed: u64) -> Result<Workload> {
        let clients = stage.clients()?;
        let backend = Backend::start(&clients[0]).await?;
        let (stopping, giving_up, ledger) = Default::default();
        let shared = Arc::new(Shared { clients, pulse: Pulse::new(PRODUCERS), stopping, giving_up, ledger });

        let mut tasks = JoinSet::new();
        let roles = ROLES.into_iter().flat_map(|(role, count)| std::iter::repeat_n(role, count));
        for (number, role) in roles.enumerate() {
            tasks.spawn(play(shared.clone(), role, number, SmallRng::seed_from_u64(seed ^ number as u64)));
        }

        shared.pulse.flowing().await;
        Ok(Workload { shared, tasks, backend })
    }

    pub fn pulse(&self) -> &Pulse {
        &self.shared.pulse
    }

    pub fn has_failed(&self) -> bool {
        !self.shared.ledger().surprises.is_empty()
    }

    /// Lets each client finish its session.
    pub async fn finish(mut self) -> Ledger {
        self.shared.stopping.cancel();
        let all_done = async { while self.tasks.join_next().await.is_some() {} };
        tokio::time::timeout(FINISH_LIMIT, all_done).await.ok();

        self.shared.giving_up.cancel();
        self.tasks.join_all().await;
        Ledger { tool_runs: self.backend.tool_runs(), ..std::mem::take(&mut self.shared.ledger()) }
    }
}

impl Shared {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn play(shared: Arc<Shared>, role: Role, number: usize, mut random: SmallRng) {
    for round in (0..).take_while(|_| !shared.stopping.is_cancelled()) {
        let session_id = format!("{role:?}-{number}-{round}");
        let account = Account { session_id: session_id.clone(), ..Account::default() };
        let mut script = Script { number, shared: &shared, random: &mut random, account };

        let (viewer, mut seen) = (script.any_client(), Vec::new());
        let both = async { tokio::try_join!(script.fill(role), view(viewer, &session_id, &mut seen)) };
        let outcome = shared.giving_up.run_until_cancelled(both).await.context("it never finished").flatten();

        let mut ledger = shared.ledger();
        ledger.sessions.push(Account { seen, ..script.account });
        ledger.surprises.extend(outcome.err().map(|error| format!("{session_id}: {error:#}")));
    }
}

async fn view(client: &Client, session_id: &str, seen: &mut Vec<Event>) -> Result<()> {
    let mut events = client.subscribe(session_id, 0);
    while let Some(event) = events.try_next().await.context("its viewer failed")? {
        seen.push(event);
    }
    Ok(())
}

impl<'a> Script<'a> {
    async fn fill(&mut self, role: Role) -> Result<()> {
        match role {
            Role::Unary => self.produce_by_calls().await?,
            Role::Streaming => self.produce_by_stream().await?,
            Role::Rivals => self.contend().await?,
            Role::User => self.converse().await?,
            Role::Spender => self.spend().await?,
            Role::Uploader => self.attach_files().await?,
        }

        let ending = vec![Event::new("end", "", Body::SessionEnded(SessionEnded::default()))];
        let response = self.any_client().append(&self.account.session_id, ending.clone()).await?;
        self.note(ending, response);
        Ok(())
    }

    fn any_client(&mut self) -> &'a Client {
        &self.shared.clients[self.random.random_range(0..self.shared.clients.len())]
    }

    fn note(&mut self, events: Vec<Event>, response: AppendResponse) {
        let placed = events
            .into_iter()
            .zip(response.receipts)
            .map(|(event, receipt)| Event { seq: receipt.seq, ..event });
        self.account.acknowledged.extend(placed);
    }

    async fn pause(&mut self, longest_ms: u64) {
        tokio::time::sleep(Duration::from_millis(self.random.random_range(0..=longest_ms))).await;
    }
}

/// The events that begin a run and its answer, and those that end them.
fn framing(run_id: &str) -> [Vec<Event>; 2] {
    let item_id = || "answer".to_owned();
    let item = ItemStarted { item_id: item_id(), kind: ItemKind::Message.into(), ..Default::default() };
    let completed = ItemCompleted { item_id: item_id(), ..Default::default() };
    let event = |event_id: &str, body| Event::new(event_id, run_id, body);

    [
        vec![event("start", Body::RunStarted(RunStarted::default())), event("open", Body::ItemStarted(item))],
        vec![
            event("close", Body::ItemCompleted(completed)),
            event("done", Body::RunCompleted(RunCompleted::default())),
        ],
    ]
}

fn delta(run_id: &str, event_id: &str) -> Event {
    let change = Some(Change::Append(Part::text("", format!("{event_id} "))));
    let update = ItemUpdated { item_id: "answer".into(), change, ..Default::default() };
    Event::new(event_id, run_id, Body::ItemUpdated(update))
}
