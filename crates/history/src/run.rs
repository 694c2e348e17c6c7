//! What each event does to the messages of a run that goes on.

use turnlog_core::{parts, scopes};
use turnlog_proto::internal::{HistoryRun, HistoryScope};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    CompactionCompleted, Error, InteractionResolved, ItemCompleted, ItemKind, ItemStarted, Message,
    MessageKind, MessageStatus, Part, Role, RunStatus,
};

use crate::discard::is_mixed;
use crate::entries::{Entries, Moment, is_placeholder};

/// One event being applied to its run.
pub(crate) struct RunFold<'a> {
    pub run: &'a mut HistoryRun,
    pub entries: &'a mut Entries,
    pub moment: Moment<'a>,
}

impl RunFold<'_> {
    /// Applies the event's body, and says where the run then stands.
    pub fn apply(mut self, body: &Body) -> RunStatus {
        match body {
            Body::RunCompleted(_) => return self.complete(),
            Body::RunFailed(failed) => return self.fail(failed.error.as_ref()),
            Body::RunCanceled(canceled) => return self.cancel(canceled.discard),
            Body::RunInterrupted(interrupted) => {
                self.set_interrupted(true);
                self.run.input_ended = interrupted.input_ended;
            }
            _ => {
                if body.resumes_run(self.run.input_ended) {
                    self.set_interrupted(false);
                    self.run.input_ended = false;
                }
                self.apply_to_scope(body);
            }
        }

        if self.run.interrupted { RunStatus::Interrupted } else { RunStatus::Running }
    }

    /// `None` means that the event names something that is not open, or leaves no trace in history.
    fn apply_to_scope(&mut self, body: &Body) -> Option<()> {
        match body {
            Body::ItemStarted(started) => self.start_item(started),
            Body::ItemUpdated(updated) => self.update_item(&updated.item_id, updated.change.as_ref()?)?,
            Body::ItemSnapshotReplaced(replaced) => self.replace_parts(&replaced.item_id, &replaced.parts)?,
            Body::ItemCompleted(completed) => self.complete_item(completed)?,
            Body::ItemFailed(failed) => {
                self.close_item(&failed.item_id, MessageStatus::Failed)?.error.clone_from(&failed.error);
            }
            Body::ErrorNoted(noted) => {
                let seq = self.report(noted.error.as_ref());
                self.run.noted_errors.push(seq);
            }
            Body::ScopeStarted(started) => {
                let message = Message { scope: Some(started.clone()), ..self.opening(MessageKind::SubAgent) };
                self.scope_or_new().sub_agent = Some(self.entries.insert(message));
            }
            Body::ScopeEnded(ended) => self.end_scope(ended.error.as_ref())?,
            Body::InteractionRequested(request) => {
                let message =
                    Message { request: Some(request.clone()), ..self.opening(MessageKind::Interaction) };
                let seq = self.entries.insert(message);
                self.scope_or_new().interactions.insert(request.interaction_id.clone(), seq);
            }
            Body::InteractionResolved(resolution) => self.resolve(resolution)?,
            Body::CompactionStarted(started) => self.start_compaction(&started.trigger),
            Body::CompactionCompleted(completed) => self.complete_compaction(completed)?,
            _ => return None,
        }
        Some(())
    }

    fn set_interrupted(&mut self, interrupted: bool) {
        if self.run.interrupted == interrupted {
            return;
        }
        self.run.interrupted = interrupted;

        for seq in open_messages(self.run) {
            self.entries.mark(seq, self.open_status(), self.moment);
        }
    }

    fn start_item(&mut self, started: &ItemStarted) {
        let role = match (started.role(), started.kind()) {
            (Role::Unspecified, ItemKind::ToolResult) => Role::Tool,
            (Role::Unspecified, _) => Role::Assistant,
            (stated, _) => stated,
        };
        let seq = self.entries.insert(Message {
            item_id: started.item_id.clone(),
            role: role.into(),
            phase: started.phase,
            parts: started.parts.clone(),
            client_messages: started.client_messages.clone(),
            ..self.opening(MessageKind::try_from(started.kind).unwrap_or_default())
        });

        self.scope_or_new().items.insert(started.item_id.clone(), seq);
        self.received(role, &started.parts);
    }

    fn update_item(&mut self, item_id: &str, change: &Change) -> Option<()> {
        let message = self.item(item_id)?;
        parts::apply(&mut message.parts, change);

        let role = message.role();
        self.received(role, self.moment.event.parts());
        Some(())
    }

    fn replace_parts(&mut self, item_id: &str, parts: &[Part]) -> Option<()> {
        let message = self.item(item_id)?;
        // Producers close their items after an error with what was already streamed, which is no recovery.
        let is_new = !message.parts.iter().map(Part::payload).eq(parts.iter().map(Part::payload));
        parts.clone_into(&mut message.parts);

        let (role, seq) = (message.role(), message.seq);
        if is_new && is_placeholder(message) {
            self.entries.withdraw(seq);
        }
        if is_new {
            self.received(role, parts);
        }
        Some(())
    }

    fn complete_item(&mut self, completed: &ItemCompleted) -> Option<()> {
        if let Some(snapshot) = &completed.snapshot {
            self.replace_parts(&completed.item_id, &snapshot.parts)?;
        }
        self.close_item(&completed.item_id, MessageStatus::Completed)?.truncated = completed.truncated;
        Some(())
    }

    fn close_item(&mut self, item_id: &str, status: MessageStatus) -> Option<&mut Message> {
        let seq = self.scope()?.items.remove(item_id)?;
        let message = self.entries.mark(seq, status, self.moment)?;
        if is_mixed(message) {
            self.run.mixed_messages.push(seq);
        }
        Some(message)
    }

    /// Content from the agent shows that it got past the errors that were noted before.
    fn received(&mut self, role: Role, parts: &[Part]) {
        let is_content = |part: &Part| !matches!(&part.content, Some(Content::Text(text)) if text.is_empty());

        if matches!(role, Role::Assistant | Role::Tool) && parts.iter().any(is_content) {
            self.run.noted_errors.drain(..).for_each(|seq| self.entries.remove(seq));
        }
    }

    /// Adds an error message.
    pub fn report(&mut self, error: Option<&Error>) -> u64 {
        let message = self.moment.message(MessageKind::Error, MessageStatus::Completed);
        self.entries.insert(Message { error: error.cloned(), ..message })
    }

    fn end_scope(&mut self, error: Option<&Error>) -> Option<()> {
        let scope = self.scope()?;
        let seq = scope.sub_agent.take()?;
        let unanswered = std::mem::take(&mut scope.interactions);
        if *scope == HistoryScope::default() {
            self.run.scopes.remove(&self.moment.event.scope_id);
        }

        // A scope that has ended takes no answer, so nobody is waited for.
        for seq in unanswered.into_values() {
            self.entries.mark(seq, MessageStatus::Interrupted, self.moment);
        }

        let status = if error.is_some() { MessageStatus::Failed } else { MessageStatus::Completed };
        self.entries.mark(seq, status, self.moment)?.error = error.cloned();
        Some(())
    }

    fn resolve(&mut self, resolution: &InteractionResolved) -> Option<()> {
        let seq = self.scope()?.interactions.remove(&resolution.interaction_id)?;
        self.entries.mark(seq, MessageStatus::Completed, self.moment)?.resolution = Some(resolution.clone());
        Some(())
    }

    fn start_compaction(&mut self, trigger: &str) {
        let compaction =
            CompactionCompleted { trigger: trigger.to_owned(), ..CompactionCompleted::default() };
        let message = Message { compaction: Some(compaction), ..self.opening(MessageKind::Compaction) };
        let seq = self.entries.insert(message);

        if let Some(abandoned) = self.scope_or_new().compaction.replace(seq) {
            self.entries.mark(abandoned, MessageStatus::Interrupted, self.moment);
        }
    }

    fn complete_compaction(&mut self, completed: &CompactionCompleted) -> Option<()> {
        if self.scope_or_new().compaction.is_none() {
            self.start_compaction(&completed.trigger);
        }
        let seq = self.scope()?.compaction.take()?;
        let held = self.entries.mark(seq, MessageStatus::Completed, self.moment)?.compaction.as_mut()?;

        let trigger = if completed.trigger.is_empty() { &held.trigger } else { &completed.trigger };
        *held = CompactionCompleted { trigger: trigger.clone(), ..completed.clone() };
        Some(())
    }

    fn opening(&self, kind: MessageKind) -> Message {
        self.moment.message(kind, self.open_status())
    }

    fn open_status(&self) -> MessageStatus {
        if self.run.interrupted { MessageStatus::Interrupted } else { MessageStatus::Open }
    }

    fn item(&mut self, item_id: &str) -> Option<&mut Message> {
        let seq = *self.scope()?.items.get(item_id)?;
        self.entries.edit(seq, self.moment)
    }

    fn scope(&mut self) -> Option<&mut HistoryScope> {
        scopes::find_mut(&mut self.run.scopes, &self.moment.event.scope_id)
    }

    fn scope_or_new(&mut self) -> &mut HistoryScope {
        self.run.scopes.entry(self.moment.event.scope_id.clone()).or_default()
    }
}

/// The seqs of a run's messages that have begun and not ended.
pub(crate) fn open_messages(run: &HistoryRun) -> impl Iterator<Item = u64> {
    run.scopes.values().flat_map(|scope| {
        let keyed = scope.items.values().chain(scope.interactions.values()).copied();
        keyed.chain(scope.sub_agent).chain(scope.compaction)
    })
}
