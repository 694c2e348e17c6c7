//! ksadk's runtime events, schema version 2.
//!
//! Its model is a subset of Turnlog's, so each record is one event. Those that break a rule are passed on
//! for the reducer to judge.

mod body;
mod wire;

use std::collections::BTreeMap;
use std::sync::Arc;

use hashlink::LruCache;
use serde::Deserialize;
use turnlog_core::{Fault, Reason};
use turnlog_proto::time;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, RunStarted, ScopeStarted, Source, Usage};

use crate::adapter::Adapter;
use crate::fit;
use crate::record::{self, parse};
use crate::sink::Sink;
use crate::turnlog::session_named_after;
use wire::Envelope;

const SCHEMA_VERSION: u32 = 2;
/// A run is remembered past its end, so that an event delivered again is read as it was the first time.
const REMEMBERED_RUNS: usize = 1_024;

/// The event types that are read.
#[rustfmt::skip]
const KINDS: &[&str] = &[
    "run.started", "run.progress", "run.interrupted", "run.completed", "run.failed", "run.canceled",
    "item.started", "item.updated", "item.snapshot_replaced", "item.completed", "item.failed",
    "interaction.requested", "interaction.resolved", "continuation.created", "continuation.resumed",
    "context.compaction.started", "context.compaction.completed", "usage.reported",
];

#[derive(Deserialize)]
struct Header {
    schema_version: u32,
    event_type: String,
}

pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    let is_ksadk = record::has_fields(record, &["schema_version", "event_type"]);
    is_ksadk.then(|| Box::new(Ksadk { session_id: None, runs: LruCache::new(REMEMBERED_RUNS) }) as _)
}

struct Ksadk {
    session_id: Option<Arc<str>>,
    runs: LruCache<String, KsadkRun>,
}

struct KsadkRun {
    root: String,
    /// The scopes that are known, each with the usage that it has reported.
    scopes: BTreeMap<String, Usage>,
    /// What each running total added, by event id.
    increments: BTreeMap<String, Usage>,
}

impl Adapter for Ksadk {
    fn dialect(&self) -> &'static str {
        "ksadk"
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        record::string(record::field(record, "event_type")?).filter(|kind| !KINDS.contains(&kind.as_str()))
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let Header { schema_version, event_type } = parse(record)?;
        if schema_version != SCHEMA_VERSION {
            let message =
                format!("schema_version is {schema_version}, and only {SCHEMA_VERSION} can be read");
            return Err(Reason::InvalidEvent.because(message));
        }

        let envelope: Envelope = parse(record)?;
        let run =
            self.runs.entry(envelope.run_id.clone()).or_insert_with(|| KsadkRun::first_seen_in(&envelope));
        let Some(mut body) = body::read(&event_type, record, &envelope, run)? else {
            sink.skip(&event_type);
            return Ok(());
        };
        fit::details(&mut body);

        let event = envelope.event(envelope.event_id.clone(), run.scope(&envelope.scope_id), body);
        let lacks_start = self.session_id.is_none() && event_type != "run.started";
        let session_id = self.session_id.get_or_insert_with(|| session_named_after("ksadk", &event));

        if lacks_start {
            let start = Body::RunStarted(RunStarted::default());
            sink.pass(session_id, envelope.event("run:start".into(), String::new(), start));
        }
        if let Some(start) = run.open_scope(&envelope, record) {
            sink.pass(session_id, start);
        }
        sink.pass(session_id, event);
        Ok(())
    }
}

impl KsadkRun {
    fn first_seen_in(envelope: &Envelope) -> KsadkRun {
        let root = envelope.parent_scope_id.as_ref().unwrap_or(&envelope.scope_id).clone();
        KsadkRun { scopes: [(root.clone(), Usage::default())].into(), root, increments: BTreeMap::new() }
    }

    /// Turnlog's name for one of ksadk's scopes.
    fn scope(&self, native: &str) -> String {
        if native == self.root { String::new() } else { native.to_owned() }
    }

    /// ksadk has no event for the start of a scope: the first that names a parent implies it.
    fn open_scope(&mut self, envelope: &Envelope, record: &str) -> Option<Event> {
        let parent = envelope.parent_scope_id.as_ref()?;
        if self.scopes.contains_key(&envelope.scope_id) {
            return None;
        }
        self.scopes.insert(envelope.scope_id.clone(), Usage::default());

        let (name, call_id) = wire::managed_scope(record).unwrap_or_default();
        let body = ScopeStarted {
            parent_scope_id: self.scope(parent),
            name: fit::id(&name),
            call_id,
            agent_version: 0,
        };
        let event_id = fit::id(&format!("{}:scope", envelope.event_id));
        Some(envelope.event(event_id, envelope.scope_id.clone(), Body::ScopeStarted(body)))
    }

    /// What a report adds to those before it in its scope.
    fn increment(&mut self, envelope: &Envelope, reported: Usage, is_total: bool) -> Usage {
        if let Some(known) = self.increments.get(&envelope.event_id) {
            return *known;
        }

        let before = self.scopes.get(&envelope.scope_id).copied().unwrap_or_default();
        let increment = if is_total { reported.since(before) } else { reported };
        if let Some(total) = self.scopes.get_mut(&envelope.scope_id) {
            *total += increment;
        }
        if is_total {
            self.increments.insert(envelope.event_id.clone(), increment);
        }
        increment
    }
}

impl Envelope<'_> {
    fn event(&self, event_id: String, scope_id: String, body: Body) -> Event {
        let is_delta = matches!(body, Body::ItemUpdated(_));
        Event {
            scope_id,
            time: self.timestamp.map(|seconds| time::from_micros((seconds * 1e6).round() as i64)),
            source: Some(Box::new(self.source(is_delta))),
            ..Event::new(event_id, &self.run_id, body)
        }
    }

    /// A delta keeps only the framework, unless it follows a protocol whose views need the rest.
    fn source(&self, is_delta: bool) -> Source {
        let native = &self.source;
        let framework = native.framework.clone();
        if is_delta && native.protocol.is_none() {
            return Source { framework, ..Source::default() };
        }

        let mut metadata = record::json(native.metadata.filter(|metadata| metadata.get() != "{}"));
        fit::json(&mut metadata);
        let id = |field: &Option<String>| fit::id(field.as_deref().unwrap_or_default());
        Source {
            framework,
            protocol: id(&native.protocol),
            native_event_id: id(&native.native_event_id),
            native_cursor: id(&native.native_cursor),
            native_run_id: id(&native.native_run_id),
            native_item_id: id(&native.native_item_id),
            metadata,
        }
    }
}
