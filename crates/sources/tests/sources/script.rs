//! Truth files that come from the script of a model, as those of Claude Code and Codex do.

use serde_json::Value;
use turnlog_proto::v1::RunStatus;

use crate::harness::{Session, list, text};

/// The lines for the prompt and the steps of one agent. A step that was cut off or refused has none.
pub fn expected_lines(agent: &Value) -> Vec<String> {
    let mut lines = vec![format!("User: {}", text(&agent["user"]))];

    for step in list(&agent["steps"]).iter().filter(|step| step["cut_off"] != true) {
        lines.extend(step["reasoning"].as_str().map(|reasoning| format!("Reasoning: {reasoning}")));
        lines.extend(step["text"].as_str().map(|words| format!("Assistant: {words}")));

        for call in list(&step["tool_calls"]) {
            // Reminders that were sent along with a result follow its first block.
            let (id, result) =
                (text(&call["id"]), call["result"].pointer("/0/text").unwrap_or(&call["result"]));
            lines.push(format!("ToolCall: {id} {} {}", text(&call["name"]), call["args"]));
            lines.push(format!("ToolResult: {id} {}", text(result).trim_end()));
        }
    }

    let refusal = list(&agent["steps"]).last().and_then(|step| step["message"].as_str());
    lines.extend(refusal.map(|message| format!("Error: {message}")));
    lines
}

/// The lines of the root and those of sub-agents, without what no script has.
pub fn scripted_lines(session: &Session) -> (Vec<String>, Vec<String>) {
    let (mut root, mut children) = (Vec::new(), Vec::new());

    for line in session.lines() {
        let (lines, line) =
            line.strip_prefix("> ").map_or((&mut root, line.as_str()), |line| (&mut children, line));
        if !line.starts_with("System:") && !line.starts_with("SubAgent:") && !line.ends_with("(Interrupted)")
        {
            let line = if line.starts_with("ToolResult:") { line.trim_end() } else { line };
            lines.push(line.replace("API Error: 400 ", ""));
        }
    }
    (root, children)
}

pub fn expected_outcome(truth: &Value) -> RunStatus {
    match text(&truth["outcome"]) {
        "success" => RunStatus::Completed,
        "aborted" => RunStatus::Canceled,
        _ => RunStatus::Failed,
    }
}

/// How many requests of the script were answered, those of sub-agents included.
pub fn answered_requests(agent: &Value) -> u64 {
    let own = list(&agent["steps"]).iter().filter(|step| step["http_error"].is_null()).count() as u64;
    own + list(&agent["subagents"]).iter().map(answered_requests).sum::<u64>()
}
