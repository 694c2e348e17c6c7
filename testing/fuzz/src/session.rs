//! A session in memory, and what holds for any log that the rules have let through.

use serde_json::Value;
use turnlog_core::{Findings, Moment, SessionState, Verifier, decide, json};
use turnlog_history::History;
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{Append, Command, LogRow};
use turnlog_proto::v1::{AppendRequest, Event};
use turnlog_scripted_model::checkers;
use turnlog_views::live::{Cursor, Feed, Frame, Watch};
use turnlog_views::{FORMATS, Format};

const SESSION_ID: &str = "s";

#[derive(Default)]
pub struct Session {
    state: SessionState,
    pub log: Vec<Event>,
    pub moment: Moment,
}

/// The command that appends one event.
pub fn append(event: Event, refuse_violations: bool) -> Kind {
    let request = AppendRequest { events: vec![event], refuse_violations, ..AppendRequest::default() };
    Kind::Append(Append { request: Some(request), dialect: String::new() })
}

impl Session {
    pub fn send(&mut self, kind: Kind) {
        let command = Command { kind: Some(kind), ..Command::default() };
        self.log.extend(decide(&mut self.state, command, self.moment).events);
    }

    pub fn check(&self) {
        assert!(self.log.iter().map(|event| event.seq).eq(1..=self.state.head_seq()), "the log has a gap");
        self.check_replay();
        self.check_history();

        for format in FORMATS.iter() {
            self.check_export(format);
            if format.live {
                self.check_resuming(format);
            }
        }
    }

    /// What is stored passes the rules again, and folds to the live state.
    fn check_replay(&self) {
        let runs = self.log.iter().filter(|event| event.starts_run());
        let records =
            runs.map(|event| (event.run_id.clone(), self.state.run(&event.run_id).unwrap().record()));
        let seqs =
            self.log.iter().flat_map(|event| turnlog_core::index::entries(event).map(|id| (id, event.seq)));
        let (mut replay, mut findings) =
            (Verifier::new(records.collect(), seqs.collect()), Findings::default());

        for event in &self.log {
            let stored = LogRow::pack(vec![event.clone()])[0].unpack().unwrap().remove(0);
            assert_eq!(stored, *event);
            replay.apply(&stored, &mut findings);
        }
        replay.finish(self.state.header(), &mut findings);
        assert_eq!(findings.0, []);
    }

    /// The projector may stop at any event, and go on from its checkpoint.
    fn check_history(&self) {
        let (early, late) = self.log.split_at(self.log.len() / 2);
        let mut whole = History::new(SESSION_ID);
        early.iter().for_each(|event| whole.apply(event));

        let mut resumed = History::resume(whole.checkpoint());
        for event in late {
            whole.apply(event);
            resumed.apply(event);
        }
        assert_eq!(resumed.checkpoint(), whole.checkpoint());
    }

    fn check_export(&self, format: &Format) {
        let (name, export) = (format.name, format.export(SESSION_ID, &self.log));
        let documents = match format.media_type {
            "application/json" => vec![export.as_str()],
            "application/x-ndjson" => export.lines().collect(),
            _ => Vec::new(),
        };
        for document in &documents {
            assert!(json::check(document).is_ok(), "{name} is not JSON: {document}");
        }

        if name == "events" {
            let events = documents.iter().map(|line| serde_json::from_str::<Event>(line).unwrap());
            assert!(
                events.map(|event| event.event_id).eq(self.log.iter().map(|event| event.event_id.clone()))
            );
        }
        if turnlog_model::providers::Provider::named(name).is_some() {
            let history: Value =
                serde_json::from_str(&export).unwrap_or_else(|error| panic!("{error}: {export}"));
            assert_eq!(checkers::check(name, &history), Ok(()), "{name}: {export}");
        }
    }

    /// A viewer who comes back with an SSE id gets the frames after it, and no other.
    fn check_resuming(&self, format: &'static Format) {
        let frames = self.follow(format, Cursor::default());
        for Frame { data, .. } in &frames {
            assert!(json::check(data).is_ok() && !data.contains(['\n', '\r']), "{}: {data}", format.name);
        }

        let [last, rest @ ..] = &frames[frames.len() * 2 / 3..] else { return };
        let cursor = Cursor::from_id(format, last.id.as_ref().unwrap()).unwrap();
        let data = |frames: &[Frame]| frames.iter().map(|frame| frame.data.clone()).collect::<Vec<_>>();
        assert_eq!(data(&self.follow(format, cursor)), data(rest), "{} after {:?}", format.name, last.id);
    }

    /// The frames for a viewer at `cursor`, from a feed that is given only the events that it asks for.
    pub fn follow(&self, format: &'static Format, cursor: Cursor) -> Vec<Frame> {
        let mut feed = Feed::new(format, SESSION_ID, Watch { cursor, continues: true, ..Watch::default() });
        let after_seq = feed.replay_after();
        self.log.iter().filter(|event| event.seq > after_seq).flat_map(|event| feed.push(event)).collect()
    }
}
