//! The body of `POST /v1/responses`.

use serde_json::{Map, Value, json};
use turnlog_core::Fault;
use turnlog_proto::v1::{ClientTool, RunOptions, ToolChoice};

use crate::input::{self, digest};
use crate::{Fields, Record};

/// These go to the model's provider under their own names.
const SAMPLING: [&str; 4] = ["temperature", "top_p", "presence_penalty", "frequency_penalty"];

/// A request for a response.
pub struct Request {
    /// The agent.
    pub agent: String,
    /// The input items, which have not been checked yet.
    pub input: Vec<Value>,
    /// The response that it follows.
    pub previous_response_id: Option<String>,
    /// Whose it is.
    pub end_user: Option<String>,
    /// Its events are to be streamed.
    pub is_streamed: bool,
    /// What it changes of the agent.
    pub options: RunOptions,
    /// What else the log is to keep.
    pub record: Record,
}

impl Request {
    /// Reads a body, and refuses by name whatever Turnlog does not do.
    pub fn read(mut body: Fields) -> Result<Request, Fault> {
        // A retry may ask for a stream where its first try did not.
        let is_streamed = body.take("stream")?.unwrap_or(false);
        let mut record = Record { digest: digest(&body.rest), ..Record::default() };
        refuse_unsupported(&mut body)?;

        let input = input::take(&mut body, "input")?;
        let previous_response_id: Option<String> = body.take("previous_response_id")?;
        record.conversation = take_conversation(&mut body)?;
        match (&previous_response_id, &record.conversation) {
            (Some(_), Some(_)) => {
                return Err(body.refusal("previous_response_id", "cannot go with `conversation`"));
            }
            (None, None) if input.is_empty() => return Err(body.refusal("input", "is required")),
            (None, None) => record.whole_input = Some((input.len(), digest(&input))),
            _ => {}
        }

        let end_user = body.take_id("safety_identifier")?.or(body.take_id("user")?);
        record.echoed.insert("safety_identifier".into(), json!(end_user));
        record.background = body.take("background")?.unwrap_or(false);
        record.metadata = body.metadata()?;
        record.echoed.insert("previous_response_id".into(), json!(previous_response_id));
        record.echoed.insert("prompt_cache_key".into(), json!(body.take_id("prompt_cache_key")?));

        let options = take_options(&mut body, &mut record.echoed)?;
        let agent =
            body.take_id("model")?.ok_or_else(|| body.refusal("model", "is required, and names an agent"))?;
        body.finish()?;
        Ok(Request { agent, input, previous_response_id, end_user, is_streamed, options, record })
    }
}

fn refuse_unsupported(body: &mut Fields) -> Result<(), Fault> {
    if body.take("store")? == Some(false) {
        return Err(
            body.refusal("store", "cannot be false: Turnlog stores every response. Delete it afterwards")
        );
    }
    // Reasoning stays in the log, whole, so a client needs no encrypted copy to go on from.
    body.allow("include", &[json!([]), json!(["reasoning.encrypted_content"])])?;
    body.allow("truncation", &[json!("auto"), json!("disabled")])?;
    body.allow("service_tier", &[json!("auto"), json!("default")])?;
    body.allow("top_logprobs", &[json!(0)])?;
    body.allow("stream_options", &[json!({}), json!({"include_obfuscation": false})])
}

fn take_conversation(body: &mut Fields) -> Result<Option<String>, Fault> {
    if !body.rest.get("conversation").is_some_and(Value::is_object) {
        return body.take_id("conversation");
    }
    let mut conversation = body.object("conversation")?;
    let id = conversation.take_id("id")?.ok_or_else(|| conversation.refusal("id", "is required"))?;
    conversation.finish().map(|()| Some(id))
}

