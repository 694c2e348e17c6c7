//! What goes into a request, and the body that comes of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use turnlog_tools::Declaration;

use super::Error;

/// The fields that make a request what the log says it was.
const RESERVED_FIELDS: [&str; 7] =
    ["input", "instructions", "messages", "model", "stream", "system", "tools"];

/// All that shapes a request.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The model.
    pub model: &'a str,
    /// The system prompt, or nothing. It goes before any that the history holds.
    pub system: &'a str,
    /// The tools to declare natively.
    pub tools: &'a [Declaration],
    /// The settings.
    pub options: &'a Options,
    /// The history as JSON text, in the export format of the protocol's name.
    pub history: &'a str,
}

/// The settings of a request. What is not set is left to the provider.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The most tokens to generate.
    pub max_output_tokens: Option<u64>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// How hard to reason, in the provider's words, such as `low` or `high`.
    pub reasoning_effort: Option<String>,
    /// Declare the tools but let the model call none, as when it writes a summary.
    pub forbid_calls: bool,
    /// Top-level fields of the body to add or replace. A null removes one.
    pub extra: BTreeMap<String, Value>,
}

/// A request body, ready to send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    /// The exact text that is sent.
    pub json: String,
    pub(super) max_output_tokens: Option<u64>,
}

/// A body in the making. The history stays raw, since parsing it would respell its numbers.
pub(super) struct Fields<'a>(BTreeMap<&'a str, Field<'a>>);

#[derive(Serialize)]
#[serde(untagged)]
enum Field<'a> {
    Value(Value),
    Raw(Vec<Entry<'a>>),
}

/// An entry of the history, or one that is put before it.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Entry<'a> {
    Added(Value),
    Given(&'a RawValue),
}

impl<'a> Fields<'a> {
    /// The fields that all protocols spell alike.
    pub fn new(request: &Request, history_field: &'static str, history: Vec<Entry<'a>>) -> Self {
        let mut fields = Self(BTreeMap::from([(history_field, Field::Raw(history))]));
        fields.set("model", request.model);
        fields.set("stream", true);
        fields.set("temperature", request.options.temperature);
        fields
    }

    /// Sets a field, or removes it if the value is null.
    pub fn set(&mut self, name: &'a str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => self.0.remove(name),
            value => self.0.insert(name, Field::Value(value)),
        };
    }

    /// Declares the tools, if there are any. `no_calls` is the `tool_choice` that forbids them.
    pub fn set_tools(&mut self, request: &Request, declare: fn(&Declaration) -> Value, no_calls: Value) {
        if !request.tools.is_empty() {
            self.set("tools", request.tools.iter().map(declare).collect::<Value>());
            self.set("tool_choice", request.options.forbid_calls.then_some(no_calls));
        }
    }

    pub fn into_body(mut self, options: &'a Options) -> Result<Body, Error> {
        for (name, value) in &options.extra {
            if RESERVED_FIELDS.contains(&name.as_str()) {
                return Err(Error::other(&format!("the extra fields of a request may not set `{name}`")));
            }
            self.set(name, value.clone());
        }

        let json = serde_json::to_string(&self.0).map_err(|error| Error::other(&error.to_string()))?;
        Ok(Body { json, max_output_tokens: options.max_output_tokens })
    }
}

/// Splits a JSON list into its entries, each byte for byte.
pub(super) fn entries(list: &str) -> serde_json::Result<Vec<Entry<'_>>> {
    Ok(serde_json::from_str::<Vec<&RawValue>>(list)?.into_iter().map(Entry::Given).collect())
}
