//! Writing to one scope of a run: sub-agents, interactions, usage and errors.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    CompactionCompleted, CompactionStarted, Decision, Error, ErrorNoted, Event, InteractionRequested,
    InteractionResolved, ItemRef, RunProgress, ScopeEnded, ScopeStarted, Usage, UsageReported,
};
use xxhash_rust::xxh3::xxh3_64;

use super::Run;
use crate::fit;
use crate::sink::Sink;

pub struct Writer<'a> {
    pub(super) run: &'a mut Run,
    pub(super) scope_id: String,
    pub sink: &'a mut Sink,
}

/// What is known of the response that spent some tokens.
#[derive(Clone, Copy, Default)]
pub struct UsageOrigin<'a> {
    pub request_id: &'a str,
    /// What its copies in other sessions have in common with it, and no other response has.
    pub identity: Option<&'a str>,
    /// How many responses there were, if the tokens are those of several.
    pub count: u32,
}

impl Writer<'_> {
    /// Writes an event unless this scope has one of that name, and says whether it did.
    pub fn once(&mut self, name: &str, body: Body) -> bool {
        if !self.is_open() {
            self.sink.skip("event outside a scope");
            return false;
        }

        let is_new = self.run.written.insert(self.hash(name));
        if is_new {
            self.write(name, body);
        }
        is_new
    }

    /// Whether the scope has begun and not ended.
    pub fn is_open(&self) -> bool {
        self.run.open_scopes.contains(&self.scope_id)
    }

    /// Begins this scope, unless it has begun before. A parent that is not open gives way to the root.
    pub fn start_scope(&mut self, parent_scope_id: &str, name: &str, call_id: &str) -> bool {
        if self.is_open() || self.has_written("scope:start") {
            return false;
        }
        let parent = self.run.open_scopes.get(&fit::id(parent_scope_id)).cloned().unwrap_or_default();
        self.run.open_scopes.insert(self.scope_id.clone());

        let started = ScopeStarted {
            parent_scope_id: parent,
            name: name.into(),
            call_id: fit::id(call_id),
            agent_version: 0,
        };
        self.once("scope:start", Body::ScopeStarted(started))
    }

    /// Ends this scope. Its open items end with it, since nothing could close them later.
    pub fn end_scope(&mut self, error: Option<Error>) {
        if self.scope_id.is_empty() || !self.is_open() {
            return;
        }
        self.complete_open_items(|item| error.is_none() || item.is_whole());
        if let Some(error) = &error {
            self.fail_open_items(error);
        }

        self.once("scope:end", Body::ScopeEnded(ScopeEnded { error }));
        self.run.open_scopes.remove(&self.scope_id);
    }

    pub fn request(&mut self, mut request: InteractionRequested) {
        let name = format!("{}:request", request.interaction_id);
        (request.interaction_id, request.call_id) =
            (fit::id(&request.interaction_id), fit::id(&request.call_id));
        self.once(&name, Body::InteractionRequested(request));
    }

    /// Resolves an interaction if this scope requested it, and says whether it did.
    pub fn resolve(&mut self, interaction_id: &str, decision: Decision, data: &str) -> bool {
        let (name, body) = resolution(interaction_id, decision, data);
        self.has_written(&format!("{interaction_id}:request")) && self.once(&name, body)
    }

    /// Passes on the answer to a request that the input lacks, as the event that [`Writer::resolve`] would write.
    pub fn resolve_earlier(&mut self, interaction_id: &str, decision: Decision, data: &str) {
        let (name, body) = resolution(interaction_id, decision, data);
        let event = Event::new(self.event_id(&name), &self.run.id, body);
        self.sink.answer(&self.run.session_id, event);
    }

    pub fn start_compaction(&mut self, name: &str, trigger: &str) {
        self.once(name, Body::CompactionStarted(CompactionStarted { trigger: fit::id(trigger) }));
    }

    /// Ends a compaction, whose summary stands for all that came before but `kept`.
    pub fn complete_compaction(&mut self, name: &str, summary: String, kept: Vec<ItemRef>) {
        self.once(
            name,
            Body::CompactionCompleted(CompactionCompleted { summary, kept, ..Default::default() }),
        );
    }

    /// Reports an increment, unless nothing was spent.
    pub fn report_usage(&mut self, name: &str, model: &str, response: UsageOrigin, mut usage: Usage) {
        usage.cost_usd = usage.cost_usd.filter(|cost| *cost >= 0.0);
        if usage.total_tokens() > 0 || usage.cost_usd() > 0.0 {
            let report = UsageReported {
                model: fit::id(model),
                usage: Some(usage),
                request_id: fit::id(response.request_id),
                response_id: response.identity.map(fit::digest).unwrap_or_default(),
                request_count: response.count,
                session_total: None,
            };
            self.once(&format!("{name}:usage"), Body::UsageReported(report));
        }
    }

    /// Reports the session's running total, for an input that may not hold the turns before it.
    pub fn report_session_total(&mut self, name: &str, total: Usage) {
        let report = UsageReported { session_total: Some(total), ..UsageReported::default() };
        self.once(&format!("{name}:usage"), Body::UsageReported(report));
    }

    pub fn note_error(&mut self, name: &str, error: Error) {
        self.once(name, Body::ErrorNoted(ErrorNoted { error: Some(error) }));
    }

    pub fn report_progress(&mut self, name: &str, message: &str) {
        self.once(name, Body::RunProgress(RunProgress { progress: None, message: message.to_owned() }));
    }

    pub(super) fn has_written(&self, name: &str) -> bool {
        self.run.written.contains(&self.hash(name))
    }

    pub(super) fn write(&mut self, name: &str, body: Body) {
        self.run.event_count = self.run.event_count.map(|count| count + 1);
        let event_id = self.run.event_count.map_or_else(|| self.event_id(name), |place| place.to_string());
        let event = Event::new(event_id, &self.run.id, body);
        self.sink.emit(&self.run.session_id, Event { scope_id: self.scope_id.clone(), ..event });
    }

    pub(super) fn hash(&self, name: &str) -> u64 {
        xxh3_64(self.event_id(name).as_bytes())
    }

    fn event_id(&self, name: &str) -> String {
        match self.scope_id.as_str() {
            "" => fit::id(name),
            scope_id => fit::id(&format!("{scope_id}/{name}")),
        }
    }
}

fn resolution(interaction_id: &str, decision: Decision, data: &str) -> (String, Body) {
    let resolved = InteractionResolved {
        interaction_id: fit::id(interaction_id),
        decision: decision.into(),
        data: data.to_owned(),
        ..InteractionResolved::default()
    };
    (format!("{interaction_id}:resolution"), Body::InteractionResolved(resolved))
}
