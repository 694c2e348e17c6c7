//! How each kind of message reads.

use std::collections::BTreeMap;

use turnlog_core::json;
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Artifact, Decision, Error, InteractionKind, Message, MessageKind, MessageStatus, Part, Role, ToolCall,
    ToolResult,
};

use super::page::{Page, inline};

/// Writes the messages of one turn.
pub(super) struct TurnWriter<'p, 'm> {
    page: &'p mut Page,
    /// The agent, and then the sub-agents that have been entered.
    agents: Vec<&'m str>,
    /// The heading that the last block stands under.
    speaker: String,
    /// The calls that have been shown, by scope and id.
    calls: BTreeMap<(&'m str, &'m str), &'m ToolCall>,
    /// The turn's last line will say that it was interrupted, so its items need not.
    is_stopped: bool,
}

impl<'p, 'm> TurnWriter<'p, 'm> {
    pub fn new(page: &'p mut Page, agent: &'m str, is_stopped: bool) -> TurnWriter<'p, 'm> {
        TurnWriter { page, agents: vec![agent], speaker: String::new(), calls: BTreeMap::new(), is_stopped }
    }

    /// Opens a sub-agent's quote.
    pub fn enter(&mut self, sub_agent: &'m Message) {
        self.introduce(Role::Assistant);
        let name = sub_agent.scope.as_ref().map_or("", |scope| &scope.name);
        self.page.block(&format!("{}{}", label("Sub-agent", name), mark(sub_agent)));
        self.error(sub_agent.error.as_ref());

        self.agents.push(name);
        self.page.depth += 1;
        self.speaker.clear();
    }

    /// Closes the innermost quote.
    pub fn leave(&mut self) {
        self.agents.pop();
        self.page.depth = self.page.depth.saturating_sub(1);
        self.speaker.clear();
    }

    pub fn write(&mut self, message: &'m Message) {
        // What is no item would otherwise stand under the last heading, which may be the user's.
        if message.item_id.is_empty() {
            self.introduce(Role::Assistant);
        }

        match message.kind() {
            MessageKind::Error => self.error(Some(&message.error.clone().unwrap_or_default())),
            MessageKind::Interaction => self.interaction(message),
            MessageKind::Compaction => {
                self.page.block(&format!("**Context compacted**{}", mark(message)));
                self.page.fenced("text", message.compaction.as_ref().map_or("", |done| &done.summary));
            }
            _ => self.item(message),
        }
    }

    fn item(&mut self, message: &'m Message) {
        let is_blank =
            |part: &Part| matches!(&part.content, Some(Content::Text(text)) if text.trim().is_empty());
        if message.parts.iter().all(is_blank) && message.error.is_none() {
            return;
        }

        self.introduce(message.role());
        match message.kind() {
            MessageKind::Reasoning => self.page.block("**Reasoning**"),
            MessageKind::Status => self.page.block("**Status**"),
            MessageKind::Data => self.page.block("**Data**"),
            MessageKind::Action => self.page.block("**Action**"),
            _ => {}
        }
        message.parts.iter().for_each(|part| self.part(message, part));

        let is_marked_by_turn = self.is_stopped && message.status() == MessageStatus::Interrupted;
        if !mark(message).is_empty() && !is_marked_by_turn {
            self.page.block(&format!("*{}*", mark(message).trim_start()));
        }
        self.error(message.error.as_ref());
    }

    /// Names the speaker, unless it is still the same.
    fn introduce(&mut self, role: Role) {
        let speaker = match (role, inline(self.agents.last().unwrap_or(&"")).as_str()) {
            // What a sub-agent is asked was written by its parent, and not by a person.
            (Role::User, _) if self.agents.len() > 1 => "Task".to_owned(),
            (Role::User, _) => "User".to_owned(),
            (Role::System, _) => "System".to_owned(),
            (_, "") => "Assistant".to_owned(),
            (_, name) => format!("Assistant ({name})"),
        };
        if speaker != self.speaker {
            self.page.block(&format!("### {speaker}"));
            self.speaker = speaker;
        }
    }

