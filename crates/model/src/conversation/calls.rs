//! A call's id, name and arguments, in the form that providers accept.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use turnlog_core::json::{self, mend_surrogates};
use turnlog_core::tool_name;

use super::{Call, is_blank};

/// Gives each call of a request an id that is valid and unique.
///
/// An id depends only on the calls before it, so it stays the same as the conversation grows.
pub(crate) struct RequestCallIds {
    is_valid: fn(&str) -> bool,
    used: BTreeSet<String>,
    replacement_counts: BTreeMap<String, u64>,
}

impl RequestCallIds {
    pub fn new(is_valid: fn(&str) -> bool) -> RequestCallIds {
        RequestCallIds { is_valid, used: BTreeSet::new(), replacement_counts: BTreeMap::new() }
    }

    pub fn assign(&mut self, call: &Call) -> String {
        let mut id = call.id.clone();

        while id.is_empty() || !(self.is_valid)(&id) || !self.used.insert(id.clone()) {
            let count = self.replacement_counts.entry(call.id.clone()).or_default();
            *count += 1;
            id = format!("call_{}", hex::encode(&Sha256::digest(format!("{count}:{}", call.id))[..12]));
        }
        id
    }
}

impl Call {
    pub(crate) fn valid_name(&self) -> String {
        if self.name.is_empty() {
            return "unknown_tool".to_owned();
        }
        tool_name::plain(&self.name, tool_name::MAX_BYTES)
    }

    /// The arguments byte for byte if they are a JSON object, and else an object that quotes them.
    ///
    /// OpenAI takes any string, but the servers that copy its protocol parse it and refuse the request.
    pub(crate) fn valid_arguments(&self) -> Box<RawValue> {
        let arguments = mend_surrogates(&self.arguments);
        // Parsing also finds what is nested too deep for a server, but it can take a hundred times the text's size.
        let is_object = match json::is_small(&arguments) {
            true => serde_json::from_str::<Map<String, Value>>(&arguments).is_ok(),
            false => arguments.trim_start().starts_with('{') && json::check(&arguments).is_ok(),
        };

        let valid = if is_object {
            RawValue::from_string(arguments.into_owned())
        } else if is_blank(&arguments) {
            to_raw_value(&json!({}))
        } else {
            to_raw_value(&json!({ "raw_arguments": self.arguments }))
        };
        valid.unwrap_or_default()
    }
}
