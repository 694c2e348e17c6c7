//! Finding what is new in a front end's request, and applying it.

use prost::Message;
use turnlog_access::Caller;
use turnlog_core::chat::Said;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_proto::v1::{BusyPolicy, Run, RunOptions, SendMessageRequest, Snapshot, TokenRight};
use xxhash_rust::xxh3::xxh3_128;

use super::replies::{Reply, pending};
use super::response::Start;
use super::versions::Plan;
use crate::Ingest;

/// How the key of a page's message begins.
pub(super) const KEY_PREFIX: &str = "message-";

/// The end of a client's conversation. Any of it may have been sent before.
pub(super) struct ChatTurn {
    pub session_id: String,
    /// The user's messages since the agent's last.
    pub said: Vec<Said>,
    pub intent: Intent,
    /// Its answers and tools' results, newest first.
    pub replies: Vec<Reply>,
    pub options: Option<RunOptions>,
}

/// What a client means by its last message, should that be stored already.
#[derive(PartialEq)]
pub(super) enum Intent {
    /// It says nothing, so the same content is a retry.
    Send,
    /// It has dropped all that followed the message.
    Edit,
    /// It wants another answer.
    Regenerate,
    /// It has sent its conversation as that now stands, and has dropped whatever that lacks.
    Mirror {
        /// The id of the user's message before those at the end.
        previous_id: Option<String>,
    },
}

/// What is to be sent. One turn gets one answer, so several messages go as one.
pub(super) struct NewMessage {
    pub key: String,
    pub said: Vec<Said>,
    /// The run whose place it takes, or nothing.
    pub replace_run_id: String,
}

/// The key of a message's first version. It covers the content, since a message that the user edits keeps its id.
pub(super) fn key_of(said: &Said) -> String {
    let content = Snapshot { parts: said.parts.clone() }.encode_length_delimited_to_vec();
    format!("{KEY_PREFIX}{:032x}", xxh3_128(&[&content, said.client.id.as_bytes()].concat()))
}

impl Ingest {
    /// Applies what is new, and says where the response begins.
    pub(super) async fn take_turn(
        &self,
        caller: &Caller,
        key: &SessionKey,
        agent: &str,
        mut turn: ChatTurn,
    ) -> Result<Start, Fault> {
        let running = self.running_runs(key).await?;
        turn.replies.retain(|reply| !reply.yields_to(&turn.said, &running));
        let resumed = self.apply_replies(caller, key, &running, &turn.replies).await?;

        let message = match self.plan(key, turn.said, &turn.intent).await? {
            Plan::Send(message) => message,
            // The client lost its response, and is given the same run again.
            Plan::Repeat(start) => return Ok(resumed.unwrap_or(start)),
            Plan::Nothing => {
                let idle = || {
                    Reason::InvalidRequest
                        .because("the request has no new message, and answers nothing that is pending")
                };
                return resumed.ok_or_else(idle);
            }
        };

        let is_reply = resumed.is_none() && message.replace_run_id.is_empty();
        if is_reply && let Some(start) = self.answer_with_words(caller, key, &running, &message).await? {
            return Ok(start);
        }
        if !message.replace_run_id.is_empty() && !running.is_empty() {
            caller.require_right(TokenRight::Cancel)?;
        }

        let policy = if is_reply && has_moved_on(caller, &running) {
            BusyPolicy::Interrupt
        } else {
            BusyPolicy::Queue
        };
        let (clients, parts): (_, Vec<_>) =
            message.said.into_iter().map(|said| (said.client, said.parts)).unzip();
        let request = SendMessageRequest {
            session_id: turn.session_id,
            parts: parts.concat(),
            agent: agent.to_owned(),
            busy_policy: policy.into(),
            idempotency_key: message.key,
            options: turn.options,
            replace_run_id: message.replace_run_id,
            ..SendMessageRequest::default()
        };
        let sent = self.send_to_agent(caller, key, request, clients).await?;
        Ok(Start { is_queued: sent.queued, ..Start::of_input(sent.input_id, sent.seq) })
    }

    /// The session's running runs. One that does not exist has none.
    pub(crate) async fn running_runs(&self, key: &SessionKey) -> Result<Vec<Run>, Fault> {
        let Some(stored) = self.host.store.session(key).await? else { return Ok(Vec::new()) };
        let records = self.host.store.running_runs(stored.session).await?;
        Ok(records.into_iter().filter_map(|record| record.run).collect())
    }
}

/// Whether a new message cancels the pending interactions. It does if the caller may answer and cancel, and none is for staff.
fn has_moved_on(caller: &Caller, running: &[Run]) -> bool {
    let may_decline =
        [TokenRight::Answer, TokenRight::Cancel].into_iter().all(|right| caller.require_right(right).is_ok());
    may_decline
        && pending(running).next().is_some()
        && pending(running).all(|(_, pending)| !pending.staff_only)
}

/// Takes the user's messages off the end of a conversation.
pub(super) fn split_off_said<M>(messages: &mut Vec<M>, role: impl Fn(&M) -> &str) -> Vec<M> {
    let said_count = messages.iter().rev().take_while(|message| role(message) == "user").count();
    messages.split_off(messages.len() - said_count)
}
