//! A log that is written through the real rules, so that no test rests on one that could not be stored.

use serde_json::Value;
use turnlog_core::{Moment, SessionState, decide};
use turnlog_history::History;
use turnlog_model::{Conversation, ModelHistory};
use turnlog_proto::Timestamp;
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{Append, Command, EndInput, Reply};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::*;

use super::{INTERNAL, SESSION_ID, parts};

const START_SECONDS: i64 = 1_767_225_600;

/// A session's log. Events go to the run and the scope that were named last.
#[derive(Clone, Default)]
pub struct Log {
    pub events: Vec<Event>,
    pub run_id: String,
    pub scope_id: String,
    /// The item that was started last.
    pub item_id: String,
    state: SessionState,
}

impl Log {
    /// A log whose first run has begun, with a user's message.
    pub fn asking(question: &str) -> Log {
        let mut log = Log::default();
        log.ask(question);
        log
    }

    /// Stores an event as it is, or says why the rules refused it.
    pub fn try_append(&mut self, event: Event) -> Result<(), Reply> {
        let head_seq = self.head_seq();
        let request = AppendRequest {
            events: vec![event],
            refuse_violations: true,
            recorded: true,
            ..Default::default()
        };
        let reply = self.decide(Kind::Append(Append { request: Some(request), dialect: String::new() }));

        if self.head_seq() > head_seq { Ok(()) } else { Err(reply) }
    }

    /// An event for the current run and scope, from a source of which no view may tell.
    pub fn event(&self, body: Body) -> Event {
        let seq = self.head_seq() + 1;
        let (run_id, scope_id) =
            if body.is_of_session() { ("", "") } else { (&*self.run_id, &*self.scope_id) };
        let source = Source {
            framework: "sample".into(),
            native_event_id: INTERNAL.into(),
            native_cursor: INTERNAL.into(),
            native_run_id: INTERNAL.into(),
            native_item_id: INTERNAL.into(),
            metadata: format!(r#"{{"key":"{INTERNAL}"}}"#),
            ..Source::default()
        };

        Event {
            scope_id: scope_id.into(),
            time: Some(Timestamp { seconds: START_SECONDS + seq as i64, nanos: 0 }),
            source: Some(source.into()),
            ..Event::new(format!("e{seq}"), run_id, body)
        }
    }

    #[track_caller]
    pub fn add(&mut self, body: Body) -> &mut Log {
        self.try_append(self.event(body)).unwrap();
        self
    }

    /// What the end of an import does: it interrupts the runs that are running.
    pub fn end_input(&mut self) -> &mut Log {
        let starts = self.events.iter().filter(|event| matches!(event.body, Some(Body::RunStarted(_))));
        let run_ids = starts.map(|event| event.run_id.clone()).collect();
        self.decide(Kind::EndInput(EndInput { run_ids }));
        self
    }

    pub fn head_seq(&self) -> u64 {
        self.state.head_seq()
    }

    /// Whether the rules wait for an answer in a run that is running.
    pub fn awaits_answer(&self) -> bool {
        let runs = self.events.iter().filter_map(|event| self.state.run(&event.run_id));
        runs.filter(|run| run.is_running()).any(|run| !run.describe().pending_interactions.is_empty())
    }

    pub fn history(&self) -> History {
        let mut history = History::new(SESSION_ID);
        self.events.iter().for_each(|event| history.apply(event));
        history
    }

    pub fn conversation(&self) -> Conversation {
        let mut history = ModelHistory::default();
        self.events.iter().for_each(|event| history.apply(event));
        history.conversation()
    }

    pub fn export(&self, format: &str) -> String {
        super::export(format, &self.events)
    }

    fn decide(&mut self, kind: Kind) -> Reply {
        let moment =
            Moment { now_us: (START_SECONDS + 1 + self.head_seq() as i64) * 1_000_000, ..Moment::default() };
        let mut decision =
            decide(&mut self.state, Command { kind: Some(kind), ..Command::default() }, moment);
        self.events.append(&mut decision.events);
        decision.reply
    }
}

/// Runs and scopes.
impl Log {
    pub fn start_run(&mut self) -> &mut Log {
        self.run_id = format!("run-{}", self.head_seq() + 1);
        self.scope("").add(Body::RunStarted(RunStarted { agent: "helper".into(), ..Default::default() }))
    }

    /// Goes back to a run that is still open.
    pub fn run(&mut self, run_id: &str) -> &mut Log {
        self.run_id = run_id.into();
        self
    }

    /// Begins a turn.
    pub fn ask(&mut self, question: &str) -> &mut Log {
        self.start_run().message(Role::User, question)
    }

    pub fn complete_run(&mut self) -> &mut Log {
        self.add(Body::RunCompleted(RunCompleted::default()))
    }

    pub fn fail_run(&mut self, message: &str) -> &mut Log {
        self.add(Body::RunFailed(Box::new(RunFailed { error: parts::error(message), offending_event: None })))
    }

    pub fn cancel(&mut self) -> &mut Log {
        self.add(Body::RunCanceled(RunCanceled { reason: "the user stopped it".into(), discard: false }))
    }

    pub fn discard(&mut self) -> &mut Log {
        self.add(Body::RunCanceled(RunCanceled { reason: String::new(), discard: true }))
    }

    pub fn note_error(&mut self, message: &str) -> &mut Log {
        self.add(Body::ErrorNoted(ErrorNoted { error: parts::error(message) }))
    }

