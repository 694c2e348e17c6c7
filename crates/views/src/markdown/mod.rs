//! The `markdown` format: a session for people to read, turn by turn, with sub-agents as nested quotes.

mod entry;
mod page;

use std::collections::BTreeMap;

use turnlog_history::{RunSummary, Transcript, error_text};
use turnlog_proto::v1::{Event, Message, MessageKind, RunStatus, Session, TitleSource};

use self::entry::TurnWriter;
use self::page::Page;
pub(crate) use self::page::inline;
use crate::format::{Format, Writer};
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "markdown",
    version: 1,
    summary: "The history, for people",
    media_type: "text/markdown; charset=utf-8",
    live: false,
    stateless: false,
    inline_artifacts: false,
    promises: &[],
    writer: Writer::View(Markdown::boxed),
};

/// The messages that show in each scope of each run. A sub-agent's own entry shows in its parent.
type Scopes<'a> = BTreeMap<(&'a str, &'a str), Vec<&'a Message>>;

enum Section<'a> {
    Turn(&'a String, &'a RunSummary),
    Remark(String),
}

struct Markdown {
    /// What has not been written yet.
    transcript: Transcript,
    page: Page,
    /// The session after its last event, once its title has been written.
    session: Option<Session>,
    turn_count: u64,
}

impl Markdown {
    fn boxed(session_id: &str) -> Box<dyn View> {
        let transcript = Transcript::new(session_id);
        Box::new(Markdown { transcript, page: Page::default(), session: None, turn_count: 0 })
    }

    /// Writes the turns so far, and forgets them.
    fn flush(&mut self, frames: &mut Vec<String>) {
        let Some(session) = &self.session else { return };
        write_turns(&mut self.page, &self.transcript, session, &mut self.turn_count);
        frames.extend(self.page.take_lines());

        self.transcript.runs.clear();
        self.transcript.history.take_changes();
    }
}

impl View for Markdown {
    fn foresee(&mut self, session: &Session) {
        write_title(&mut self.page, session);
        self.session = Some(session.clone());
    }

    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        self.transcript.apply(event);
        if self.transcript.history.is_settled() {
            self.flush(frames);
        }
    }

    fn parses_json(&self) -> bool {
        false
    }

    fn is_holding(&self) -> bool {
        self.session.is_none() || !self.transcript.history.is_settled()
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        if self.session.is_none() {
            self.foresee(&self.transcript.history.session());
        }
        self.flush(frames);
    }
}

fn write_turns(page: &mut Page, transcript: &Transcript, session: &Session, turn_count: &mut u64) {
    let mut scopes = Scopes::new();
    let mut sections = BTreeMap::new();
    sections
        .extend(transcript.runs.iter().map(|(run_id, turn)| (turn.first_seq, Section::Turn(run_id, turn))));
    for message in transcript.history.messages() {
        if message.run_id.is_empty() {
            sections.insert(message.seq, Section::Remark(remark(message)));
        } else {
            let scope_id = message.scope.as_ref().map_or(&message.scope_id, |scope| &scope.parent_scope_id);
            scopes.entry((&message.run_id, scope_id)).or_default().push(message);
        }
    }

    for section in sections.into_values() {
        let (run_id, turn) = match section {
            Section::Turn(run_id, turn) => (run_id, turn),
            Section::Remark(remark) => {
                page.block(&format!("---\n\n*{remark}*"));
                continue;
            }
        };
        *turn_count += 1;
        page.block(&format!("## Turn {turn_count}{}", mark(turn.status)));

        let agent = if turn.agent.is_empty() { &session.agent } else { &turn.agent };
        write_entries(TurnWriter::new(page, agent, is_stopped(turn)), run_id, &mut scopes);
        if is_stopped(turn) {
            write_interruption(page, turn);
        }
    }
}

fn write_title(page: &mut Page, session: &Session) {
    // The first message follows at once, so its words would only be said twice.
    let is_untitled = session.title.trim().is_empty() || session.title_source() == TitleSource::FirstMessage;
    let title = if is_untitled { &session.session_id } else { &session.title };
    page.block(&format!("# {}", inline(title)));

    let facts = [("Agent", &session.agent), ("Framework", &session.framework)];
    let known = facts.iter().filter(|(_, value)| !value.is_empty());
    let lines: Vec<String> = known.map(|(name, value)| format!("- {name}: {}", inline(value))).collect();
    if !lines.is_empty() {
        page.block(&lines.join("\n"));
    }
}

/// What is said of an entry between two turns.
fn remark(message: &Message) -> String {
    match &message.error {
        Some(error) => format!("Taken back: {}", inline(error_text(error))),
        None => "The context was cleared.".to_owned(),
    }
}

fn mark(status: RunStatus) -> &'static str {
    match status {
        RunStatus::Running => " (running)",
        RunStatus::Failed => " (failed)",
        RunStatus::Completed | RunStatus::Interrupted | RunStatus::Canceled | RunStatus::Unspecified => "",
    }
}

/// Walks a run's scopes depth first, with a stack of its own because input decides how deep they go.
fn write_entries<'a>(mut writer: TurnWriter<'_, 'a>, run_id: &'a str, scopes: &mut Scopes<'a>) {
    let mut take = |scope_id| scopes.remove(&(run_id, scope_id)).unwrap_or_default().into_iter();
    let mut stack = vec![take("")];

    while let Some(messages) = stack.last_mut() {
        match messages.next() {
            Some(message) if message.kind() == MessageKind::SubAgent => {
                writer.enter(message);
                stack.push(take(&message.scope_id));
            }
            Some(message) => writer.write(message),
            None => {
                stack.pop();
                writer.leave();
            }
        }
    }
}

fn is_stopped(turn: &RunSummary) -> bool {
    matches!(turn.status, RunStatus::Interrupted | RunStatus::Canceled)
}

/// The one mark of a turn that was stopped, at the place where it was.
fn write_interruption(page: &mut Page, turn: &RunSummary) {
    match inline(&turn.reason).as_str() {
        "" | "interrupted" => page.block("*(interrupted)*"),
        reason => page.block(&format!("*(interrupted: {reason})*")),
    }
}
