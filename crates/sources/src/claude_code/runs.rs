//! The open runs of a transcript, and which agent writes to which.
//!
//! An agent has a run of its own, unless it is a sub-agent that was introduced at its call: then it is a scope
//! of its caller's run. An ended run takes no more events, so a run's ending waits for the sub-agents still at work.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashlink::LruCache;
use serde::Deserialize;
use turnlog_core::limits;
use turnlog_proto::v1::{ItemKind, ItemStarted};

use crate::content;
use crate::run::{Ending, ROOT, Run, Writer};
use crate::sink::Sink;

/// The agent of a session, or one of its sub-agents.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Speaker {
    pub session_id: Arc<str>,
    pub scope_id: String,
}

/// A sub-agent's `.meta.json` with its id. It comes after its call, and before its own rows.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Introduction {
    agent_id: String,
    tool_use_id: String,
    agent_type: Option<String>,
    request_shape: Option<String>,
}

pub struct Runs {
    /// By a number of their own.
    open: LruCache<u64, OpenRun>,
    started_count: u64,
    /// The run that each speaker writes to, if it is still open.
    run_numbers: LruCache<Speaker, u64>,
}

struct OpenRun {
    run: Run,
    /// By scope.
    sub_agents: BTreeMap<String, SubAgent>,
    /// Who made each call.
    callers: BTreeMap<String, Speaker>,
    /// The calls whose sub-agents work in the background.
    launches: BTreeSet<String>,
    /// How it ended for its own agent.
    ending: Option<Ending>,
}

struct SubAgent {
    introduction: Introduction,
    caller_scope_id: String,
    /// Its last item is a message. Not every version marks a sub-agent's last words as such.
    has_answered: bool,
}

impl SubAgent {
    fn delays_ending(&self, ending: &Ending, launches: &BTreeSet<String>) -> bool {
        let is_in_background = self.introduction.request_shape.as_deref() == Some("background")
            || launches.contains(&self.introduction.tool_use_id);
        is_in_background || (!self.has_answered && matches!(ending, Ending::Completed))
    }
}

impl Runs {
    pub fn new() -> Runs {
        Runs {
            open: LruCache::new(limits::STREAM_SESSIONS.max),
            started_count: 0,
            run_numbers: LruCache::new(limits::STREAM_SESSIONS.max),
        }
    }

    pub fn has_run(&mut self, speaker: &Speaker) -> bool {
        self.run_number(speaker).is_some()
    }

    /// A writer for the speaker's run, or for a new one that is named after this row.
    pub fn writer<'a>(&'a mut self, speaker: &Speaker, row_id: &str, sink: &'a mut Sink) -> Writer<'a> {
        let number = self.run_number(speaker).unwrap_or_else(|| {
            self.started_count += 1;
            self.run_numbers.insert(speaker.clone(), self.started_count);
            self.started_count
        });
        let OpenRun { run, sub_agents, .. } = self.open.entry(number).or_insert_with(|| OpenRun {
            run: Run::start(&speaker.session_id, row_id, sink),
            sub_agents: BTreeMap::new(),
            callers: BTreeMap::new(),
            launches: BTreeSet::new(),
            ending: None,
        });

        let mut writer = run.writer(&speaker.scope_id, sink);
        match sub_agents.get(&speaker.scope_id) {
            Some(SubAgent { introduction, caller_scope_id, .. }) => {
                let name = introduction.agent_type.as_deref().unwrap_or(&speaker.scope_id);
                writer.start_scope(caller_scope_id, name, &introduction.tool_use_id)
            }
            None => writer.start_scope(ROOT, &speaker.scope_id, ""),
        };
        writer
    }

    /// Notes an item of the speaker's model.
    pub fn note_item(&mut self, speaker: &Speaker, item: &ItemStarted) {
        let Some(run) = self.run_of(speaker) else { return };
        if item.kind() == ItemKind::ToolCall {
            run.callers.insert(item.item_id.clone(), speaker.clone());
        }
        if let Some(sub_agent) = run.sub_agents.get_mut(&speaker.scope_id) {
            sub_agent.has_answered = item.kind() == ItemKind::Message;
        }
    }

    /// Notes that a call of the speaker's has left its sub-agent working in the background.
    pub fn launch(&mut self, speaker: &Speaker, call_id: &str) {
        if let Some(run) = self.run_of(speaker) {
            run.launches.insert(call_id.to_owned());
        }
    }

    /// The call that began the speaker, if it is a sub-agent in its caller's run.
    pub fn call_of(&mut self, speaker: &Speaker) -> Option<&str> {
        Some(&self.run_of(speaker)?.sub_agents.get(&speaker.scope_id)?.introduction.tool_use_id)
    }

    /// Makes a sub-agent a scope of the open run that has its call. One that has begun stays where it is.
    pub fn introduce(&mut self, introduction: Introduction) {
        let mut runs = self.open.iter().rev();
        let called = runs
            .find_map(|(number, run)| Some((*number, run.callers.get(&introduction.tool_use_id)?.clone())));
        let Some((number, caller)) = called else { return };

        let speaker = Speaker { scope_id: scope_of(&introduction.agent_id), ..caller.clone() };
        if !self.has_run(&speaker)
            && let Some(run) = self.open.get_mut(&number)
        {
            let sub_agent = SubAgent { introduction, caller_scope_id: caller.scope_id, has_answered: false };
            run.sub_agents.insert(speaker.scope_id.clone(), sub_agent);
            self.run_numbers.insert(speaker, number);
        }
    }

    /// Ends the speaker's part in its run, and the run if nobody else has more to say.
    pub fn end(&mut self, speaker: &Speaker, ending: Ending, sink: &mut Sink) {
        let Some(number) = self.run_numbers.remove(speaker) else { return };
        let Some(mut open) = self.open.remove(&number) else { return };

        match open.sub_agents.remove(&speaker.scope_id) {
            Some(_) => open.run.writer(&speaker.scope_id, sink).end_scope(match ending {
                Ending::Completed => None,
                Ending::Failed(error) => Some(error),
                Ending::Canceled(reason) => Some(content::error("canceled", &reason)),
            }),
            None => open.ending = Some(ending),
        }

        let is_due = |ending: &mut Ending| {
            !open.sub_agents.values().any(|sub_agent| sub_agent.delays_ending(ending, &open.launches))
        };
        match open.ending.take_if(is_due) {
            Some(ending) => open.run.end(ending, sink),
            None => drop(self.open.insert(number, open)),
        }
    }

    fn run_of(&mut self, speaker: &Speaker) -> Option<&mut OpenRun> {
        self.run_number(speaker).and_then(|number| self.open.get_mut(&number))
    }

    fn run_number(&mut self, speaker: &Speaker) -> Option<u64> {
        self.run_numbers.get(speaker).copied().filter(|number| self.open.contains_key(number))
    }
}

pub fn scope_of(agent_id: &str) -> String {
    format!("agent-{agent_id}")
}