fn take_options(body: &mut Fields, echoed: &mut Map<String, Value>) -> Result<RunOptions, Fault> {
    for name in ["tool_choice", "parallel_tool_calls", "max_output_tokens"].into_iter().chain(SAMPLING) {
        echoed.extend(
            body.rest.get(name).filter(|value| !value.is_null()).map(|value| (name.into(), value.clone())),
        );
    }

    let mut model_options = Map::new();
    for name in SAMPLING {
        model_options.extend(body.take::<f64>(name)?.map(|value| (name.into(), value.into())));
    }
    let mut reasoning = body.object("reasoning")?;
    let effort: Option<String> = reasoning.take_id("effort")?;
    reasoning.allow("summary", &[json!("auto"), json!("concise"), json!("detailed")])?;
    reasoning.finish()?;
    if let Some(effort) = effort {
        echoed.insert("reasoning".into(), json!({"effort": effort, "summary": "auto"}));
        model_options.insert("reasoning_effort".into(), effort.into());
    }

    let client_tools = take_tools(body)?;
    Ok(RunOptions {
        instructions: body.take("instructions")?.unwrap_or_default(),
        model_options: if model_options.is_empty() {
            String::new()
        } else {
            Value::from(model_options).to_string()
        },
        max_output_tokens: body.take::<std::num::NonZeroU32>("max_output_tokens")?.map_or(0, u32::from),
        tool_choice: take_tool_choice(body, &client_tools)?,
        output_schema: take_schema(body, echoed)?,
        hands_over_calls: true,
        client_tools,
        ..RunOptions::default()
    })
}

fn take_tools(body: &mut Fields) -> Result<Vec<ClientTool>, Fault> {
    let read = |(index, tool)| {
        let mut tool = Fields::of(format!("tools[{index}]"), tool)?;
        let kind: String = tool.need("type")?;
        if kind != "function" {
            let problem =
                format!("is {kind:?}, and only function tools are supported. Give the agent any others");
            return Err(tool.refusal("type", &problem));
        }

        let parameters: Option<Map<String, Value>> = tool.take("parameters")?;
        let declared = ClientTool {
            name: tool.need("name")?,
            description: tool.take("description")?.unwrap_or_default(),
            parameters: parameters.map(|schema| Value::from(schema).to_string()).unwrap_or_default(),
            strict: tool.take("strict")?.unwrap_or(false),
            read_only: false,
        };
        tool.finish().map(|()| declared)
    };
    body.take::<Vec<Value>>("tools")?.unwrap_or_default().into_iter().enumerate().map(read).collect()
}

fn take_tool_choice(body: &mut Fields, tools: &[ClientTool]) -> Result<Option<ToolChoice>, Fault> {
    let mut choice =
        ToolChoice { single: body.take("parallel_tool_calls")? == Some(false), ..ToolChoice::default() };

    if body.rest.get("tool_choice").is_some_and(Value::is_object) {
        let mut named = body.object("tool_choice")?;
        named.allow("type", &[json!("function")])?;
        choice.name = named.need("name")?;
        if tools.iter().all(|tool| tool.name != choice.name) {
            return Err(named.refusal("name", "is not among the `tools`"));
        }
        named.finish()?;
    } else {
        (choice.none, choice.required) =
            (body.peek("tool_choice") == "none", body.peek("tool_choice") == "required");
        body.allow("tool_choice", &[json!("auto"), json!("none"), json!("required")])?;
    }
    Ok(Some(choice).filter(|choice| *choice != ToolChoice::default()))
}

fn take_schema(body: &mut Fields, echoed: &mut Map<String, Value>) -> Result<String, Fault> {
    let mut text = body.object("text")?;
    let mut format = text.object("format")?;
    text.allow("verbosity", &[json!("medium")])?;
    text.finish()?;

    let kind = format.peek("type").to_owned();
    format.allow("type", &[json!("text"), json!("json_object"), json!("json_schema")])?;
    let (schema, echo) = match kind.as_str() {
        "json_object" => (json!({"type": "object"}), json!({"type": kind})),
        "json_schema" => {
            let mut schema: Map<String, Value> = format.need("schema")?;
            let description: Option<String> = format.take("description")?;
            if let Some(description) = &description {
                schema.entry("description").or_insert(json!(description));
            }
            let (name, strict): (String, Option<bool>) = (format.need("name")?, format.take("strict")?);
            // The Open Responses specification has the schema as null in a response.
            let echo = json!({
                "type": kind, "name": name, "description": description, "schema": null, "strict": strict == Some(true),
            });
            (schema.into(), echo)
        }
        _ => return format.finish().map(|()| String::new()),
    };

    echoed.insert("text".into(), json!({"format": echo}));
    format.finish().map(|()| schema.to_string())
}
