//! A request to OpenAI's Responses. Nothing is stored at the provider, so reasoning is asked for encrypted.

use serde_json::{Value, json};
use turnlog_core::agent::Declaration;

use crate::providers::openai::{answer_format, choose_tools};
use crate::request::body::{Fields, Request, entries};

pub(super) fn fields<'a>(request: &Request<'a>) -> serde_json::Result<Fields<'a>> {
    let effort = request.options.reasoning_effort.as_ref();

    let mut fields = Fields::new(request, "input", entries(request.history)?);
    fields.set("instructions", Some(request.system).filter(|system| !system.is_empty()));
    fields.set("store", false);
    fields.set("include", json!(["reasoning.encrypted_content"]));
    fields.set("max_output_tokens", request.options.max_output_tokens);
    fields.set("reasoning", effort.map(|effort| json!({"effort": effort, "summary": "auto"})));
    if let Some(mut format) = answer_format(request) {
        format["type"] = "json_schema".into();
        fields.set("text", json!({"format": format}));
    }
    fields.set_tools(request, declare);
    choose_tools(&mut fields, request, |name| json!({"type": "function", "name": name}));
    Ok(fields)
}

/// Strict mode would make each optional argument a required one.
fn declare(Declaration { name, description, parameters }: &Declaration) -> Value {
    json!({"type": "function", "name": name, "description": description, "parameters": parameters, "strict": false})
}
