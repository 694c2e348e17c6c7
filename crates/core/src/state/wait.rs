//! What a run waits for besides its producer, each with a limit of its own.

use std::collections::BTreeMap;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, InteractionRequested, PendingInteraction, WaitKind};

const DEFAULT_IDLE_TIMEOUT_MS: u32 = 10 * 60 * 1_000;
const DEFAULT_INTERACTION_TIMEOUT_MS: u32 = 24 * 60 * 60 * 1_000;
const DEFAULT_TOOL_TIMEOUT_MS: u32 = 60 * 60 * 1_000;
const DEFAULT_WORKER_TIMEOUT_MS: u32 = 10 * 60 * 1_000;

/// How many interactions a run's description lists, and how much of each prompt.
const LISTED_INTERACTIONS: usize = 16;
const LISTED_PROMPT_BYTES: usize = 1_024;

/// One wait and its limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Timer {
    pub kind: WaitKind,
    pub since_us: i64,
    pub limit_ms: u32,
}

impl Timer {
    /// A `limit_ms` of zero means the default for this kind of wait.
    pub fn new(kind: WaitKind, since_us: i64, limit_ms: u32) -> Timer {
        let default_ms = match kind {
            WaitKind::Interaction => DEFAULT_INTERACTION_TIMEOUT_MS,
            WaitKind::Tool => DEFAULT_TOOL_TIMEOUT_MS,
            WaitKind::Worker => DEFAULT_WORKER_TIMEOUT_MS,
            WaitKind::Producer | WaitKind::Unspecified => DEFAULT_IDLE_TIMEOUT_MS,
        };
        Timer { kind, since_us, limit_ms: if limit_ms == 0 { default_ms } else { limit_ms } }
    }

    pub fn deadline_us(&self) -> i64 {
        self.since_us + i64::from(self.limit_ms) * 1_000
    }
}

/// An unresolved interaction.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pending {
    seq: u64,
    pub timer: Timer,
    pub interaction: PendingInteraction,
}

/// The unresolved interactions and the running tools of a run, by scope and id.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Waits {
    interactions: BTreeMap<(String, String), Pending>,
    tools: BTreeMap<(String, String), Timer>,
}

impl Waits {
    pub fn count(&self) -> usize {
        self.interactions.len() + self.tools.len()
    }

    /// The wait whose limit comes first.
    pub fn earliest(&self) -> Option<Timer> {
        let interactions = self.interactions.values().map(|pending| &pending.timer);
        interactions.chain(self.tools.values()).copied().min_by_key(Timer::deadline_us)
    }

    pub fn has_interactions(&self) -> bool {
        !self.interactions.is_empty()
    }

    /// The unresolved interactions, oldest first.
    pub fn interactions(&self) -> Vec<Pending> {
        let mut pending: Vec<_> = self.interactions.values().cloned().collect();
        pending.sort_by_key(|pending| pending.seq);
        pending
    }

    pub fn oldest_interactions(&self) -> Vec<PendingInteraction> {
        self.interactions().into_iter().take(LISTED_INTERACTIONS).map(|pending| pending.interaction).collect()
    }

    /// The wait that `event` began and its id, if it is still going on.
    pub fn begun_by<'a>(&self, event: &'a Event) -> Option<(Timer, &'a str)> {
        let key = |id: &str| (event.scope_id.clone(), id.to_owned());
        let of_interaction = |id: &str| self.interactions.get(&key(id)).map(|pending| pending.timer);

        match event.body.as_ref()? {
            Body::InteractionRequested(request) => {
                let timer = of_interaction(&request.interaction_id)?;
                (timer.kind == WaitKind::Interaction).then_some((timer, &request.interaction_id))
            }
            Body::ToolStarting(tool) => {
                let of_tool = || self.tools.get(&key(&tool.call_id)).copied();
                Some((of_interaction(&tool.interaction_id).or_else(of_tool)?, &tool.call_id))
            }
            _ => None,
        }
    }

    /// Starts every limit again, for a run that resumes: the time it lay interrupted was not spent waiting.
    pub fn restart(&mut self, now_us: i64) {
        let interactions = self.interactions.values_mut().map(|pending| &mut pending.timer);
        interactions.chain(self.tools.values_mut()).for_each(|timer| timer.since_us = now_us);
    }

    pub fn fold(&mut self, event: &Event, now_us: i64) {
        let key = |id: &str| (event.scope_id.clone(), id.to_owned());

        match &event.body {
            Some(Body::InteractionRequested(request)) => {
                let timer = Timer::new(WaitKind::Interaction, now_us, request.timeout_ms);
                let pending = Pending { seq: event.seq, timer, interaction: describe(event, request) };
                self.interactions.insert(key(&request.interaction_id), pending);
            }
            Some(Body::InteractionResolved(resolved)) => {
                drop(self.interactions.remove(&key(&resolved.interaction_id)))
            }
            Some(Body::ToolStarting(tool)) => {
                let timer = Timer::new(WaitKind::Tool, now_us, tool.timeout_ms);

                // A client's tool ends with its interaction, whose limit is now the tool's.
                match self.interactions.get_mut(&key(&tool.interaction_id)) {
                    Some(pending) => (pending.timer, pending.interaction.claimed) = (timer, true),
                    None => drop(self.tools.insert(key(&tool.call_id), timer)),
                }
            }
            Some(Body::ScopeEnded(_)) => {
                self.interactions.retain(|(scope_id, _), _| *scope_id != event.scope_id);
                self.tools.retain(|(scope_id, _), _| *scope_id != event.scope_id);
            }
            _ if event.ends_run() => *self = Waits::default(),
            _ => {
                for part in event.parts() {
                    if let Some(Content::ToolResult(result)) = &part.content {
                        self.tools.remove(&key(&result.call_id));
                    }
                }
            }
        }
    }
}

fn describe(event: &Event, request: &InteractionRequested) -> PendingInteraction {
    let prompt = if request.prompt.is_empty() { &request.subject } else { &request.prompt };

    PendingInteraction {
        scope_id: event.scope_id.clone(),
        interaction_id: request.interaction_id.clone(),
        kind: request.kind,
        call_id: request.call_id.clone(),
        prompt: prompt[..prompt.floor_char_boundary(LISTED_PROMPT_BYTES)].to_owned(),
        claimed: false,
        staff_only: request.staff_only,
    }
}
