//! Finding what is new in a front end's request, and applying it.

use prost::Message;
use serde_json::Value;
use turnlog_access::Caller;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_proto::v1::{
    AnswerRequest, BusyPolicy, Decision, InteractionKind, Part, PendingInteraction, Run, RunOptions,
    SendMessageRequest, Snapshot, TokenRight,
};
use xxhash_rust::xxh3::xxh3_128;

use super::response::Start;
use crate::Ingest;

/// The end of a client's conversation. Any of it may have been sent before.
pub(super) struct ChatTurn {
    pub session_id: String,
    /// The user's messages since the agent's last.
    pub said: Vec<Said>,
    /// Its answers and tools' results, newest first.
    pub replies: Vec<Reply>,
    pub options: Option<RunOptions>,
}

pub(super) struct Said {
    pub key: String,
    pub parts: Vec<Part>,
}

pub(super) struct Reply {
    pub target: Target,
    pub verdict: Verdict,
}

pub(super) enum Target {
    Interaction(String),
    Call(String),
}

pub(super) enum Verdict {
    Given(Value),
    Failed(String),
    Dropped,
}

impl Said {
    /// The key covers the content, since a message that the user edits keeps its id.
    pub fn new(message_id: &str, parts: Vec<Part>) -> Said {
        let content = Snapshot { parts };
        let identity = [&content.encode_length_delimited_to_vec(), message_id.as_bytes()].concat();
        Said { key: format!("message-{:032x}", xxh3_128(&identity)), parts: content.parts }
    }
}

impl Ingest {
    /// Applies what is new, and says where the response begins.
    pub(super) async fn take_turn(
        &self,
        caller: &Caller,
        key: &SessionKey,
        agent: &str,
        turn: ChatTurn,
    ) -> Result<Start, Fault> {
        let running = self.running_runs(key).await?;
        let resumed = self.apply_replies(caller, key, &running, &turn.replies).await?;

        let Some(last_key) = turn.said.last().map(|last| last.key.clone()) else {
            return resumed.ok_or_else(|| {
                Reason::InvalidRequest
                    .because("the request has no new message, and answers nothing that is pending")
            });
        };
        let parts = match self.unsent_parts(key, turn.said).await? {
            Unsent::Parts(parts) => parts,
            // The client lost its response, and is given the same run again.
            Unsent::NoneSince(seq) => return Ok(resumed.unwrap_or(Start::of_input(last_key, seq))),
        };

        // A person who is asked something and writes a message instead has moved on.
        let is_asked = resumed.is_none() && running.iter().any(|run| !run.pending_interactions.is_empty());
        if is_asked {
            caller.require_right(TokenRight::Cancel)?;
        }

        let request = SendMessageRequest {
            session_id: turn.session_id,
            parts,
            agent: agent.to_owned(),
            busy_policy: if is_asked { BusyPolicy::Interrupt } else { BusyPolicy::Queue }.into(),
            idempotency_key: last_key,
            options: turn.options,
        };
        let sent = self.send_to_agent(key, request).await?;
        Ok(Start::of_input(sent.input_id, sent.seq))
    }

    /// The session's running runs. One that does not exist has none.
    pub(super) async fn running_runs(&self, key: &SessionKey) -> Result<Vec<Run>, Fault> {
        let Some(stored) = self.host.store.session(key).await? else { return Ok(Vec::new()) };
        let records = self.host.store.running_runs(stored.session).await?;
        Ok(records.into_iter().filter_map(|record| record.run).collect())
    }

