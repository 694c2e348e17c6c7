//! What the holder of a browser token may see of a session: the conversation, and not how the model was steered.
//!
//! Items with the role system are left out, as are a compaction's summary and an error's detail, which may quote
//! them. Formats that give the log itself, a model's request or a framework's own fields are closed.

use std::collections::BTreeSet;

use turnlog_core::{Fault, Reason};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Error, Event, ItemKind, Message, Role, Run};

use crate::Format;

/// A format is closed until it is named here.
const OPEN_FORMATS: [&str; 5] = ["messages", "markdown", "ag-ui", "ai-sdk", "a2ui"];

/// Stands between a session's events and a view.
#[derive(Debug)]
pub struct Screen {
    /// The open items that may be shown, by run, scope and id. One whose start was not seen may not.
    /// `None` shows everything.
    shown: Option<BTreeSet<(String, String, String)>>,
}

impl Screen {
    /// A screen for a reader of `format`, which hides nothing unless the reader is a browser.
    pub fn new(format: &Format, is_browser: bool) -> Result<Screen, Fault> {
        if is_browser && !OPEN_FORMATS.contains(&format.name) {
            let (name, open) = (format.name, OPEN_FORMATS.join(", "));
            let message = format!("a browser token cannot read the format {name}, only {open}");
            return Err(Reason::InsufficientRights.because(message));
        }
        Ok(Screen { shown: is_browser.then(BTreeSet::new) })
    }

    /// Takes out what is hidden. An event that is hidden whole keeps its seq and has no body, which views pass over.
    pub fn apply(&mut self, event: &mut Event) {
        let (Some(shown), Some(body)) = (&mut self.shown, &mut event.body) else { return };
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
pub fn message(message: &mut Message) -> bool {
    hide_detail(&mut message.error);
    if let Some(compaction) = &mut message.compaction {
        compaction.summary.clear();
    }

    // Errors and interactions speak for the system too, but they are no items.
    message.role() != Role::System || ItemKind::try_from(message.kind).is_err()
}

/// Takes what is hidden out of a run, with the name of the machine that works on it.
pub fn run(run: &mut Run) {
    hide_detail(&mut run.error);
    run.lease_holder.clear();
}

fn hide_within(body: &mut Body) {
    match body {
        Body::CompactionCompleted(completed) => completed.summary.clear(),
        Body::ErrorNoted(noted) => hide_detail(&mut noted.error),
        Body::ItemFailed(failed) => hide_detail(&mut failed.error),
        Body::RunFailed(failed) => hide_detail(&mut failed.error),
        Body::ScopeEnded(ended) => hide_detail(&mut ended.error),
        _ => {}
    }
}

fn hide_detail(error: &mut Option<Error>) {
    if let Some(error) = error {
        error.detail.clear();
    }
}