    fn part(&mut self, message: &'m Message, part: &'m Part) {
        let is_speech =
            message.kind() == MessageKind::Message && matches!(message.role(), Role::User | Role::Assistant);

        match &part.content {
            Some(Content::Text(text)) if is_speech => return self.page.prose(text),
            Some(Content::ToolCall(call)) => {
                self.calls.insert((&message.scope_id, &call.call_id), call);
                self.page.block(&label("Tool call", &call.name));
            }
            Some(Content::ToolResult(result)) => self.announce_result(&message.scope_id, result),
            Some(Content::Artifact(artifact)) => self.page.block(&describe(artifact)),
            _ => {}
        }

        let is_call = matches!(part.content, Some(Content::ToolCall(_)));
        let is_json = part.payload_is_json() || (is_call && json::check(part.payload()).is_ok());
        self.page.fenced(if is_json { "json" } else { "text" }, part.payload());
    }

    fn announce_result(&mut self, scope_id: &str, result: &ToolResult) {
        let name = self.calls.get(&(scope_id, &result.call_id)).map_or("", |call| &call.name);
        self.page.block(&label(if result.is_error { "Tool error" } else { "Tool result" }, name));
    }

    fn interaction(&mut self, message: &Message) {
        let Some(request) = &message.request else { return };
        let kind = match request.kind() {
            InteractionKind::Approval => "Approval",
            InteractionKind::ClientTool => "Client tool",
            InteractionKind::Question | InteractionKind::Unspecified => "Question",
        };
        let outcome = match message.resolution.as_ref().map(|resolution| resolution.decision()) {
            Some(Decision::Approved) => "approved",
            Some(Decision::Rejected) => "rejected",
            Some(Decision::Canceled) => "canceled",
            Some(Decision::Answered) => "answered",
            Some(Decision::Expired) => "expired",
            Some(Decision::Unspecified) | None => "not answered",
        };

        self.page.block(&format!("{} ({outcome})", label(kind, &request.subject)));

        let call = self.calls.get(&(message.scope_id.as_str(), request.call_id.as_str())).copied();
        if !call.is_some_and(|call| repeats(&request.prompt, call)) {
            self.page.prose(&request.prompt);
        }
        if call.is_none_or(|call| call.arguments != request.detail) {
            self.page.fenced("json", &request.detail);
        }

        // What a client's tool gave follows as the result of its call.
        let is_result = call.is_some() && request.kind() == InteractionKind::ClientTool;
        let answer = message.resolution.as_ref().map_or("", |resolution| resolution.data.trim());
        if !is_result && !["", "\"\"", "null"].contains(&answer) {
            self.page.block("**Answer**");
            self.page.fenced("json", answer);
        }
    }

    fn error(&mut self, error: Option<&Error>) {
        if let Some(error) = error {
            self.page.block(&label("Error", &error.code));
            self.page.fenced("text", &error.message);
        }
    }
}

/// Whether a prompt is the agent-runner's, which only quotes the call, or the beginning of a long one.
fn repeats(prompt: &str, call: &ToolCall) -> bool {
    let quoted = prompt.strip_prefix(&format!("Run {} ", call.name)).and_then(|rest| rest.strip_suffix('?'));
    quoted.is_some_and(|quoted| {
        quoted == call.arguments
            || quoted.rsplit_once("[… ").is_some_and(|(kept, _)| call.arguments.starts_with(kept))
    })
}

fn label(kind: &str, name: &str) -> String {
    match inline(name).as_str() {
        "" => format!("**{kind}**"),
        name => format!("**{kind}:** {name}"),
    }
}

fn mark(message: &Message) -> &'static str {
    match message.status() {
        MessageStatus::Open => " (in progress)",
        MessageStatus::Interrupted => " (interrupted)",
        MessageStatus::Failed => " (failed)",
        _ if message.truncated => " (cut off by the output limit)",
        _ => "",
    }
}

/// Names a file without linking to it, so that opening the page fetches nothing.
fn describe(artifact: &Artifact) -> String {
    let place = match &artifact.location {
        Some(Location::BlobId(blob_id)) => format!("blob {blob_id}"),
        Some(Location::Uri(uri)) if !uri.starts_with("data:") => uri.clone(),
        _ => String::new(),
    };
    let facts = [&artifact.name, &artifact.media_type, &place];
    let known: Vec<&str> = facts.into_iter().map(String::as_str).filter(|fact| !fact.is_empty()).collect();
    label("File", &known.join(", "))
}
