//! A request, as the server got it.

use axum::http::HeaderMap;
use serde_json::Value;

/// A request, as the server got it.
#[derive(Clone, Debug)]
pub struct Request {
    /// How many requests came before it.
    pub index: usize,
    /// The path, such as `/v1/messages`.
    pub path: String,
    /// The headers.
    pub headers: HeaderMap,
    /// The body, byte for byte.
    pub body: String,
    /// The body as JSON, or null if it is not JSON.
    pub json: Value,
}

impl Request {
    /// The value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The messages or input items, in the protocol's own shape.
    pub fn history(&self) -> &[Value] {
        self.json["messages"].as_array().or(self.json["input"].as_array()).map_or(&[], Vec::as_slice)
    }

    /// The names of the tools that were declared natively.
    pub fn tool_names(&self) -> Vec<&str> {
        let tools = self.json["tools"].as_array().into_iter().flatten();
        tools.filter_map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str()).collect()
    }

    /// The id of each native call in the history, in order.
    pub fn call_ids(&self) -> Vec<&str> {
        let ids = self.blocks().map(|block| match block["type"].as_str() {
            Some("function_call") => &block["call_id"],
            Some("function" | "tool_use") => &block["id"],
            _ => &Value::Null,
        });
        ids.filter_map(Value::as_str).collect()
    }

    /// The call id and text of each native tool result in the history, in order.
    pub fn tool_results(&self) -> Vec<(&str, String)> {
        self.blocks()
            .filter_map(|block| match block["type"].as_str() {
                Some("function_call_output") => Some((block["call_id"].as_str()?, text_of(&block["output"]))),
                Some("tool_result") => Some((block["tool_use_id"].as_str()?, text_of(&block["content"]))),
                _ => Some((block["tool_call_id"].as_str()?, text_of(&block["content"]))),
            })
            .collect()
    }

    /// Each entry of the history, and then what is in it.
    fn blocks(&self) -> impl Iterator<Item = &Value> {
        self.history().iter().flat_map(|entry| {
            let lists = ["content", "tool_calls"].into_iter().filter_map(|name| entry[name].as_array());
            std::iter::once(entry).chain(lists.flatten())
        })
    }
}

fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => content.as_str().unwrap_or_default().to_owned(),
    }
}
