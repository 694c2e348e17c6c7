//! A user's prompts and answers, in opencode's terms.

use serde_json::{Value, json};
use turnlog_client::v1::{Decision, InteractionKind, InteractionResolved};

use crate::prompt::{AgentSettings, Piece};

/// The ids of the parts follow from the message's, so a prompt that arrives twice is stored once.
pub fn prompt(message_id: &str, pieces: Vec<Piece>, settings: &AgentSettings) -> Value {
    let part = |(index, piece): (usize, Piece)| {
        let id = format!("prt_{}{index:04}", message_id.trim_start_matches("msg_"));
        match piece {
            Piece::Text(text) => json!({ "id": id, "type": "text", "text": text }),
            Piece::File { name, media_type, base64 } => {
                let url = format!("data:{media_type};base64,{base64}");
                json!({ "id": id, "type": "file", "filename": name, "mime": media_type, "url": url })
            }
        }
    };
    let parts: Vec<Value> = pieces.into_iter().enumerate().map(part).collect();
    let mut body = json!({ "messageID": message_id, "parts": parts });

    if let Some(model) = &settings.model {
        let (provider, model) = model.split_once('/').unwrap_or(("", model));
        body["model"] = json!({ "providerID": provider, "modelID": model });
    }
    if let Some(system_prompt) = &settings.system_prompt {
        body["system"] = json!(system_prompt);
    }
    body
}

/// The path and body that carry an answer. One that states no kind is the bridge's record of opencode's own.
pub fn reply(resolution: &InteractionResolved) -> Option<([&str; 3], Value)> {
    let id = resolution.interaction_id.as_str();
    let data: Value = serde_json::from_str(&resolution.data).unwrap_or_default();
    let permission = |body| (["permission", id, "reply"], body);

    Some(match (resolution.kind(), resolution.decision()) {
        (InteractionKind::Approval, Decision::Approved) => {
            permission(json!({ "reply": if data == "always" { "always" } else { "once" } }))
        }
        (InteractionKind::Approval, _) if data.is_string() => {
            permission(json!({ "reply": "reject", "message": data }))
        }
        (InteractionKind::Approval, _) => permission(json!({ "reply": "reject" })),
        (InteractionKind::Question, Decision::Answered) => {
            let answers: Vec<Vec<String>> = listed(data).into_iter().map(labels).collect();
            (["question", id, "reply"], json!({ "answers": answers }))
        }
        (InteractionKind::Question, _) => (["question", id, "reject"], json!({})),
        _ => return None,
    })
}

fn labels(answer: Value) -> Vec<String> {
    let label = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    listed(answer).into_iter().map(label).collect()
}

fn listed(value: Value) -> Vec<Value> {
    match value {
        Value::Array(values) => values,
        Value::Null => Vec::new(),
        one => vec![one],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_answer_to_a_question_becomes_a_list_of_labels_for_each_question() {
        for (data, answers) in [
            (r#""Blue""#, json!([["Blue"]])),
            (r#"["Blue", 2]"#, json!([["Blue"], ["2"]])),
            (r#"[["Red", "Blue"], []]"#, json!([["Red", "Blue"], []])),
            (r#"{"a":1}"#, json!([[r#"{"a":1}"#]])),
            ("", json!([])),
        ] {
            let resolution = InteractionResolved {
                interaction_id: "que_1".into(),
                kind: InteractionKind::Question.into(),
                decision: Decision::Answered.into(),
                data: data.into(),
                ..Default::default()
            };
            assert_eq!(
                reply(&resolution),
                Some((["question", "que_1", "reply"], json!({ "answers": answers })))
            );
        }
    }
}
