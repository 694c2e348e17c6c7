//! One session of a live opencode, from a given prompt until it is at rest: what a bridge makes one run of.
//!
//! That can be several of opencode's turns, since steering and automatic compaction each add a user message.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_core::json::mend_surrogates;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Error, Event, Role};

use super::bus::Bus;
use super::export::Entry;
use super::part::{self, Delegation};
use super::sessions::Sessions;
use super::{interaction, wire};
use crate::adapter::Adapter;
use crate::record::parse;
use crate::sink::{Output, Sink};

/// What opencode's REST API holds. Ask for it in the order of these fields, once the bus is open.
#[derive(Default)]
pub struct OpencodeSnapshot {
    /// The sessions in `/session/status` that are not idle.
    pub busy: BTreeSet<String>,
    /// The body of `/session/:id/message`, for the session and those below it.
    pub histories: BTreeMap<String, String>,
    /// The bodies of `/permission` and `/question`.
    pub requests: Vec<String>,
}

/// Translates the work that follows from some prompts.
///
/// Events keep the ids that an import gives them, so a new follower repeats those of the last. Their runs
/// are opencode's turns, of which only the last one's ending is given.
pub struct OpencodeFollower {
    session_id: String,
    bus: Bus,
    sink: Sink,
    /// The prompts, and whether opencode has each.
    prompts: BTreeMap<String, bool>,
    /// Items whose further events are left out: the prompts' own words, which the log has.
    echoes: BTreeSet<String>,
    /// Items that were streaming in a snapshot, which has none of their deltas. More would follow a hole.
    gapped: BTreeSet<String>,
    ending: Option<Output>,
}

impl OpencodeFollower {
    /// A follower that has seen nothing yet.
    pub fn new(session_id: &str) -> OpencodeFollower {
        let mut sink = Sink::default();
        sink.framework = "opencode";
        let bus = Bus { sessions: Sessions::with_history(session_id) };

        let (prompts, echoes, gapped) = Default::default();
        OpencodeFollower { session_id: session_id.into(), bus, sink, prompts, echoes, gapped, ending: None }
    }

    /// Names a user message that has been or will be sent. Nothing ends before it has been answered.
    pub fn expect(&mut self, message_id: &str) {
        self.prompts.entry(message_id.to_owned()).or_default();
    }

    /// Whether opencode has been seen to have this prompt.
    pub fn has_seen(&self, message_id: &str) -> bool {
        self.prompts.get(message_id) == Some(&true)
    }

    /// The session's last error, which may be why a prompt came to nothing.
    pub fn last_error(&mut self) -> Option<Error> {
        self.bus.sessions.get(&self.session_id).0.error().map(wire::Error::to_error)
    }

    /// Reads the data of one event of the bus. Those of other sessions give nothing.
    pub fn read(&mut self, record: &str) -> Vec<Output> {
        let record = mend_surrogates(record);
        if self.is_concerned(&record)
            && let Err(fault) = self.bus.read(&record, &mut self.sink)
        {
            self.sink.problem(fault);
        }
        self.take()
    }

    /// Catches up, before the first event of the bus is read.
    pub fn restore(&mut self, snapshot: &OpencodeSnapshot) -> Result<Vec<Output>, Fault> {
        let session_id = self.session_id.clone();
        let history = mend_surrogates(snapshot.histories.get(&session_id).map_or("[]", String::as_str));
        let entries: Vec<Entry> = parse(&history)?;

        let first = entries.iter().position(|entry| self.prompts.contains_key(&entry.info.id));
        for entry in entries.iter().skip(first.unwrap_or(entries.len())) {
            self.restore_message(entry, snapshot)?;
        }
        for list in &snapshot.requests {
            self.restore_requests(&mend_surrogates(list))?;
        }
        self.set_idle(&session_id, !snapshot.busy.contains(&session_id));

        let outputs = self.take();
        self.gapped.extend(outputs.iter().filter_map(|output| match output {
            Output::Event { event, .. } => Some(event.body.as_ref()?.item()?.0.to_owned()),
            Output::Answer { .. } | Output::Problem { .. } => None,
        }));
        Ok(outputs)
    }