    /// Answers what is pending. The client's other replies are from earlier turns.
    async fn apply_replies(
        &self,
        caller: &Caller,
        key: &SessionKey,
        running: &[Run],
        replies: &[Reply],
    ) -> Result<Option<Start>, Fault> {
        let mut answers = Vec::new();
        for run in running {
            for pending in &run.pending_interactions {
                if let Some(reply) = replies.iter().find(|reply| reply.is_for(pending)) {
                    caller.require_right(TokenRight::Answer)?;
                    answers.push((run, reply.answer(run, pending)?));
                }
            }
        }

        let mut resumed = None;
        for (run, answer) in answers {
            let seq = self.resolve_interaction(key, answer).await?.seq;
            let own_results = replies.iter().filter_map(Reply::call_id).collect();
            resumed.get_or_insert(Start { known_seq: seq - 1, own_results, ..Start::of(run) });
        }
        Ok(resumed)
    }

    /// The messages after the last that is stored, as one. One turn gets one answer.
    async fn unsent_parts(&self, key: &SessionKey, said: Vec<Said>) -> Result<Unsent, Fault> {
        let mut stored_count = 0;

        if let Some(stored) = self.host.store.session(key).await? {
            let ids: Vec<_> =
                said.iter().map(|message| keyed::event_id(Purpose::Input, &message.key)).collect();
            let wanted: Vec<_> = ids.iter().map(String::as_str).collect();

            if let Some(seq) =
                self.host.store.find_session_events(stored.session, &wanted).await?.into_iter().max()
            {
                let newest = self.host.store.read_event(stored.session, seq).await?;
                stored_count = ids.iter().rposition(|id| *id == newest.event_id).map_or(0, |last| last + 1);
                if stored_count == said.len() {
                    return Ok(Unsent::NoneSince(seq));
                }
            }
        }
        Ok(Unsent::Parts(said.into_iter().skip(stored_count).flat_map(|message| message.parts).collect()))
    }
}

enum Unsent {
    Parts(Vec<Part>),
    /// The last message is stored at this seq.
    NoneSince(u64),
}

impl Reply {
    fn call_id(&self) -> Option<String> {
        match &self.target {
            Target::Call(id) => Some(id.clone()),
            Target::Interaction(_) => None,
        }
    }

    fn is_for(&self, pending: &PendingInteraction) -> bool {
        match &self.target {
            Target::Interaction(id) => *id == pending.interaction_id,
            Target::Call(_) if pending.kind() == InteractionKind::Approval => false,
            // The views tell a call id that is used again by a suffix.
            Target::Call(id) => {
                id.strip_prefix(&pending.call_id).is_some_and(|rest| rest.is_empty() || rest.starts_with('~'))
            }
        }
    }

    fn answer(&self, run: &Run, pending: &PendingInteraction) -> Result<AnswerRequest, Fault> {
        let (decision, data) = match &self.verdict {
            Verdict::Given(value) if pending.kind() == InteractionKind::Approval => approval(value)?,
            Verdict::Given(value) => (Decision::Answered, value.to_string()),
            Verdict::Failed(error) => (Decision::Rejected, Value::from(error.as_str()).to_string()),
            Verdict::Dropped => (Decision::Canceled, String::new()),
        };

        Ok(AnswerRequest {
            run_id: run.run_id.clone(),
            scope_id: pending.scope_id.clone(),
            interaction_id: pending.interaction_id.clone(),
            decision: decision.into(),
            data,
            ..AnswerRequest::default()
        })
    }
}

/// Nothing runs on an answer that does not plainly say yes.
fn approval(value: &Value) -> Result<(Decision, String), Fault> {
    let reason = value.get("reason").filter(|reason| reason.is_string()).map(Value::to_string);

    match value.get("approved").unwrap_or(value).as_bool() {
        Some(true) => Ok((Decision::Approved, String::new())),
        Some(false) => Ok((Decision::Rejected, reason.unwrap_or_default())),
        None => {
            Err(Reason::InvalidRequest
                .because(r#"an approval takes {"approved": true} or {"approved": false}"#))
        }
    }
}

/// Takes the user's messages off the end of a conversation.
pub(super) fn split_off_said<M>(messages: &mut Vec<M>, role: impl Fn(&M) -> &str) -> Vec<M> {
    let said_count = messages.iter().rev().take_while(|message| role(message) == "user").count();
    messages.split_off(messages.len() - said_count)
}
