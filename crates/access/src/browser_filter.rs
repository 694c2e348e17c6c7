//! What the holder of a browser token may see of a session: the conversation, and not how the model was steered.
//!
//! Items with the role system are left out, as are a compaction's summary and an error's detail, which may quote
//! them. Formats that give the log itself, a model's request or a framework's own fields are closed.
//!
//! An error keeps its code and gets a general message, as does a tool's failure. Their words are a provider's or a
//! tool server's, and may name accounts and hosts. The log does not say whose they are, so all are replaced.

use std::collections::BTreeSet;

use turnlog_core::agent::PROVIDER_STOPPED;
use turnlog_core::{Fault, Reason};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Actor, Error, Event, Feedback, InteractionResolved, ItemKind, LinesKept, Message, Part, Role, Run,
    tool_result,
};
use turnlog_views::Format;

/// A format is closed until it is named here.
const OPEN_FORMATS: [&str; 7] =
    ["messages", "markdown", "ag-ui", "ag-ui-messages", "ai-sdk", "ai-sdk-messages", "a2ui"];

/// What a token is told of the errors with these codes.
const GENERAL_MESSAGES: &[(&[&str], &str)] = &[
    (&["model_unavailable", "model_unreachable"], "the model is unavailable"),
    (
        &["context_overflow", "model_request_too_large", "prompt_cut"],
        "the conversation is too long for the model",
    ),
    (&["model_error", "model_key_refused", "unknown_model", "tools_refused"], "the model could not answer"),
    (&["answer_refused"], "the model refused, or a content filter stopped its response"),
    (&["answer_stopped"], PROVIDER_STOPPED),
    (&["response_retried"], "the response broke off, and is asked for again"),
    (&["questions_withheld"], "the model is asked again without earlier messages that got no answer"),
    (&["mcp_unavailable"], "a tool's server is unavailable"),
    (&["run_blocked"], "the agent reached one of its limits"),
    (&["interaction_timeout"], "the agent got no answer in time"),
    (&["idle_timeout", "tool_timeout", "worker_timeout"], "the agent did not respond in time"),
];
const OTHER_ERROR: &str = "the agent ran into an error";

/// What a token is told of a tool's failure that begins so.
const GENERAL_FAILURES: [&str; 3] =
    ["Not executed: the user denied this call", "Not executed: staff denied this call", "Not executed"];
const OTHER_FAILURE: &str = "The tool failed";

/// Stands between a session's events and a view.
#[derive(Debug)]
pub struct BrowserFilter {
    /// The open items that may be shown, by run, scope and id. One whose start was not seen may not.
    /// `None` shows everything.
    shown: Option<BTreeSet<(String, String, String)>>,
}

impl BrowserFilter {
    /// A filter for a reader of `format`, which hides nothing unless the reader is a browser.
    pub(crate) fn new(format: &Format, is_browser: bool) -> Result<BrowserFilter, Fault> {
        if is_browser && !OPEN_FORMATS.contains(&format.name) {
            let (name, open) = (format.name, OPEN_FORMATS.join(", "));
            let message = format!("a browser token cannot read the format {name}, only {open}");
            return Err(Reason::InsufficientRights.because(message));
        }
        Ok(BrowserFilter { shown: is_browser.then(BTreeSet::new) })
    }

    /// Takes out what is hidden. An event that is hidden whole keeps its seq and has no body, which views pass over.
    pub fn apply(&mut self, event: &mut Event) {
        let Some(shown) = &mut self.shown else { return };
        event.parts_mut().iter_mut().for_each(hide_failure);
        let Some(body) = &mut event.body else { return };
        hide_within(body);

        let Some((item_id, _)) = body.item() else { return };
        let item = (event.run_id.clone(), event.scope_id.clone(), item_id.to_owned());
        let is_shown = match body {
            Body::ItemStarted(started) => started.role() != Role::System && shown.insert(item),
            Body::ItemCompleted(_) | Body::ItemFailed(_) => shown.remove(&item),
            _ => shown.contains(&item),
        };
        if !is_shown {
            event.body = None;
        }
    }
}

/// Takes what is hidden out of an entry of the history, and tells whether any of it may be shown.
pub(crate) fn message(message: &mut Message) -> bool {
    hide_cause(&mut message.error);
    message.parts.iter_mut().for_each(hide_failure);
    message.resolution.iter_mut().for_each(hide_actor);
    if let Some(compaction) = &mut message.compaction {
        compaction.summary.clear();
    }

    // Errors and interactions speak for the system too, but they are no items.
    message.role() != Role::System || ItemKind::try_from(message.kind).is_err()
}

/// Takes what is hidden out of a run, with the name of the machine that works on it.
pub(crate) fn run(run: &mut Run) {
    hide_cause(&mut run.error);
    run.lease_holder.clear();
    hide_provider_reason(&mut run.reason);
}

fn hide_within(body: &mut Body) {
    match body {
        Body::CompactionCompleted(completed) => completed.summary.clear(),
        Body::ErrorNoted(noted) => hide_cause(&mut noted.error),
        Body::ItemFailed(failed) => hide_cause(&mut failed.error),
        Body::RunFailed(failed) => hide_cause(&mut failed.error),
        Body::Rewound(rewound) => hide_cause(&mut rewound.error),
        Body::InteractionResolved(resolved) => hide_actor(resolved),
        Body::FeedbackGiven(feedback) => *feedback = Feedback::default(),
        Body::LinesKept(lines) => *lines = LinesKept::default(),
        Body::ScopeEnded(ended) => hide_cause(&mut ended.error),
        Body::RunCompleted(completed) => hide_provider_reason(&mut completed.reason),
        _ => {}
    }
}

fn hide_cause(error: &mut Option<Error>) {
    let Some(error) = error else { return };
    let general = GENERAL_MESSAGES.iter().find(|(codes, _)| codes.contains(&error.code.as_str()));

    general.map_or(OTHER_ERROR, |(_, message)| message).clone_into(&mut error.message);
    error.detail.clear();
}

/// That staff answered is told, and not who.
fn hide_actor(resolved: &mut InteractionResolved) {
    if let Some(actor) = &mut resolved.actor {
        **actor = Actor { kind: actor.kind, ..Actor::default() };
    }
}

fn hide_provider_reason(reason: &mut String) {
    if reason.starts_with(PROVIDER_STOPPED) {
        reason.truncate(PROVIDER_STOPPED.len());
    }
}

fn hide_failure(part: &mut Part) {
    let general = GENERAL_FAILURES.into_iter().find(|start| part.payload().starts_with(start));

    if let Some(Content::ToolResult(result)) = &mut part.content
        && result.is_error
    {
        result.output = Some(tool_result::Output::Text(format!("{}.", general.unwrap_or(OTHER_FAILURE))));
        // The blob would bring the words back.
        part.overflow = None;
    }
}
