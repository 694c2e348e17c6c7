//! The `checkpoints` format: the graph checkpoints that a session points to, and whether each can be resumed.

use serde_json::{Value, json};
use turnlog_proto::Timestamp;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{ContinuationKind, Event};

use crate::format::{Format, JSON_LINES, Writer};
use crate::ksadk::{row_id, seconds};
use crate::value::{parse, stated};
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "checkpoints",
    version: 1,
    summary: "Another framework's graph checkpoints, and whether each can be resumed",
    media_type: JSON_LINES,
    live: true,
    stateless: true,
    inline_artifacts: false,
    promises: &[
        "EventId",
        "SessionId",
        "RunId",
        "CheckpointId",
        "Framework",
        "FrameworkRef",
        "IsResumable",
        "ResumeStatus",
        "IsTerminal",
        "NextNode",
    ],
    writer: Writer::View(|session_id| Box::new(Checkpoints { session_id: session_id.to_owned() })),
};

/// A pointer to a graph's saved state. The framework holds the state itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    /// The seq of the event that created it.
    pub seq: u64,
    /// When that happened.
    pub time: Option<Timestamp>,
    /// Its run.
    pub run_id: String,
    /// Its scope. Empty is the root.
    pub scope_id: String,
    /// The producer's id for it.
    pub checkpoint_id: String,
    /// The framework that saved it, such as `langgraph`.
    pub framework: String,
    /// A JSON object that the framework needs to find it.
    pub reference: String,
    /// The node that would run next, where that is known.
    pub next_node: String,
    /// Why it cannot be resumed, unless it can.
    pub obstacle: Option<Obstacle>,
}

/// Why a checkpoint cannot be resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The graph had finished.
    Terminal,
    /// It was kept in the memory of one process.
    ProcessLocal,
    /// The framework says so.
    Refused,
}

impl Obstacle {
    /// The reason, for people.
    pub fn describe(self) -> &'static str {
        match self {
            Obstacle::Terminal => "the graph had finished at this checkpoint",
            Obstacle::ProcessLocal => "the checkpoint was kept in the memory of one process",
            Obstacle::Refused => "the framework says that it cannot resume from here",
        }
    }
}

/// The checkpoints among these events, in order. Each stands on its own event, so any page of a log will do.
pub fn checkpoints<'a>(events: impl IntoIterator<Item = &'a Event>) -> Vec<Checkpoint> {
    events.into_iter().filter_map(Checkpoint::of).collect()
}

impl Checkpoint {
    /// Whether the framework can go on from here.
    pub fn is_resumable(&self) -> bool {
        self.obstacle.is_none()
    }

    fn of(event: &Event) -> Option<Checkpoint> {
        let created = match &event.body {
            Some(Body::ContinuationCreated(created))
                if created.kind() == ContinuationKind::GraphCheckpoint =>
            {
                created
            }
            _ => return None,
        };
        let source = event.source.as_deref().cloned().unwrap_or_default();
        let (metadata, reference) = (parse(&source.metadata), parse(&created.reference));
        let capability = |name: &str| metadata["capability"].get(name).unwrap_or(&metadata[name]);

        let obstacle = if capability("is_terminal") == true {
            Some(Obstacle::Terminal)
        } else if capability("backend") == "memory" || capability("scope") == "process_local" {
            Some(Obstacle::ProcessLocal)
        } else {
            (!created.resumable).then_some(Obstacle::Refused)
        };
        let nested = &reference["framework_ref"][&source.framework];
        let places = [capability("next_node"), &reference["next_node"], &nested["next_node"]];

        Some(Checkpoint {
            seq: event.seq,
            time: event.happened_at(),
            run_id: event.run_id.clone(),
            scope_id: event.scope_id.clone(),
            checkpoint_id: created.continuation_id.clone(),
            reference: created.reference.clone(),
            next_node: places
                .into_iter()
                .find_map(|node| stated(node.as_str()?))
                .unwrap_or_default()
                .to_owned(),
            framework: source.framework,
            obstacle,
        })
    }

    fn row(&self, session_id: &str) -> Value {
        json!({
            "EventId": row_id(self.seq),
            "SessionId": session_id,
            "InvocationId": self.run_id,
            "SeqId": self.seq,
            "Timestamp": seconds(self.time),
            "RunId": self.run_id,
            "CheckpointId": self.checkpoint_id,
            "Framework": self.framework,
            "FrameworkRef": { &self.framework: parse(&self.reference) },
            "IsResumable": self.is_resumable(),
            "ResumeStatus": if self.is_resumable() { "resumable" } else { "disabled" },
            "ResumeDisabledReason": self.obstacle.map_or("", Obstacle::describe),
            "IsTerminal": self.obstacle == Some(Obstacle::Terminal),
            "NextNode": self.next_node,
        })
    }
}

struct Checkpoints {
    session_id: String,
}

impl View for Checkpoints {
    fn is_holding(&self) -> bool {
        false
    }

    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        frames.extend(Checkpoint::of(event).map(|checkpoint| checkpoint.row(&self.session_id).to_string()));
    }
}
