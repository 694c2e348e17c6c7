//! Rollouts from before `session_meta`: a header, and then the model's items, bare and with no times.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use turnlog_core::Fault;

use super::rollout::Rollout;
use crate::adapter::Adapter;
use crate::fit;
use crate::record::{parse, required};
use crate::sink::Sink;

const HEADER_FIELDS: [&str; 4] = ["id", "timestamp", "instructions", "git"];

#[derive(Deserialize)]
struct Row {
    #[serde(rename = "type")]
    kind: Option<String>,
    record_type: Option<String>,
    id: Option<String>,
    timestamp: Option<String>,
}

#[derive(Default)]
pub struct Legacy {
    rollout: Rollout,
    item_count: u64,
}

/// Many formats have an id and a timestamp, so a header must have more of its own fields, and no others.
pub fn is_header(record: &str) -> bool {
    let fields: BTreeMap<String, IgnoredAny> = parse(record).unwrap_or_default();
    let has = |name: &str| fields.contains_key(name);
    has("id")
        && has("timestamp")
        && fields.len() > 2
        && fields.keys().all(|name| HEADER_FIELDS.contains(&name.as_str()))
}

impl Adapter for Legacy {
    fn dialect(&self) -> &'static str {
        self.rollout.dialect()
    }

    fn unknown_kind(&self, _record: &str) -> Option<String> {
        None
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        match parse(record)? {
            Row { kind: Some(_), .. } => {
                // Only its place tells an item from one that says the same.
                self.item_count += 1;
                self.rollout.item(&fit::digest(format!("{}\n{record}", self.item_count)), record, sink)?;
            }
            Row { record_type: Some(kind), .. } => sink.skip(&kind),
            Row { id, timestamp, .. } => {
                self.rollout.start_session(required(id, "id")?, None);
                self.item_count = 0;
                sink.set_time(timestamp.as_deref());
            }
        }
        Ok(())
    }
}
