//! The turns of one opencode session: when each begins, and when and how it ends.
//!
//! Going idle does not mean that all has arrived. After an abort or an error, the last part and the
//! message's own outcome follow it, so a turn ends once it is idle and its last message is completed.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::Arc;

use super::turn::{OpencodeRun, RunScope};
use super::wire::{self, Message};
use crate::fit;
use crate::run::{Ending, ROOT, Run, Writer};
use crate::sink::{Sink, Titles};

/// How many ids are kept of prompts that have no part yet, and of messages whose turn has ended.
const RECENT_IDS: usize = 256;

/// The runs that have not ended, in all sessions, by the id of their user message.
pub type Runs = BTreeMap<String, Run>;

#[derive(Default)]
pub struct Session {
    pub id: Arc<str>,
    pub titles: Titles,
    pub agent: String,
    pub parent_id: Option<String>,
    pub revert: Option<wire::Revert>,
    /// The scope that this session works in, while it is a sub-agent.
    pub scope: Option<RunScope>,
    /// Oldest first. All but the first are prompts that were sent while it was busy.
    pub turns: Vec<OpencodeRun>,
    /// The user messages that have been announced, with their times. opencode repeats them at any moment,
    /// so it is a message's first part that begins a turn.
    prompts: VecDeque<(String, Option<i64>)>,
    ended: VecDeque<String>,
    is_idle: bool,
    /// The last error, until the session gets past it.
    error: Option<Noted>,
}

struct Noted {
    event_id: String,
    time_ms: Option<i64>,
    error: wire::Error,
}

impl Session {
    pub fn new(id: &str) -> Session {
        Session { id: fit::id(id).into(), ..Session::default() }
    }

    pub fn has_ended(&self, message_id: &str) -> bool {
        self.ended.iter().any(|id| id == message_id)
    }

    pub fn is_stopping(&self) -> bool {
        self.error.as_ref().is_some_and(|noted| noted.error.is_abort() || self.is_idle)
    }

    /// The last error, unless the session has got past it.
    pub fn error(&self) -> Option<&wire::Error> {
        self.error.as_ref().map(|noted| &noted.error)
    }

    pub fn turn_of(&mut self, message_id: &str) -> Option<&mut OpencodeRun> {
        self.turns.iter_mut().find(|turn| turn.holds(message_id))
    }

    /// A writer for the turn that is being worked on.
    pub fn writer<'a>(&self, runs: &'a mut Runs, sink: &'a mut Sink) -> Option<Writer<'a>> {
        self.turns.first()?.place.writer(runs, sink)
    }

    pub fn announce_prompt(&mut self, message: &Message) {
        if !self.has_ended(&message.id) && !self.awaits(&message.id) && self.turn_of(&message.id).is_none() {
            remember(&mut self.prompts, (message.id.clone(), message.time.start));
        }
    }

    /// Whether this user message has been announced, and has no turn yet.
    pub fn awaits(&self, message_id: &str) -> bool {
        self.prompts.iter().any(|(id, _)| id == message_id)
    }

    pub fn start_turn(&mut self, prompt_id: &str, is_late: bool, runs: &mut Runs, sink: &mut Sink) {
        let announced = self.prompts.iter().position(|(id, _)| id == prompt_id);
        let created_ms = announced.and_then(|index| self.prompts.remove(index)?.1);

        let place = self.scope.clone().unwrap_or_else(|| {
            runs.insert(prompt_id.to_owned(), Run::start(&self.id, prompt_id, sink));
            RunScope { run_id: prompt_id.to_owned(), scope_id: ROOT.to_owned(), is_late }
        });

        // An error in preparing a prompt is sent before the prompt is. An older one is the last turn's echo.
        if self.turns.is_empty()
            && let Some(noted) = self.error.take_if(|_| !is_late)
            && (noted.time_ms.is_none() || noted.time_ms >= created_ms)
            && !noted.error.is_abort()
            && let Some(mut writer) = place.writer(runs, sink)
        {
            writer.note_error(&noted.event_id, noted.error.to_error());
        }

        self.is_idle &= is_late || !self.turns.is_empty();

        // The model only ever answers the newest prompt, so one that was missed is older than any that waits.
        let index = if is_late { 0 } else { self.turns.len() };
        self.turns.insert(index, OpencodeRun::new(prompt_id, place));
    }