    pub fn request_model(&mut self) -> &mut Log {
        let settings = format!(r#"{{"key":"{INTERNAL}"}}"#);
        self.add(Body::ModelRequested(ModelRequested { settings, ..Default::default() }))
    }

    pub fn start_tool(&mut self, call_id: &str) -> &mut Log {
        self.add(Body::ToolStarting(ToolStarting { call_id: call_id.into(), ..ToolStarting::default() }))
    }

    pub fn compact(&mut self, summary: &str, covers_seq: u64) -> &mut Log {
        let (trigger, summary) = ("auto".into(), summary.into());
        self.add(Body::CompactionCompleted(CompactionCompleted {
            kept: Vec::new(),
            trigger,
            summary,
            covers_seq,
        }))
    }

    pub fn clear_context(&mut self) -> &mut Log {
        self.add(Body::ContextCleared(ContextCleared {}))
    }

    pub fn scope(&mut self, scope_id: &str) -> &mut Log {
        self.scope_id = scope_id.into();
        self
    }

    /// Starts a sub-agent of the current scope, and moves into it. Its name is its scope's id.
    pub fn enter(&mut self, name: &str, call_id: &str) -> &mut Log {
        let parent_scope_id = self.scope_id.clone();
        self.scope(name).add(Body::ScopeStarted(ScopeStarted {
            parent_scope_id,
            name: name.into(),
            call_id: call_id.into(),
            agent_version: 0,
        }))
    }

    pub fn request_approval(&mut self, interaction_id: &str, call_id: &str) -> &mut Log {
        self.add(Body::InteractionRequested(InteractionRequested {
            interaction_id: interaction_id.into(),
            kind: InteractionKind::Approval.into(),
            call_id: call_id.into(),
            subject: "shell".into(),
            prompt: "May it run?".into(),
            ..Default::default()
        }))
    }

    pub fn approve(&mut self, interaction_id: &str) -> &mut Log {
        self.resolve(interaction_id, Decision::Approved)
    }

    pub fn resolve(&mut self, interaction_id: &str, decision: Decision) -> &mut Log {
        let (interaction_id, decision) = (interaction_id.into(), decision.into());
        self.add(Body::InteractionResolved(InteractionResolved {
            interaction_id,
            decision,
            ..Default::default()
        }))
    }
}

/// Items.
impl Log {
    /// Starts an A2UI surface, and leaves it open.
    pub fn open_surface(&mut self, metadata: Value, data: Value) -> &mut Log {
        self.open(
            ItemKind::Data,
            Role::Unspecified,
            vec![Part::new("", part::Content::Data(data.to_string()))],
        );
        let source = self.events.last_mut().unwrap().source.as_mut().unwrap();
        (source.protocol, source.metadata) = ("a2ui".into(), metadata.to_string());
        self
    }

    /// Starts an item, and leaves it open.
    pub fn open(&mut self, kind: ItemKind, role: Role, parts: Vec<Part>) -> &mut Log {
        self.item_id = format!("item-{}", self.head_seq() + 1);
        let (item_id, kind, role) = (self.item_id.clone(), kind.into(), role.into());
        self.add(Body::ItemStarted(ItemStarted { item_id, kind, role, parts, ..Default::default() }))
    }

    pub fn append(&mut self, part: Part) -> &mut Log {
        let (item_id, change) = (self.item_id.clone(), Some(Change::Append(part)));
        self.add(Body::ItemUpdated(ItemUpdated { item_id, change, ..Default::default() }))
    }

    pub fn snapshot(&mut self, parts: Vec<Part>) -> &mut Log {
        let item_id = self.item_id.clone();
        self.add(Body::ItemSnapshotReplaced(ItemSnapshotReplaced { item_id, parts, kind: 0 }))
    }

    pub fn close(&mut self) -> &mut Log {
        self.close_with(None)
    }

    pub fn close_with(&mut self, provider_data: Option<ProviderData>) -> &mut Log {
        let item_id = self.item_id.clone();
        self.add(Body::ItemCompleted(ItemCompleted { item_id, provider_data, ..Default::default() }))
    }

    /// Completes the item with a snapshot.
    pub fn close_as(&mut self, parts: Vec<Part>) -> &mut Log {
        let (item_id, snapshot) = (self.item_id.clone(), Some(Snapshot { parts }));
        self.add(Body::ItemCompleted(ItemCompleted { item_id, snapshot, ..Default::default() }))
    }

    pub fn fail_item(&mut self, message: &str) -> &mut Log {
        let (item_id, error) = (self.item_id.clone(), parts::error(message));
        self.add(Body::ItemFailed(ItemFailed { item_id, error, ..Default::default() }))
    }

    /// A whole item, with its role left unstated.
    pub fn item(&mut self, kind: ItemKind, parts: Vec<Part>) -> &mut Log {
        self.open(kind, Role::Unspecified, parts).close()
    }

    pub fn message(&mut self, role: Role, text: &str) -> &mut Log {
        self.open(ItemKind::Message, role, vec![parts::text(text)]).close()
    }

    /// Streams the agent's words, and leaves their item open.
    pub fn stream(&mut self, text: &str) -> &mut Log {
        self.open(ItemKind::Message, Role::Unspecified, Vec::new()).append(parts::text(text))
    }

    pub fn say(&mut self, text: &str) -> &mut Log {
        self.stream(text).close()
    }

    pub fn call(&mut self, call_id: &str, name: &str, arguments: &str) -> &mut Log {
        self.item(ItemKind::ToolCall, vec![parts::call(call_id, name, arguments)])
    }

    pub fn result(&mut self, call_id: &str, text: &str) -> &mut Log {
        self.item(ItemKind::ToolResult, vec![parts::result(call_id, text)])
    }
}
