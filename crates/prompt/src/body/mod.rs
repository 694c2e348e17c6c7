//! What goes into a request, and the body that comes of it: a module for each provider, and a line in `FORMATS`.

mod anthropic;
mod openai_chat;
mod openai_responses;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use turnlog_core::agent::RESERVED_OPTIONS;
use turnlog_tools::Declaration;
use turnlog_views::model::Conversation;

use crate::Error;

const FORMATS: &[Format] = &[openai_chat::FORMAT, openai_responses::FORMAT, anthropic::FORMAT];

/// One provider's way of writing a request.
#[derive(Debug)]
pub struct Format {
    /// The provider, which is also the name of its history format.
    pub name: &'static str,
    history: fn(&Conversation) -> serde_json::Result<String>,
    fields: for<'a> fn(&Request<'a>) -> serde_json::Result<Fields<'a>>,
}

impl Format {
    /// The format of that provider.
    pub fn named(name: &str) -> Result<&'static Format, Error> {
        FORMATS
            .iter()
            .find(|format| format.name == name)
            .ok_or_else(|| Error::UnknownProvider(name.to_owned()))
    }

    /// A conversation as the `history` of a [`Request`].
    pub fn history(&self, conversation: &Conversation) -> Result<String, Error> {
        Ok((self.history)(conversation)?)
    }

    /// Builds the body of a request. Equal requests give equal bytes, and the history keeps its own.
    pub fn body(&self, request: &Request) -> Result<Body, Error> {
        (self.fields)(request)?.into_body(request.options)
    }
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
struct Fields<'a>(BTreeMap<&'a str, Field<'a>>);

#[derive(Serialize)]
#[serde(untagged)]
enum Field<'a> {
    Value(Value),
    Raw(Vec<Entry<'a>>),
}

/// An entry of the history, or one that is put before it.
#[derive(Serialize)]
#[serde(untagged)]
enum Entry<'a> {
    Added(Value),
    Given(&'a RawValue),
}

impl<'a> Fields<'a> {
    /// The fields that all protocols spell alike.
    fn new(request: &Request, history_field: &'static str, history: Vec<Entry<'a>>) -> Self {
        let mut fields = Self(BTreeMap::from([(history_field, Field::Raw(history))]));
        fields.set("model", request.model);
        fields.set("stream", true);
        fields
    }

    /// Sets a field, or removes it if the value is null.
    fn set(&mut self, name: &'a str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => self.0.remove(name),
            value => self.0.insert(name, Field::Value(value)),
        };
    }

    /// Declares the tools, if there are any.
    fn set_tools(&mut self, request: &Request, declare: fn(&Declaration) -> Value) {
        if !request.tools.is_empty() {
            self.set("tools", request.tools.iter().map(declare).collect::<Value>());
        }
    }

    fn into_body(mut self, options: &'a Options) -> Result<Body, Error> {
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
fn entries(list: &str) -> serde_json::Result<Vec<Entry<'_>>> {
    Ok(serde_json::from_str::<Vec<&RawValue>>(list)?.into_iter().map(Entry::Given).collect())
}
