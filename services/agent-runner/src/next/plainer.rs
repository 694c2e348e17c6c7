//! What a request does without, after a server has refused it for a reason that is not known.
//!
//! The server accepted an earlier request, so the cause is most likely in what has come since. The attempts leave out one
//! kind of content at a time, and then all of them. What the first that passes left out stays out of later requests.

use turnlog_model::context::Refusal;
use turnlog_model::request::withhold::{Content, Withheld};
use turnlog_model::{Conversation, EntryBody};

use crate::agent::Agent;
use crate::turn::Turn;

/// There are this many plainer requests. The bound holds even if a steering message changes each.
const MAX_ATTEMPTS: usize = 7;

/// The refusals of unknown cause since the run last made a step. A server's own fault counts as one once it has outlasted
/// the retries of two runs.
pub(super) fn refusals<'a>(turn: &'a Turn, agent: &Agent) -> Vec<&'a Refusal> {
    let requests = &turn.context.requests;
    let faults =
        requests.refusals.iter().filter(|refusal| requests.has_had_server_fault && refusal.is_server_fault());
    let unexplained = requests.refusals.iter().filter(|refusal| refusal.is_unexplained);
    unexplained.chain(faults.skip(agent.limits.retries as usize)).collect()
}

/// Whether the session has had an answer. Until then, the agent's settings are the likelier cause.
pub(super) fn has_had_answer(turn: &Turn, conversation: &Conversation) -> bool {
    turn.context.requests.accepted_step.is_some()
        || conversation.entries.iter().any(|entry| matches!(entry.body, EntryBody::Assistant(_)))
}

/// Whether the user has sent a PDF, which many servers refuse, each in words of its own.
pub(super) fn has_document(conversation: &Conversation) -> bool {
    let mut without = conversation.clone();
    without.elide_documents();
    without != *conversation
}

/// What the last request that was answered did without, as far as the conversation still has it.
pub(super) fn still_withheld(turn: &Turn, conversation: &Conversation) -> Vec<Withheld> {
    let requests = &turn.context.requests;
    let is_replaced = |withheld: &Withheld| {
        withheld.content == Content::Summary && requests.summary_seq > withheld.through_seq
    };

    let withheld = requests.accepted_step.iter().flat_map(|step| &step.recipe.withheld).copied();
    withheld.filter(|withheld| withheld.concerns(conversation) && !is_replaced(withheld)).collect()
}

/// What each attempt leaves out besides the earlier reasoning, in order.
pub(super) fn attempts(turn: &Turn, agent: &Agent, conversation: &Conversation) -> Vec<Vec<Withheld>> {
    let refusals = refusals(turn, agent);
    if refusals.len() > MAX_ATTEMPTS {
        return Vec::new();
    }

    let requests = &turn.context.requests;
    let accepted_seq = requests.accepted_step.as_ref().map_or(turn.first_seq, |step| step.seq);
    let since = |after_seq, content| Withheld { content, after_seq, through_seq: turn.head_seq() };
    // The run's own words are never withheld. If they are the cause, the turn is taken back.
    let earlier_since =
        |after_seq| Withheld { content: Content::Messages, after_seq, through_seq: turn.first_seq };

    let mut unseen = vec![earlier_since(accepted_seq)];
    unseen.extend((requests.summary_seq > accepted_seq).then(|| since(0, Content::Summary)));
    let mut all_kinds = vec![since(0, Content::Files), since(0, Content::Results)];
    all_kinds.extend(agent.has_notes().then(|| since(0, Content::Notes)));

    let mut attempts = vec![
        Vec::new(),
        vec![since(accepted_seq, Content::Files)],
        vec![since(0, Content::Files)],
        vec![since(accepted_seq, Content::Results)],
    ];
    // Messages are not withheld for server errors alone, which may be an outage.
    let is_refused = refusals.iter().any(|refusal| refusal.is_unexplained);
    if is_refused {
        attempts.extend([unseen.clone(), [all_kinds.clone(), unseen].concat()]);
    }
    // Taking a turn back has not helped, so the server now refuses something that it once took.
    if is_refused && requests.has_taken_back {
        attempts.push([all_kinds, vec![earlier_since(0), since(0, Content::Summary)]].concat());
    }

    attempts.iter_mut().for_each(|attempt| attempt.retain(|withheld| withheld.concerns(conversation)));
    attempts
}

/// What people are told once a request has passed without this.
pub(super) fn notice(withheld: &[Withheld]) -> Option<String> {
    let name = |withheld: &Withheld| match (withheld.content, withheld.after_seq) {
        (Content::Files, 0) => "the files so far",
        (Content::Files, _) => "the newest files",
        (Content::Results, 0) => "the tool results so far",
        (Content::Results, _) => "the newest tool results",
        (Content::Messages, 0) => "the earlier turns",
        (Content::Messages, _) => "the end of the turn before",
        (Content::Summary, _) => "the summary",
        (Content::Notes, _) => "its notes",
    };
    let names: Vec<&str> = withheld.iter().map(name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "The model's server refused a request, so the model is no longer shown: {}.",
            names.join(", ")
        )
    })
}
