//! The calls in a Claude Code transcript, and which of them began a sub-agent.

use hashlink::LruCache;
use serde::Deserialize;
use serde_json::Value;

/// A sub-agent's files appear soon after its call, so older calls can be forgotten.
const REMEMBERED_CALLS: usize = 1_024;
/// What a call that names no type of agent gets.
const DEFAULT_AGENT_TYPE: &str = "general-purpose";

#[derive(Deserialize)]
struct Row {
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    content: Value,
}

pub struct Call {
    pub id: String,
    /// Set for a call that prompts an agent.
    pub agent_type: Option<String>,
    prompt: Option<String>,
}

/// The calls that have been sent, and that no sub-agent has claimed.
pub struct Calls(LruCache<String, Call>);

impl Calls {
    pub fn new() -> Calls {
        Calls(LruCache::new(REMEMBERED_CALLS))
    }

    /// Takes note of the calls in a row.
    pub fn hear(&mut self, row: &[u8]) {
        let row = String::from_utf8_lossy(row);
        let Some(content) =
            Some(&row).filter(|row| row.contains(r#""tool_use""#)).and_then(|row| content_of(row))
        else {
            return;
        };

        for block in content.as_array().into_iter().flatten().filter(|block| block["type"] == "tool_use") {
            let text = |value: &Value| value.as_str().map(str::to_owned);
            let Some(id) = text(&block["id"]) else { continue };

            let prompt = text(&block["input"]["prompt"]);
            let agent_type = text(&block["input"]["subagent_type"]);
            let agent_type = agent_type.or_else(|| prompt.as_ref().map(|_| DEFAULT_AGENT_TYPE.to_owned()));
            self.0.insert(id.clone(), Call { id, agent_type, prompt });
        }
    }

    pub fn claim(&mut self, call_id: &str) -> Option<Call> {
        self.0.remove(call_id)
    }

    /// Claims the call whose prompt a sub-agent's first row repeats, if there is just one.
    pub fn claim_by_prompt(&mut self, first_row: &[u8]) -> Option<Call> {
        let content = content_of(&String::from_utf8_lossy(first_row))?;
        let prompt = content.as_str().or(content[0]["text"].as_str())?;

        let mut alike = self.0.iter().filter(|(_, call)| call.prompt.as_deref() == Some(prompt));
        let (call_id, _) = alike.next().filter(|_| alike.next().is_none())?;
        let call_id = call_id.clone();
        self.claim(&call_id)
    }
}

fn content_of(row: &str) -> Option<Value> {
    let row = turnlog_core::json::mend_surrogates(row.trim_start_matches('\u{feff}'));
    serde_json::from_str::<Row>(&row).ok().map(|row| row.message.content)
}
