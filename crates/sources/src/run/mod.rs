//! Writing a run that keeps the rules, from a stream that knows nothing of them.
//!
//! Foreign streams repeat themselves, begin in the middle and leave things open. A [`Run`] remembers what
//! it has written, drops what would break a rule, and gives each event an id that says what the event does
//! to what, so that two captures of one turn agree on it.

mod item;
mod names;
mod writer;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Error, OutputRef, RunCanceled, RunCompleted, RunFailed, RunStarted};

use crate::fit;
use crate::sink::Sink;
use item::OpenItem;
pub use names::RunNames;
pub use writer::{UsageOrigin, Writer};

/// The scope of the agent itself.
pub const ROOT: &str = "";

pub struct Run {
    session_id: Arc<str>,
    id: String,
    /// Hashes of the ids of the events that have been written, deltas aside.
    written: BTreeSet<u64>,
    /// By scope and id.
    open_items: BTreeMap<(String, String), OpenItem>,
    open_scopes: BTreeSet<String>,
    /// How many calls have had each id, by its hash with its scope.
    call_counts: BTreeMap<u64, u32>,
    /// The agent's last message, unless it called a tool after it.
    answer: Option<String>,
    /// How many events it has, if they take their place as their id.
    event_count: Option<u64>,
}

pub enum Ending {
    Completed,
    Failed(Error),
    /// The partial answer is kept.
    Canceled(String),
}

impl Run {
    pub fn start(session_id: &Arc<str>, id: &str, sink: &mut Sink) -> Run {
        Run::begin(session_id, id, None, sink)
    }

    /// A run that gets its id from [`RunNames`]. Its events are numbered, so it conflicts with any other at the
    /// first place where they differ.
    pub fn start_unnamed(session_id: &Arc<str>, sink: &mut Sink) -> Run {
        Run::begin(session_id, names::STEM, Some(0), sink)
    }

    fn begin(session_id: &Arc<str>, id: &str, event_count: Option<u64>, sink: &mut Sink) -> Run {
        let mut run = Run {
            session_id: session_id.clone(),
            id: fit::id(id),
            written: BTreeSet::new(),
            open_items: BTreeMap::new(),
            open_scopes: BTreeSet::from([ROOT.to_owned()]),
            call_counts: BTreeMap::new(),
            answer: None,
            event_count,
        };

        let started = RunStarted { agent: sink.framework.to_owned(), ..RunStarted::default() };
        run.writer(ROOT, sink).once("run:start", Body::RunStarted(started));
        run
    }

    /// A writer for a scope. It writes nothing unless that scope is open.
    pub fn writer<'a>(&'a mut self, scope_id: &str, sink: &'a mut Sink) -> Writer<'a> {
        Writer { run: self, scope_id: fit::id(scope_id), sink }
    }

    /// Ends the run. What is still open is completed if the run is, and otherwise left to show as cut short.
    pub fn end(mut self, ending: Ending, sink: &mut Sink) {
        let is_completed = matches!(ending, Ending::Completed);
        for scope_id in self.open_scopes.clone() {
            self.writer(&scope_id, sink).complete_open_items(|item| is_completed || item.is_whole());
        }

        // A capture that began late may not have seen the answer, so the id must tell the two endings apart.
        let answer = self.answer.take().filter(|_| is_completed);
        let event_id = answer.as_ref().map_or("run:end".to_owned(), |item_id| format!("run:end:{item_id}"));

        let body = match ending {
            Ending::Completed => {
                let output = answer.map(|item_id| OutputRef { item_id, ..OutputRef::default() });
                Body::RunCompleted(RunCompleted { output_refs: Vec::from_iter(output), ..Default::default() })
            }
            Ending::Failed(error) => {
                Body::RunFailed(RunFailed { error: Some(error), ..Default::default() }.into())
            }
            Ending::Canceled(reason) => Body::RunCanceled(RunCanceled { reason, discard: false }),
        };
        self.writer(ROOT, sink).once(&event_id, body);
    }
}
