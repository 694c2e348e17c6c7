//! An agent as a TOML file.
//!
//! The file is an `AgentSpec` under its fields' own names, so a new field needs nothing here. It differs from
//! proto3 JSON only where that is awkward to write: `read-only` for `AGENT_MODE_READ_ONLY`, and a table for
//! a field that holds JSON.

use anyhow::{Context, Result, anyhow, bail, ensure};
use prost_reflect::{DescriptorPool, DynamicMessage, SerializeOptions};
use serde_json::{Map, Value};
use turnlog_client::v1::{Agent, AgentMode, ApplyAgentRequest, ToolCalling, ToolPlace, ToolPolicy};
use turnlog_command_line::output::escape_controls;

/// The fields that hold JSON as text, of an agent or of an HTTP tool.
const JSON_FIELDS: [&str; 3] = ["model_options", "output_schema", "parameters"];

/// A field that holds a value of an enum, or a table of them.
struct Choice {
    field: &'static str,
    prefix: &'static str,
    name_of: fn(i32) -> Option<&'static str>,
}

macro_rules! choice {
    ($field:literal, $prefix:literal, $enum:ty) => {
        Choice {
            field: $field,
            prefix: $prefix,
            name_of: |number| Some(<$enum>::try_from(number).ok()?.as_str_name()),
        }
    };
}

const CHOICES: [Choice; 4] = [
    choice!("mode", "AGENT_MODE_", AgentMode),
    choice!("tool_calling", "TOOL_CALLING_", ToolCalling),
    choice!("tool_place", "TOOL_PLACE_", ToolPlace),
    choice!("policy", "TOOL_POLICY_", ToolPolicy),
];

impl Choice {
    fn values<'a>(&self, fields: &'a mut Map<String, Value>) -> Vec<&'a mut Value> {
        match fields.get_mut(self.field) {
            Some(Value::Object(table)) => table.values_mut().collect(),
            other => other.into_iter().collect(),
        }
    }

    fn word(&self, name: &str) -> String {
        name.trim_start_matches(self.prefix).to_lowercase().replace('_', "-")
    }

    fn name(&self, word: &Value) -> Result<&'static str> {
        let names = || (1..).map_while(self.name_of);
        let words = || names().map(|name| self.word(name)).collect::<Vec<_>>().join(", ");
        names()
            .find(|name| *word == self.word(name))
            .with_context(|| format!("{} takes {}, not {word}", self.field, words()))
    }
}

pub fn read(text: &str, default_name: &str) -> Result<ApplyAgentRequest> {
    let mut fields: Map<String, Value> = toml::from_str(text).map_err(|error| {
        let line =
            error.span().and_then(|span| text.get(..span.start)).unwrap_or_default().split('\n').count();
        anyhow!("line {line}: {}", error.message())
    })?;

    ensure!(!fields.is_empty(), "the file is empty, and would make an agent with no model, prompt or tools");

    let name = match fields.remove("name") {
        None => default_name.to_owned(),
        Some(Value::String(name)) => name,
        Some(other) => bail!("name takes a string, not {other}"),
    };
    for choice in &CHOICES {
        for value in choice.values(&mut fields) {
            *value = choice.name(value)?.into();
        }
    }
    write_json_fields(&mut fields);
    let tools = fields.get_mut("http_tools").and_then(Value::as_array_mut).into_iter().flatten();
    tools.filter_map(Value::as_object_mut).for_each(write_json_fields);

    let spec = serde_path_to_error::deserialize(Value::Object(fields))?;
    Ok(ApplyAgentRequest { name, spec: Some(spec) })
}

fn write_json_fields(fields: &mut Map<String, Value>) {
    for (_, table) in
        fields.iter_mut().filter(|(name, value)| JSON_FIELDS.contains(&name.as_str()) && value.is_object())
    {
        *table = table.to_string().into();
    }
}

pub fn write(agent: &Agent) -> Result<String> {
    let descriptors = DescriptorPool::decode(turnlog_proto::DESCRIPTORS)?;
    let mut spec =
        DynamicMessage::new(descriptors.get_message_by_name("turnlog.v1.AgentSpec").context("no AgentSpec")?);
    spec.transcode_from(&agent.spec.clone().unwrap_or_default())?;

    let style = SerializeOptions::new().use_proto_field_name(true).stringify_64_bit_integers(false);
    let mut fields = Map::from_iter([("name".to_owned(), agent.name.as_str().into())]);
    fields.append(&mut serde_json::from_value(
        spec.serialize_with_options(serde_json::value::Serializer, &style)?,
    )?);

    for choice in &CHOICES {
        for value in choice.values(&mut fields) {
            *value = choice.word(value.as_str().unwrap_or_default()).into();
        }
    }

    // The options stay text, which keeps their bytes. TOML lets some controls stand that terminals obey.
    let lines: Vec<_> = toml::to_string(&fields)?.lines().map(escape_controls).collect();
    Ok(format!("# Version {}\n{}\n", agent.version, lines.join("\n")))
}
