//! What goes into a request, and the body that comes of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use turnlog_core::agent::{Declaration, RESERVED_OPTIONS};
use turnlog_proto::v1::ToolChoice;

/// Why no request can be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The options would change what is asked.
    #[error("model_options may not set `{0}`")]
    ReservedField(String),
    /// The history is not in the provider's format.
    #[error("the history cannot be written: {0}")]
    History(#[from] serde_json::Error),
}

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
    /// The history as JSON text, in the export format of the provider's name.
    pub history: &'a str,
}

impl Request<'_> {
    /// What to say about its tools, if it has any.
    pub(crate) fn tool_choice(&self) -> Option<&ToolChoice> {
        self.options.tool_choice.as_ref().filter(|_| !self.tools.is_empty())
    }
}

/// The settings of a request. What is not set is left to the provider.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The most tokens to generate.
    pub max_output_tokens: Option<u64>,
    /// How hard to reason, in the provider's words, such as `low` or `high`.
    pub reasoning_effort: Option<String>,
    /// Top-level fields of the body to add or replace. A null removes one.
    pub extra: BTreeMap<String, Value>,
    /// The JSON Schema of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    /// What the model is to do about its tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_choice: Option<ToolChoice>,
}

impl Options {
    /// The tokens that Anthropic's `thinking` is allowed, if they are stated.
    pub fn thinking_budget(&self) -> Option<u64> {
        self.extra.get("thinking")?["budget_tokens"].as_u64()
    }

    /// Whether they ask for reasoning, which counts toward the limit on output.
    pub fn ask_for_reasoning(&self) -> bool {
        let thinks = self
            .extra
            .get("thinking")
            .is_some_and(|thinking| thinking.is_object() && thinking["type"] != "disabled");
        thinks || self.reasoning_effort.as_ref().is_some_and(|effort| effort != "none")
    }
}

/// A request body, ready to send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    /// The exact text that is sent.
    pub json: String,
    /// The limit that it sets on the answer.
    pub max_output_tokens: Option<u64>,
}

/// A body in the making. The history stays raw, since parsing it would respell its numbers.
pub(crate) struct Fields<'a>(BTreeMap<&'a str, Field<'a>>);

#[derive(Serialize)]
#[serde(untagged)]
enum Field<'a> {
    Value(Value),
    Raw(Vec<Entry<'a>>),
}

/// An entry of the history, or one that is put before it.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Entry<'a> {
    Added(Value),
    Given(&'a RawValue),
}

impl<'a> Fields<'a> {
    /// The fields that all protocols spell alike.
    pub fn new(request: &Request, history_field: &'static str, history: Vec<Entry<'a>>) -> Self {
        let mut fields = Self(BTreeMap::from([(history_field, Field::Raw(history))]));
        fields.set("model", request.model);
        fields.set("stream", true);
        fields
    }

    /// Sets a field, or removes it if the value is null.
    pub fn set(&mut self, name: &'a str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => self.0.remove(name),
            value => self.0.insert(name, Field::Value(value)),
        };
    }

    /// Declares the tools, if there are any.
    pub fn set_tools(&mut self, request: &Request, declare: fn(&Declaration) -> Value) {
        if !request.tools.is_empty() {
            self.set("tools", request.tools.iter().map(declare).collect::<Value>());
        }
    }

    pub fn into_body(mut self, options: &'a Options) -> Result<Body, Error> {
        for (name, value) in &options.extra {
            if RESERVED_OPTIONS.contains(&name.as_str()) {
                return Err(Error::ReservedField(name.clone()));
            }
            self.set(name, value.clone());
        }

        let json = serde_json::to_string(&self.0)?;
        Ok(Body { json, max_output_tokens: options.max_output_tokens })
    }
}

/// Splits a JSON list into its entries, each byte for byte.
pub(crate) fn entries(list: &str) -> serde_json::Result<Vec<Entry<'_>>> {
    Ok(serde_json::from_str::<Vec<&RawValue>>(list)?.into_iter().map(Entry::Given).collect())
}
