//! The `ag-ui-messages` format: the history as AG-UI's client holds it.

use serde_json::{Value, json};
use turnlog_core::chat::Said;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Error, Part, ToolResult};

use super::{activity_type, failure, result_id, speaker};
use crate::chat_history::{self, ChatHistory, ChatTurn, Dialect};
use crate::format::{Format, JSON, Writer};
use crate::front_end::{Answer, Block, Kind};
use crate::value::{self, merged, present, stated};

pub(crate) static FORMAT: Format = Format {
    name: "ag-ui-messages",
    version: 1,
    summary: "The history as AG-UI's client holds it: a JSON array of `Message`",
    media_type: JSON,
    live: false,
    stateless: false,
    inline_artifacts: false,
    promises: &["id", "role", "content", "toolCalls.id", "toolCalls.function.name", "toolCallId"],
    writer: Writer::Chat(ChatHistory::<AgUi>::boxed),
};

const MEDIA: [&str; 4] = ["image", "audio", "video", "document"];

struct AgUi;

impl Dialect for AgUi {
    fn user(Said { client, parts }: &Said) -> Value {
        let content = match (&parts[..], client.part_types.first().map(String::as_str)) {
            ([Part { content: Some(Content::Text(text)), .. }], Some("")) => json!(text),
            _ => client.part_types.iter().zip(parts).map(user_part).collect(),
        };
        let metadata = Some(value::parse(&client.metadata)).filter(Value::is_object);
        present(json!({ "id": client.id, "role": "user", "content": content, "metadata": metadata }))
    }

    fn turn(turn: &ChatTurn) -> Vec<Value> {
        let (mut said, mut messages) = (turn.said().peekable(), Vec::new());

        for (index, block) in turn.run.blocks.all.iter().enumerate() {
            while let Some((.., said)) = said.next_if(|(_, block_index, _)| *block_index <= index) {
                messages.push(AgUi::user(&said));
            }
            let of_scope =
                |message| present(merged(message, json!({ "subagentRunId": stated(&block.scope_id) })));
            messages.extend(of_block(block).into_iter().map(of_scope));
        }
        messages.extend(said.map(|(.., said)| AgUi::user(&said)));
        messages
    }

    fn queued(_: &str) -> Option<Value> {
        None
    }

    fn taken_back(id: &str, error: &Error) -> Value {
        json!({ "id": id, "role": "activity", "activityType": "turnlog.rewound", "content": failure(error) })
    }
}

fn user_part((part_type, part): (&String, &Part)) -> Value {
    let Some(Content::Artifact(file)) = &part.content else {
        return json!({ "type": "text", "text": part.payload() });
    };

    let is_its_kind = |kind: &&str| kind == part_type || file.media_type.starts_with(kind);
    let source = match chat_history::content(file) {
        Some(content) => json!({ "type": "data", "value": content, "mimeType": file.media_type }),
        None => {
            let url = value::address(file).unwrap_or_default();
            present(json!({ "type": "url", "value": url, "mimeType": stated(&file.media_type) }))
        }
    };
    json!({ "type": MEDIA.into_iter().find(is_its_kind).unwrap_or("document"), "source": source })
}

fn of_block(Block { id, kind, is_prompt, is_closed, is_withdrawn, .. }: &Block) -> Vec<Value> {
    match kind {
        _ if *is_withdrawn || *is_prompt => Vec::new(),
        Kind::Words { role, is_reasoning, text } if !text.is_empty() => {
            vec![json!({ "id": id, "role": speaker(*role, *is_reasoning), "content": text })]
        }
        Kind::Call(call) if !call.id.is_empty() => {
            let function = json!({ "name": call.call.name, "arguments": call.call.arguments });
            let calls = json!([{ "id": call.id, "type": "function", "function": function }]);

            let mut messages = vec![json!({ "id": id, "role": "assistant", "toolCalls": calls })];
            if let Answer::Result(given) = &call.answer {
                messages.push(result(&result_id(id), &call.id, given));
            }
            messages
        }
        Kind::Result(given) if *is_closed => vec![result(id, &given.call_id, given)],
        Kind::Data { name, value } => {
            vec![
                json!({ "id": id, "role": "activity", "activityType": activity_type(name), "content": value }),
            ]
        }
        _ => Vec::new(),
    }
}

fn result(id: &str, call_id: &str, result: &ToolResult) -> Value {
    let metadata = result.is_error.then(|| json!({ "isError": true }));
    json!({ "id": id, "role": "tool", "toolCallId": call_id, "content": value::output_text(result), "metadata": metadata })
}
