//! Where adapters put what they make of a record.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use turnlog_core::{Fault, Reason};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Rewound, SessionUpdated, Source};
use turnlog_proto::{Timestamp, time};

use crate::fit;
use crate::trail::{self, Trail};

/// Kinds come from the input, so their number and length need a bound.
const SKIPPED_KINDS: usize = 64;
const KIND_BYTES: usize = 64;
/// The last millisecond of the year 9999, past which a time cannot be written.
const LATEST_MS: i64 = 253_402_300_799_999;

/// One thing that a [`Reader`](crate::Reader) found.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly every output is an event")]
pub enum Output {
    /// An event to append.
    Event {
        /// The line, from 1, of the record that gave it.
        line: u64,
        /// The source's own id for the session. It is empty while the input has named none.
        session_id: Arc<str>,
        /// The event.
        event: Event,
    },
    /// The resolution of an interaction that only an earlier input can have requested.
    Answer {
        /// The line, from 1, of the record that gave it.
        line: u64,
        /// The source's own id for the session.
        session_id: Arc<str>,
        /// It names the run that brought the answer. It belongs in the run before that, which asked.
        event: Event,
    },
    /// A record that could not be read. Reading goes on after it.
    Problem {
        /// The line, from 1, on which the record begins.
        line: u64,
        /// What is wrong with it.
        fault: Fault,
    },
}

/// The titles that the input has given one session, as digests.
#[derive(Default)]
pub struct Titles {
    current: String,
    use_counts: BTreeMap<String, u64>,
}

#[derive(Default)]
pub struct Sink {
    /// The line of the record being read.
    pub line: u64,
    /// The name of the source.
    pub framework: &'static str,
    /// The latest time that the input gave, which stands for records that give none.
    time: Option<Timestamp>,
    /// What adapters have lately made.
    pub trail: Trail,
    /// Some event has had content.
    pub has_content: bool,
    outputs: Vec<Output>,
    skipped: BTreeMap<String, u64>,
}

impl Sink {
    /// Passes on an event as it is.
    pub fn pass(&mut self, session_id: &Arc<str>, event: Event) {
        self.has_content |= !event.parts().is_empty();
        self.outputs.push(Output::Event { line: self.line, session_id: session_id.clone(), event });
    }

    /// Adds an event that an adapter has made, with the source and the time.
    pub fn emit(&mut self, session_id: &Arc<str>, event: Event) {
        self.trail.note(session_id, &event);
        self.pass(session_id, self.stamp(event));
    }

    /// Takes back all that a session has been given since `position` of the trail.
    pub fn rewind(&mut self, session_id: &Arc<str>, name: &str, position: u64) {
        if !self.trail.reaches(position) {
            let message =
                format!("an undo goes back more than {} items, so what it undid is kept", trail::REACH);
            return self.problem(Reason::LimitExceeded.because(message));
        }
        let rewinds = self.trail.rewind(session_id, position);
        self.emit_rewinds(session_id, name, rewinds);
    }

    pub fn emit_rewinds(&mut self, session_id: &Arc<str>, name: &str, rewinds: Vec<Rewound>) {
        for (index, rewound) in rewinds.into_iter().enumerate() {
            self.emit(
                session_id,
                Event::new(fit::id(&format!("rewind:{name}:{index}")), "", Body::Rewound(rewound)),
            );
        }
    }

    /// Adds an [`Output::Answer`].
    pub fn answer(&mut self, session_id: &Arc<str>, event: Event) {
        let event = self.stamp(event);
        self.outputs.push(Output::Answer { line: self.line, session_id: session_id.clone(), event });
    }

    fn stamp(&self, mut event: Event) -> Event {
        event.body.iter_mut().for_each(fit::details);
        event.time = self.time;
        if !event.is_delta() {
            event.source = Some(Box::new(Source { framework: self.framework.into(), ..Source::default() }));
        }
        event
    }

    /// Gives the session a title, unless it has that one.
    ///
    /// The id comes from the title and how often the input has come back to it, so an older capture cannot bring
    /// an old one back.
    pub fn title(&mut self, session_id: &Arc<str>, titles: &mut Titles, title: &str) {
        let digest = fit::digest(title);
        if titles.current == digest {
            return;
        }
        let use_count = titles.use_counts.entry(digest.clone()).or_default();
        *use_count += 1;

        let event_id = format!("title:{digest}:{use_count}");
        let update = SessionUpdated { title: Some(title.to_owned()), ..SessionUpdated::default() };
        self.emit(session_id, Event::new(event_id, "", Body::SessionUpdated(update)));
        titles.current = digest;
    }

    /// Sets the time of the next events, in milliseconds since 1970.
    pub fn set_time_ms(&mut self, time_ms: Option<i64>) {
        if let Some(time_ms @ 1..=LATEST_MS) = time_ms {
            self.time = Some(time::from_micros(time_ms * 1_000));
        }
    }

    /// Sets the time of the next events from RFC 3339.
    pub fn set_time(&mut self, time: Option<&str>) {
        self.set_time_ms(time.and_then(|time| time.parse().ok()).map(jiff::Timestamp::as_millisecond));
    }

    pub fn time_ms(&self) -> Option<i64> {
        self.time.map(|time| time::to_micros(time) / 1_000)
    }

    pub fn problem(&mut self, fault: Fault) {
        self.outputs.push(Output::Problem { line: self.line, fault });
    }

    /// Counts a record, or a piece of one, that gives no event.
    pub fn skip(&mut self, kind: &str) {
        let kind = kind[..kind.floor_char_boundary(KIND_BYTES)].replace(char::is_control, "\u{fffd}");
        let has_room = self.skipped.len() < SKIPPED_KINDS || self.skipped.contains_key(&kind);
        *self.skipped.entry(if has_room { kind } else { "other".into() }).or_default() += 1;
    }

    pub fn skipped(&self) -> &BTreeMap<String, u64> {
        &self.skipped
    }

    pub fn take(&mut self) -> Vec<Output> {
        mem::take(&mut self.outputs)
    }
}
