//! Parsing one JSON record.
//!
//! Wire types are flat structs that borrow `RawValue`s, so that payloads keep their bytes. Serde's tagged
//! enums cannot do that, so an adapter reads a record's tag first, and then the struct for that tag.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::error::Category;
use serde_json::value::RawValue;
use turnlog_core::{Fault, Reason};

use crate::fit;

/// A serde error quotes the value that it did not expect, however long.
const CAUSE_BYTES: usize = 512;

/// The kind of a record, in most sources.
#[derive(Deserialize)]
pub struct Tag {
    #[serde(rename = "type")]
    pub kind: String,
}

/// Parses a record, or a value within one.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Fault> {
    serde_json::from_str(json).map_err(|error| {
        // Serde counts lines within the record, which would contradict the line of the input.
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);

        match error.classify() {
            Category::Data => {
                let field = misread_field::<T>(json).map(|field| format!("{field}: ")).unwrap_or_default();
                Reason::InvalidEvent.because(fit::text(&(field + cause), CAUSE_BYTES))
            }
            Category::Eof => Reason::InvalidJson.because(format!("the JSON is cut short: {cause}")),
            Category::Syntax | Category::Io => {
                Reason::InvalidJson.because(format!("{cause} at column {}", error.column()))
            }
        }
    })
}

/// Where a record is not what it should be. Following the path is slow, so it is done only after a failure.
fn misread_field<'a, T: Deserialize<'a>>(json: &'a str) -> Option<String> {
    let error =
        serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json)).err()?;
    error.path().iter().next().map(|_| error.path().to_string())
}

/// Whether a record is an object that has all these fields, whatever their values.
pub fn has_fields(record: &str, fields: &[&str]) -> bool {
    let object = serde_json::from_str::<BTreeMap<String, IgnoredAny>>(record);
    object.is_ok_and(|object| fields.iter().all(|field| object.contains_key(*field)))
}

/// One field of an object, whatever the others hold.
pub fn field<'a>(object: &'a str, name: &str) -> Option<&'a RawValue> {
    serde_json::from_str::<BTreeMap<String, &RawValue>>(object).ok()?.remove(name)
}

/// The first field of this name, at any depth, in a record that may be broken, if its value is a whole string.
pub fn salvage(record: &str, name: &str) -> Option<String> {
    let (_, rest) = record.split_once(&format!("\"{name}\""))?;
    let value = rest.trim_start().strip_prefix(':')?;
    String::deserialize(&mut serde_json::Deserializer::from_str(value)).ok()
}

/// Whether a record that may be broken says that it is of this `type`.
pub fn claims_kind(record: &str, kind: &str) -> bool {
    salvage(record, "type").is_some_and(|claimed| claimed == kind)
}

/// An object's `type`, unless it is one of `known`.
pub fn kind_beyond(object: &str, known: &[&str]) -> Option<String> {
    string(field(object, "type")?).filter(|kind| !known.contains(&kind.as_str()))
}

/// The value of a field that this kind of record must have.
pub fn required<T>(value: Option<T>, field: &str) -> Result<T, Fault> {
    value.ok_or_else(|| Reason::InvalidEvent.because(format!("missing field `{field}`")))
}

/// The text of a value that is a JSON string.
pub fn string(value: &RawValue) -> Option<String> {
    value.get().starts_with('"').then(|| serde_json::from_str(value.get()).ok())?
}

/// Content that is either a string or a list of blocks.
pub enum Blocks<'a> {
    Text(String),
    List(Vec<&'a RawValue>),
}

pub fn blocks(content: Option<&RawValue>) -> Result<Blocks<'_>, Fault> {
    let Some(content) = content else { return Ok(Blocks::List(Vec::new())) };
    string(content).map_or_else(|| parse(content.get()).map(Blocks::List), |text| Ok(Blocks::Text(text)))
}

/// A value's JSON, or the empty string that stands for none in an event.
pub fn json(value: Option<&RawValue>) -> String {
    value.map_or("", RawValue::get).to_owned()
}