    fn restore_message(&mut self, entry: &Entry, snapshot: &OpencodeSnapshot) -> Result<(), Fault> {
        entry.read(entry.info.error.is_some(), &mut self.bus.sessions, &mut self.sink)?;

        let delegations =
            entry.parts.iter().filter_map(|json| part::delegation(&parse(json.get()).ok()?, json.get()));
        for Delegation { child_id, is_running, .. } in delegations {
            let Some(history) = snapshot.histories.get(&child_id) else { continue };

            // A child can be called on again, so only what it did during this message belongs to this call.
            let (start, end) = (entry.info.time.start, entry.info.time.end.or(Some(i64::MAX)));
            for child_entry in parse::<Vec<Entry>>(&mend_surrogates(history))? {
                if child_entry.info.time.start > start && child_entry.info.time.start <= end {
                    self.restore_message(&child_entry, snapshot)?;
                }
            }
            self.set_idle(&child_id, !is_running || !snapshot.busy.contains(&child_id));
        }

        self.bus.sessions.settle(&entry.info, &mut self.sink);
        Ok(())
    }

    /// opencode goes on listing the requests of a turn that was aborted, so each must be of an open turn.
    fn restore_requests(&mut self, list: &str) -> Result<(), Fault> {
        for json in parse::<Vec<&RawValue>>(list)? {
            let (session_id, message_id) = interaction::origin(json.get())?;
            if !self.bus.sessions.knows(&session_id) {
                continue;
            }

            let (session, runs) = self.bus.sessions.get(&session_id);
            if message_id.is_none_or(|message_id| session.turn_of(&message_id).is_some())
                && let Some(mut writer) = session.writer(runs, &mut self.sink)
            {
                interaction::request(json.get(), &mut writer)?;
            }
        }
        Ok(())
    }

    fn set_idle(&mut self, session_id: &str, is_idle: bool) {
        let (session, runs) = self.bus.sessions.get(session_id);
        session.set_idle(is_idle);
        session.settle(runs, &mut self.sink);
    }

    /// Whether an event is of this session or of a sub-agent's, which its parent makes known.
    fn is_concerned(&self, record: &str) -> bool {
        #[derive(Deserialize)]
        struct Envelope {
            properties: Ids,
        }
        #[derive(Deserialize)]
        struct Ids {
            #[serde(rename = "sessionID")]
            session_id: Option<String>,
            #[serde(rename = "parentID")]
            parent_id: Option<String>,
            #[serde(alias = "part")]
            info: Option<Box<Ids>>,
        }

        let Ok(Envelope { properties }) = serde_json::from_str(record) else { return false };
        let all_ids = [Some(&properties), properties.info.as_deref()].into_iter().flatten();
        all_ids
            .flat_map(|ids| [&ids.session_id, &ids.parent_id])
            .flatten()
            .any(|id| self.bus.sessions.knows(id))
    }

    fn take(&mut self) -> Vec<Output> {
        let mut outputs = Vec::new();
        for output in self.sink.take() {
            match &output {
                Output::Event { event, .. } if event.ends_run() => self.ending = Some(output),
                Output::Event { event, .. } if !self.admit(event) => {}
                _ => outputs.push(output),
            }
        }

        let is_at_rest = !self.bus.sessions.has_open_runs() && self.prompts.values().all(|is_seen| *is_seen);
        outputs.extend(self.ending.take_if(|_| is_at_rest));
        outputs
    }

    /// Takes note of an event, and says whether to pass it on.
    fn admit(&mut self, event: &Event) -> bool {
        if let Some(is_seen) = self.prompts.get_mut(&event.run_id) {
            *is_seen = true;

            if let Some(Body::ItemStarted(item)) = &event.body
                && item.role() == Role::User
                && event.scope_id.is_empty()
            {
                self.echoes.insert(item.item_id.clone());
            }
        }

        let Some((item_id, _)) = event.body.as_ref().and_then(Body::item) else { return true };
        !(self.echoes.contains(item_id) || event.is_delta() && self.gapped.contains(item_id))
    }
}
