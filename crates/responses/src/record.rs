//! What the log keeps of a request besides its input and its run's options.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// An assignment's `response_record`. Logs hold it, so a field keeps its name and its meaning.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// A hash of the request, by which a retry is known.
    pub digest: String,
    /// The number and the hash of its input items, if those were all that it was to follow.
    pub whole_input: Option<(usize, String)>,
    /// The conversation that it was added to.
    pub conversation: Option<String>,
    /// Its answer has a schema.
    pub is_typed: bool,
    /// Its caller did not wait for it.
    pub background: bool,
    /// The caller's own labels.
    pub metadata: BTreeMap<String, String>,
    /// The other fields that the response repeats.
    pub echoed: Map<String, Value>,
}
