//! Routing messages and parts to their session, turn and scope.

use std::collections::BTreeMap;

use hashlink::LruCache;
use turnlog_core::{Fault, limits};

use super::part::{self, Delegation, StepWriter};
use super::session::{Runs, Session};
use super::turn::{RunScope, Step};
use super::wire::{Message, Part, SessionInfo};
use crate::content;
use crate::record::required;
use crate::sink::Sink;

/// How many parts may wait for their message, and how large they may be together.
const ORPHANS: usize = 256;
const ORPHAN_BYTES: usize = limits::REQUEST_BYTES.max;
/// opencode's titles until a model has written one.
const PLACEHOLDER_TITLES: [&str; 2] = ["New session - ", "Child session - "];

pub struct Sessions {
    sessions: LruCache<String, Session>,
    runs: Runs,
    /// Parts of messages that began before the capture did, by id, which is also their order. A message is
    /// sent again when it finishes, and only then is its turn known.
    orphans: BTreeMap<String, (Part, String)>,
    /// Whatever the bus missed is read from opencode's history. So no turn is joined in its middle, and even
    /// a sub-agent that has finished has content for a scope.
    has_history: bool,
}

impl Sessions {
    pub fn new() -> Sessions {
        Sessions {
            sessions: LruCache::new(limits::STREAM_SESSIONS.max),
            runs: Runs::new(),
            orphans: BTreeMap::new(),
            has_history: false,
        }
    }

    /// For a reader that can ask opencode for what it missed of this session.
    pub fn with_history(session_id: &str) -> Sessions {
        let mut sessions = Sessions { has_history: true, ..Sessions::new() };
        sessions.get(session_id);
        sessions
    }

    pub fn knows(&self, session_id: &str) -> bool {
        self.sessions.contains_key(session_id)
    }

    pub fn has_open_runs(&self) -> bool {
        !self.runs.is_empty()
    }

    pub fn get(&mut self, session_id: &str) -> (&mut Session, &mut Runs) {
        let session = self.sessions.entry(session_id.to_owned()).or_insert_with(|| Session::new(session_id));
        (session, &mut self.runs)
    }

    pub fn describe(&mut self, info: SessionInfo, sink: &mut Sink) {
        let (session, _) = self.get(&info.id);
        session.parent_id = info.parent_id;
        session.revert = info.revert;
        session.agent = info.agent.unwrap_or_default();

        let is_real = |title: &String| !PLACEHOLDER_TITLES.iter().any(|prefix| title.starts_with(prefix));
        if let Some(title) = info.title.filter(is_real)
            && session.parent_id.is_none()
        {
            sink.title(&session.id, &mut session.titles, &title);
        }
    }

    /// Takes back the turn of a prompt that has been removed, with all later ones if a revert removed it. Says whether
    /// the input has had that turn.
    pub fn take_back(&mut self, session_id: &str, message_id: &str, sink: &mut Sink) -> bool {
        let has_history = self.has_history;
        let (session, _) = self.get(session_id);
        let start =
            sink.trail.since(&session.id, 0).rfind(|mark| mark.is_run() && mark.item.run_id == message_id);
        let Some(position) = start.map(|mark| mark.position).filter(|_| !has_history) else { return false };

        if session.revert.as_ref().is_some_and(|revert| revert.message_id == message_id) {
            sink.rewind(&session.id, message_id, position);
        } else {
            let rewinds = sink.trail.remove_run(&session.id, message_id);
            sink.emit_rewinds(&session.id, message_id, rewinds);
        }
        true
    }

    /// Takes in a message, new or changed. Its parts may follow, so [`Sessions::settle`] is a step of its own.
    pub fn message(&mut self, message: &Message, sink: &mut Sink) -> Result<(), Fault> {
        if message.role == "user" {
            self.get(&message.session_id).0.announce_prompt(message);
            return Ok(());
        }

        let prompt_id = required(message.parent_id.as_deref(), "parentID")?;
        let orphans: Vec<_> =
            self.orphans.extract_if(.., |_, (part, _)| part.message_id == message.id).collect();
        let (session, _) = self.get(&message.session_id);

        if session.turn_of(prompt_id).is_none() {
            // An empty run would end at once, and shut out a capture that has its content.
            let is_all_missed = message.finish.is_some() && message.error.is_none() && orphans.is_empty();
            if session.has_ended(prompt_id)
                || is_all_missed
                || self.has_history
                || !self.start_turn(&message.session_id, prompt_id, true, sink)
            {
                sink.skip("message outside a turn");
                return Ok(());
            }
        }

        let (session, runs) = self.get(&message.session_id);
        session.upsert_step(message, prompt_id, runs, sink);
        orphans.into_iter().try_for_each(|(_, (part, json))| self.part(part, &json, sink))
    }

    /// Writes what follows from a message being completed.
    pub fn settle(&mut self, message: &Message, sink: &mut Sink) {
        let (session, runs) = self.get(&message.session_id);

        if let Some(turn) = session.turn_of(&message.id)
            && let Some(step) =
                turn.steps.get(&message.id).filter(|step| step.is_completed && step.error.is_none())
            && let Some(summary) = step.summary.as_ref().filter(|parts| !parts.is_empty())
            && let Some(mut writer) = turn.place.writer(runs, sink)
        {
            let summary = summary.values().map(String::as_str).collect::<Vec<_>>().join("\n\n");
            writer.complete_compaction(&format!("{}:summary", message.id), summary, Vec::new());
        }
        session.settle(runs, sink);
    }

