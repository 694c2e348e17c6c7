//! An import, without the services: the reader, then `decide`, then the history.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use turnlog_core::{Fault, Moment, SessionState, decide};
use turnlog_history::History;
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{Append, Command, EndInput, reply};
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    AppendRequest, Event, Message, MessageKind, MessageStatus, Part, Receipt, Run, RunStatus, Usage,
};
use turnlog_sources::{Output, Reader, RunNames};

fn folder(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../testing/recordings").join(name)
}

pub fn recording(path: &str) -> String {
    fs::read_to_string(folder(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub fn truth(path: &str) -> Value {
    serde_json::from_str(&recording(path)).unwrap()
}

/// The paths, without `suffix`, of the recordings of a source whose names end in it.
pub fn recordings(source: &str, suffix: &str) -> Vec<String> {
    let names = fs::read_dir(folder(source)).unwrap().map(|entry| entry.unwrap().file_name());
    let paths: BTreeSet<_> =
        names.filter_map(|name| Some(format!("{source}/{}", name.to_str()?.strip_suffix(suffix)?))).collect();

    assert!(!paths.is_empty(), "there is no {source}/*{suffix}");
    paths.into_iter().collect()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn json_lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

pub fn read_pieces<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<(Reader, Vec<Output>), Fault> {
    let mut reader = Reader::new(None)?;
    let mut outputs = Vec::new();
    for piece in pieces {
        outputs.extend(reader.push(piece)?);
    }
    outputs.extend(reader.finish()?);
    Ok((reader, outputs))
}

pub fn read(input: impl AsRef<[u8]>) -> Result<Vec<Output>, Fault> {
    Ok(read_pieces([input.as_ref()])?.1)
}

pub fn events(outputs: &[Output]) -> Vec<&Event> {
    outputs
        .iter()
        .filter_map(|output| if let Output::Event { event, .. } = output { Some(event) } else { None })
        .collect()
}

#[derive(Default)]
pub struct Backend {
    pub sessions: BTreeMap<String, Session>,
}

#[derive(Default)]
pub struct Session {
    state: SessionState,
    pub log: Vec<Event>,
}

impl Backend {
    /// A backend that has imported `inputs` in turn, with no problem, refusal or violation.
    pub fn of(inputs: &[&str]) -> Backend {
        let mut backend = Backend::default();
        for input in inputs {
            assert_eq!(backend.import(input), [""; 0]);
        }
        backend
    }

    /// Imports all that it can, and gives the reason for each problem, refusal and violation.
    pub fn import(&mut self, input: &str) -> Vec<String> {
        let (reader, outputs) = read_pieces([input.as_bytes()]).unwrap();
        let mut reasons = Vec::new();
        let mut run_names = reader.lacks_run_names().then(RunNames::default);

        for output in outputs {
            match output {
                Output::Problem { line, fault } => reasons.push(format!("line {line}: {}", fault.reason)),
                // Only ingest can find the run that asked.
                Output::Answer { .. } => {}
                Output::Event { session_id, event, .. } => {
                    let session = self.sessions.entry(session_id.to_string()).or_default();
                    reasons.extend(session.import(event, reader.dialect().unwrap(), run_names.as_mut()));
                }
            }
        }

        for session in self.sessions.values_mut() {
            let run_ids = session.runs().into_iter().map(|run| run.run_id).collect();
            session.decide(Kind::EndInput(EndInput { run_ids }));
        }
        reasons
    }

    /// The one session that there is.
    pub fn session(&self) -> &Session {
        assert_eq!(self.sessions.len(), 1, "{:?}", self.sessions.keys());
        self.sessions.values().next().unwrap()
    }

    /// Everything that a reader of any session sees.
    pub fn summary(&self) -> Vec<(&String, Vec<String>, Vec<RunStatus>, Usage)> {
        self.sessions
            .iter()
            .map(|(id, session)| (id, session.lines(), session.outcomes(), session.usage()))
            .collect()
    }

    pub fn event_count(&self) -> usize {
        self.sessions.values().map(|session| session.log.len()).sum()
    }
}

impl Session {
    /// Stores an event as ingest does, and gives the reason if it fails.
    fn import(&mut self, event: Event, dialect: &str, mut names: Option<&mut RunNames>) -> Option<String> {
        let mut queued = vec![(0, event)];
        while !queued.is_empty() {
            names.as_ref().inspect(|names| names.name(&mut queued));
            let (line, event) = queued.remove(0);
            let receipt = self.append(event.clone(), dialect);

            let is_put_back =
                names.as_mut().and_then(|names| names.note(line, &event, &receipt, &mut queued));
            if is_put_back.is_none() && receipt.is_failure() {
                return Some(receipt.reason);
            }
        }
        None
    }

    fn append(&mut self, event: Event, dialect: &str) -> Receipt {
        let request = Some(AppendRequest { events: vec![event], ..AppendRequest::default() });

        match self.decide(Kind::Append(Append { request, dialect: dialect.to_owned() })) {
            Some(reply::Kind::Appended(mut response)) => response.receipts.remove(0),
            Some(reply::Kind::Refusal(refusal)) => Fault::from_wire(&refusal.reason, &refusal.message).into(),
            other => panic!("an append was answered with {other:?}"),
        }
    }

    fn decide(&mut self, kind: Kind) -> Option<reply::Kind> {
        let command = Command { kind: Some(kind), ..Command::default() };
        let decision = decide(&mut self.state, command, Moment::default());
        self.log.extend(decision.events);
        decision.reply.kind
    }

    pub fn runs(&self) -> Vec<Run> {
        let mut seen = BTreeSet::new();
        let run_ids = self.log.iter().map(|event| &event.run_id).filter(|run_id| seen.insert(*run_id));
        run_ids.filter_map(|run_id| Some(self.state.run(run_id)?.describe())).collect()
    }

    pub fn outcomes(&self) -> Vec<RunStatus> {
        self.runs().iter().map(Run::status).collect()
    }

    pub fn history(&self) -> History {
        let mut history = History::new("session");
        self.log.iter().for_each(|event| history.apply(event));
        history
    }

    pub fn messages(&self) -> Vec<Message> {
        self.history().messages().cloned().collect()
    }

    pub fn usage(&self) -> Usage {
        self.history().session().usage.unwrap_or_default()
    }

    /// Input, cache read, cache write, output and reasoning.
    pub fn tokens(&self) -> [u64; 5] {
        let Usage {
            input_tokens,
            cache_read_tokens,
            cache_write_tokens,
            output_tokens,
            reasoning_tokens,
            ..
        } = self.usage();
        [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens]
    }

    /// The history, an entry a line. A sub-agent's lines begin with `> `, and unfinished ones end with a status.
    pub fn lines(&self) -> Vec<String> {
        self.messages().iter().map(line).collect()
    }
}

fn line(message: &Message) -> String {
    let parts = message.parts.iter().map(part).collect::<Vec<_>>().join(" + ");
    let content = match message.kind() {
        MessageKind::Message => format!("{:?}: {parts}", message.role()),
        MessageKind::Error => format!("Error: {}", message.error.as_ref().unwrap().message),
        MessageKind::Compaction => format!("Summary: {}", message.compaction.as_ref().unwrap().summary),
        MessageKind::SubAgent => {
            let scope = message.scope.as_ref().unwrap();
            format!("SubAgent: {} {}", scope.name, scope.call_id)
        }
        MessageKind::Interaction => {
            let request = message.request.as_ref().unwrap();
            let answer =
                message.resolution.as_ref().map(|answer| format!(" {:?}{}", answer.decision(), answer.data));
            format!(
                "{:?}: {} {}{}",
                request.kind(),
                request.call_id,
                request.prompt,
                answer.unwrap_or_default()
            )
        }
        kind => format!("{kind:?}: {parts}"),
    };

    let indent = if message.scope_id.is_empty() { "" } else { "> " };
    match message.status() {
        MessageStatus::Completed => format!("{indent}{content}"),
        status => format!("{indent}{content} ({status:?})"),
    }
}

fn part(part: &Part) -> String {
    match part.content.as_ref().unwrap() {
        Content::ToolCall(call) => format!("{} {} {}", call.call_id, call.name, call.arguments),
        Content::ToolResult(result) => {
            format!("{} {}{}", result.call_id, if result.is_error { "failed: " } else { "" }, part.payload())
        }
        Content::Artifact(artifact) => format!("{} {:?}", artifact.media_type, artifact.location.as_ref()),
        _ => part.payload().to_owned(),
    }
}
