//! A page's answers to what a run waits for: approvals, tools' results, and words that were typed instead.

use serde_json::Value;
use turnlog_access::Caller;
use turnlog_core::chat::Said;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    AnswerRequest, Decision, InteractionKind, Part, PendingInteraction, Run, TokenRight,
};

use super::response::Start;
use super::turn::NewMessage;
use crate::Ingest;

pub(super) struct Reply {
    pub target: ReplyTarget,
    pub verdict: ReplyValue,
}

pub(super) enum ReplyTarget {
    Interaction(String),
    Call(String),
    /// An approval in an earlier message than the last. Ids repeat between runs, so it comes with its message's.
    EarlierApproval {
        message_id: String,
        id: String,
    },
}

pub(super) enum ReplyValue {
    Given(Value),
    Failed(String),
    Dropped,
}

impl Ingest {
    /// Answers what is pending. The client's other replies are from earlier turns.
    pub(super) async fn apply_replies(
        &self,
        caller: &Caller,
        key: &SessionKey,
        running: &[Run],
        replies: &[Reply],
    ) -> Result<Option<Start>, Fault> {
        let mut answers = Vec::new();
        for (run, pending) in pending(running) {
            match replies.iter().find(|reply| reply.is_for(run, pending)) {
                None => {}
                // AG-UI's client sends no message until it has said something of each interrupt.
                Some(Reply { verdict: ReplyValue::Dropped, .. }) if pending.staff_only => {}
                // Even with a key, the request may be a customer's that a server has passed on.
                Some(_) if pending.staff_only => {
                    return Err(Reason::InsufficientRights
                        .because("only staff may answer this, and not through a chat"));
                }
                Some(reply) => {
                    caller.require_right(TokenRight::Answer)?;
                    answers.push((run, reply.answer(run, pending)?));
                }
            }
        }

        let mut resumed = None;
        for (run, answer) in answers {
            let seq = self.resolve_interaction(caller, key, answer).await?.seq;
            let own_results = replies.iter().filter_map(Reply::call_id).collect();
            resumed.get_or_insert(Start { known_seq: seq - 1, own_results, ..Start::of(run) });
        }
        Ok(resumed)
    }

    /// Gives a message that is only words to a question that waits, if one does.
    pub(super) async fn answer_with_words(
        &self,
        caller: &Caller,
        key: &SessionKey,
        running: &[Run],
        message: &NewMessage,
    ) -> Result<Option<Start>, Fault> {
        let is_question =
            |pending: &PendingInteraction| pending.kind() == InteractionKind::Question && !pending.staff_only;
        let Some((run, question)) = pending(running).find(|(_, pending)| is_question(pending)) else {
            return Ok(None);
        };
        let [said] = &message.said[..] else { return Ok(None) };
        let [part] = &said.parts[..] else { return Ok(None) };
        let Some(Content::Text(words)) = &part.content else { return Ok(None) };

        let reply = Reply {
            target: ReplyTarget::Interaction(question.interaction_id.clone()),
            verdict: ReplyValue::Given(words.as_str().into()),
        };
        let (idempotency_key, client_messages) = (message.key.clone(), vec![said.client.clone()]);
        let answer = AnswerRequest { idempotency_key, client_messages, ..reply.answer(run, question)? };

        match self.resolve_interaction(caller, key, answer).await {
            Ok(answered) => Ok(Some(Start { known_seq: answered.seq - 1, ..Start::of(run) })),
            // The question has gone meanwhile, and the words are a message after all.
            Err(fault)
                if matches!(
                    fault.reason,
                    Reason::InteractionAlreadyResolved | Reason::RunAlreadyTerminal
                ) =>
            {
                Ok(None)
            }
            Err(fault) => Err(fault),
        }
    }
}

/// What these runs wait for.
pub(super) fn pending(running: &[Run]) -> impl Iterator<Item = (&Run, &PendingInteraction)> {
    running.iter().flat_map(|run| run.pending_interactions.iter().map(move |pending| (run, pending)))
}

impl Reply {
    fn call_id(&self) -> Option<String> {
        match &self.target {
            ReplyTarget::Call(id) => Some(id.clone()),
            _ => None,
        }
    }

    /// Whether it only stands in for words that answer a question. AG-UI's client sends none without such a reply.
    pub fn yields_to(&self, said: &[Said], running: &[Run]) -> bool {
        let [Said { parts, .. }] = said else { return false };
        let [Part { content: Some(Content::Text(words)), .. }] = &parts[..] else { return false };

        let says_no_more = matches!(&self.verdict, ReplyValue::Dropped)
            || matches!(&self.verdict, ReplyValue::Given(value) if value == words);
        says_no_more
            && pending(running)
                .any(|(run, asked)| asked.kind() == InteractionKind::Question && self.is_for(run, asked))
    }

    fn is_for(&self, run: &Run, pending: &PendingInteraction) -> bool {
        match &self.target {
            ReplyTarget::EarlierApproval { message_id, id } => {
                *id == pending.interaction_id && is_named(message_id, &run.run_id)
            }
            ReplyTarget::Interaction(id) => *id == pending.interaction_id,
            ReplyTarget::Call(_) if pending.kind() == InteractionKind::Approval => false,
            ReplyTarget::Call(id) => is_named(id, &pending.call_id),
        }
    }

    fn answer(&self, run: &Run, pending: &PendingInteraction) -> Result<AnswerRequest, Fault> {
        let (decision, data) = match &self.verdict {
            ReplyValue::Given(value) if pending.kind() == InteractionKind::Approval => approval(value)?,
            ReplyValue::Given(value) => (Decision::Answered, value.to_string()),
            ReplyValue::Failed(error) => (Decision::Rejected, Value::from(error.as_str()).to_string()),
            ReplyValue::Dropped => (Decision::Canceled, String::new()),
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

/// Whether a view's id names the log's. Views add a `~` suffix to an id that is reused.
fn is_named(in_view: &str, in_log: &str) -> bool {
    in_view.strip_prefix(in_log).is_some_and(|rest| rest.is_empty() || rest.starts_with('~'))
}

/// Only an explicit `true` approves.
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