    /// Takes in an assistant message. A new one ends the turns before its own, which share its idle.
    pub fn upsert_step(&mut self, message: &Message, prompt_id: &str, runs: &mut Runs, sink: &mut Sink) {
        let Some(index) = self.turns.iter().position(|turn| turn.id == prompt_id) else { return };

        if !self.turns[index].holds(&message.id) && !self.turns[index].is_joining() {
            (self.is_idle, self.error) = (false, None);
        }
        self.turns[index].upsert(message);

        for turn in self.turns.drain(..index).collect::<Vec<_>>() {
            let error = turn.last_step().and_then(|step| step.error.clone());
            self.end_turn(turn, error.as_ref(), runs, sink);
        }
    }

    pub fn note_error(&mut self, event_id: &str, error: wire::Error, runs: &mut Runs, sink: &mut Sink) {
        let time_ms = sink.time_ms();
        if let Some(mut writer) = self.writer(runs, sink).filter(|_| !error.is_abort()) {
            writer.note_error(event_id, error.to_error());
        }
        if error.is_abort() {
            self.turns.iter_mut().skip(1).for_each(|waiting| waiting.dropped_by = Some(error.clone()));
        }
        self.error = Some(Noted { event_id: event_id.to_owned(), time_ms, error });
    }

    pub fn set_idle(&mut self, is_idle: bool) {
        self.is_idle = is_idle;
    }

    /// Ends the turns that are over, if the session is idle.
    pub fn settle(&mut self, runs: &mut Runs, sink: &mut Sink) {
        while self.is_idle && !self.turns.is_empty() {
            let noted = self.error.as_ref().map(|noted| &noted.error);
            let error = match self.turns[0].last_step() {
                Some(step) if !step.is_completed => return,
                Some(step) if step.is_final() => step.error.clone(),
                Some(_) => noted.cloned(),
                None if self.turns[0].dropped_by.is_some() => self.turns[0].dropped_by.clone(),
                // With no error, this prompt came as the last turn was ending, and has its own idle to come.
                None if noted.is_none() => return,
                None => noted.cloned(),
            };

            if error.is_some() {
                self.error = None;
            }
            let turn = self.turns.remove(0);
            self.end_turn(turn, error.as_ref(), runs, sink);

            if self.turns.is_empty() {
                self.leave_scope(error.as_ref(), runs, sink);
            }
        }
    }

    /// Cancels the turns for which `is_removed` holds, and says whether there were any.
    pub fn remove_turns(
        &mut self,
        is_removed: impl Fn(&OpencodeRun) -> bool,
        runs: &mut Runs,
        sink: &mut Sink,
    ) -> bool {
        let (removed, kept): (Vec<_>, _) = mem::take(&mut self.turns).into_iter().partition(is_removed);
        self.turns = kept;

        for turn in &removed {
            self.close(turn, Ending::Canceled("removed in opencode".into()), runs, sink);
        }
        !removed.is_empty()
    }

    fn end_turn(&mut self, turn: OpencodeRun, error: Option<&wire::Error>, runs: &mut Runs, sink: &mut Sink) {
        self.close(&turn, error.map_or(Ending::Completed, wire::Error::to_ending), runs, sink);
    }

    fn close(&mut self, turn: &OpencodeRun, ending: Ending, runs: &mut Runs, sink: &mut Sink) {
        for message_id in turn.steps.keys().chain([&turn.id]) {
            remember(&mut self.ended, message_id.clone());
        }
        // A sub-agent's turn is no run of its own, and so is not found here.
        if let Some(run) = runs.remove(&turn.id) {
            run.end(ending, sink);
        }
    }

    /// An aborted scope stays open, to show as interrupted. So does one in a run that was joined late, since
    /// a capture of the whole run may yet add to it.
    fn leave_scope(&mut self, error: Option<&wire::Error>, runs: &mut Runs, sink: &mut Sink) {
        if let Some(scope) = self.scope.take()
            && !scope.is_late
            && !error.is_some_and(wire::Error::is_abort)
            && let Some(mut writer) = scope.writer(runs, sink)
        {
            writer.end_scope(error.map(wire::Error::to_error));
        }
    }
}

impl RunScope {
    /// Gives nothing once the run has ended, as it may have for a sub-agent that outlives it.
    pub fn writer<'a>(&self, runs: &'a mut Runs, sink: &'a mut Sink) -> Option<Writer<'a>> {
        Some(runs.get_mut(&self.run_id)?.writer(&self.scope_id, sink))
    }
}

fn remember<T>(recent: &mut VecDeque<T>, value: T) {
    if recent.len() == RECENT_IDS {
        recent.pop_front();
    }
    recent.push_back(value);
}