    /// Like [`Sessions::settle`], where no idle will come, and the message itself must show that its turn is over.
    pub fn settle_stored(&mut self, message: &Message, sink: &mut Sink) {
        let (session, _) = self.get(&message.session_id);
        let step = session.turn_of(&message.id).and_then(|turn| turn.steps.get(&message.id));
        let is_final = step.is_some_and(Step::is_final);

        session.set_idle(is_final);
        self.settle(message, sink);
    }

    pub fn part(&mut self, part: Part, json: &str, sink: &mut Sink) -> Result<(), Fault> {
        if self.get(&part.session_id).0.awaits(&part.message_id) {
            self.start_turn(&part.session_id, &part.message_id, false, sink);
        }

        let has_history = self.has_history;
        let (session, runs) = self.get(&part.session_id);
        let (is_stopping, has_ended) = (session.is_stopping(), session.has_ended(&part.message_id));
        let Some(turn) = session.turn_of(&part.message_id) else {
            if has_ended {
                sink.skip("part outside a turn")
            } else {
                self.hold(part, json, sink)
            }
            return Ok(());
        };
        let Some(mut writer) = turn.place.writer(runs, sink) else {
            sink.skip("part outside a turn");
            return Ok(());
        };
        let Some(step) = turn.steps.get_mut(&part.message_id) else {
            return part::of_prompt(&part, json, &mut writer);
        };

        StepWriter { step, writer, is_late: turn.place.is_late, is_stopping }.write(&part, json)?;

        if let Some(delegation) = part::delegation(&part, json)
            && (delegation.is_running || has_history)
            && turn.delegations.insert(part.id)
        {
            let parent = turn.place.clone();
            self.enter_scope(&parent, &delegation, sink);
        }
        Ok(())
    }

    /// Adds to a text or reasoning part. One whose opening was missed gets its text when it closes.
    pub fn delta(&mut self, delta: Delta, sink: &mut Sink) {
        let (session, runs) = self.get(delta.session_id);
        let turn = session.turn_of(delta.message_id);

        match turn.and_then(|turn| Some((&turn.place, turn.steps.get(delta.message_id)?))) {
            Some((_, step)) if step.summary.is_some() => {}
            Some((place, step)) if step.streaming.contains(delta.part_id) => {
                if let Some(mut writer) = place.writer(runs, sink) {
                    writer.append(delta.part_id, delta.event_id, content::text(delta.text));
                }
            }
            _ => sink.skip("delta for no open item"),
        }
    }

    /// Says whether the turn has anywhere to go. What is left of a sub-agent whose call was missed has not.
    fn start_turn(&mut self, session_id: &str, prompt_id: &str, is_late: bool, sink: &mut Sink) -> bool {
        let (session, runs) = self.get(session_id);
        session.scope.take_if(|scope| !runs.contains_key(&scope.run_id));

        // A plugin may start a child session with no call. One whose parent is at rest stands alone.
        if let Some(parent_id) = session.parent_id.clone().filter(|_| session.scope.is_none()) {
            let (child_id, agent) = (session_id.to_owned(), session.agent.clone());
            match self.get(&parent_id).0.turns.first().map(|turn| turn.place.clone()) {
                _ if is_late => return false,
                Some(parent) => {
                    let delegation = Delegation { child_id, call_id: String::new(), agent, is_running: true };
                    self.enter_scope(&parent, &delegation, sink);
                }
                None => {}
            }
        }

        let (session, runs) = self.get(session_id);
        session.start_turn(prompt_id, is_late, runs, sink);
        true
    }

    fn enter_scope(&mut self, parent: &RunScope, delegation: &Delegation, sink: &mut Sink) {
        let Delegation { child_id, call_id, agent, .. } = delegation;
        let (child, runs) = self.get(child_id);
        if child.scope.as_ref().is_some_and(|scope| scope.run_id == parent.run_id) {
            return;
        }

        // A run can call on the same child again, and a scope can start only once.
        let scopes = [child_id.clone(), format!("{child_id}:{call_id}")];
        child.scope =
            scopes.into_iter().map(|scope_id| RunScope { scope_id, ..parent.clone() }).find(|scope| {
                scope
                    .writer(runs, sink)
                    .is_some_and(|mut writer| writer.start_scope(&parent.scope_id, agent, call_id))
            });
    }

    fn hold(&mut self, part: Part, json: &str, sink: &mut Sink) {
        if let Some(delegation) = part::delegation(&part, json) {
            self.get(&delegation.child_id).0.parent_id = Some(part.session_id.clone());
        }
        self.orphans.insert(part.id.clone(), (part, json.to_owned()));

        while self.orphans.len() > ORPHANS
            || self.orphans.values().map(|(_, json)| json.len()).sum::<usize>() > ORPHAN_BYTES
        {
            self.orphans.pop_first();
            sink.skip("part outside a turn");
        }
    }
}

pub struct Delta<'a> {
    pub event_id: Option<&'a str>,
    pub session_id: &'a str,
    pub message_id: &'a str,
    pub part_id: &'a str,
    pub text: String,
}
