//! The items that the content blocks of a row become.

use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::{Error, ItemKind, ItemStarted, Part, Role};

use super::wire::{self, Block, FileSource, Row};
use crate::content;
use crate::record::{self, Blocks, parse, required};

/// The model of messages that Claude Code writes itself.
const SYNTHETIC_MODEL: &str = "<synthetic>";
const INTERRUPT_MARK: &str = "[Request interrupted by user";
const COMMAND_OUTPUT_MARKS: [&str; 2] = ["<local-command-std", "<bash-std"];
/// How the text begins that Claude Code sends in the user's name, where no field says so.
const INJECTED_MARKS: [&str; 8] = [
    INTERRUPT_MARK,
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
    "<bash-std",
    "<ide_",
    "<teammate-message",
    "<user-prompt-submit-hook>",
];
const COMMAND_MARKS: [&str; 3] = ["<command-name>", "<command-message>", "<bash-input>"];

/// The items of an assistant row, whose ids begin with `row_id`.
pub fn of_assistant(row_id: &str, row: &Row) -> Result<Vec<ItemStarted>, Fault> {
    let role =
        if row.message.model.as_deref() == Some(SYNTHETIC_MODEL) { Role::System } else { Role::Assistant };

    match record::blocks(row.message.content)? {
        Blocks::Text(text) => Ok(vec![content::message(row_id, role, vec![content::text(text)])]),
        Blocks::List(blocks) => blocks
            .iter()
            .enumerate()
            .map(|(index, block)| item(&format!("{row_id}.{index}"), role, block))
            .collect(),
    }
}

/// The item for one block from the model. A call keeps its own id.
pub fn item(item_id: &str, role: Role, json: &RawValue) -> Result<ItemStarted, Fault> {
    let block = Block::read(json)?;
    let text = content::text(block.text.unwrap_or_default());
    let reasoning = |field, text| {
        let signature = block.signature.as_deref().filter(|signature| !signature.is_empty());
        let provider_data = signature.map(|signature| content::anthropic(field, signature));
        content::item(item_id, ItemKind::Reasoning, vec![Part { provider_data, ..text }])
    };

    Ok(match block.kind.as_str() {
        "text" => content::message(item_id, role, vec![text]),
        "thinking" => reasoning("signature", text),
        "redacted_thinking" => reasoning("redacted", text),
        "tool_use" => content::call_item(
            &required(block.id, "id")?,
            &required(block.name, "name")?,
            block.input.map_or("{}", RawValue::get),
        ),
        _ => content::data_item(item_id, ItemKind::Data, json.get()),
    })
}

/// The error that a row reports in the guise of an answer.
pub fn api_error(row: &Row) -> Result<Option<Error>, Fault> {
    if !row.is_api_error_message {
        return Ok(None);
    }
    let message = content::joined(&parts(row.message.content)?);
    Ok(Some(wire::api_error(row.api_error_type.as_deref(), &message)))
}

/// A user row, sorted by who wrote each piece.
#[derive(Default)]
pub struct UserRow {
    /// Each with the id of its call.
    pub results: Vec<(String, ItemStarted)>,
    injected: Vec<Part>,
    words: Vec<Part>,
}

impl UserRow {
    pub fn of(row: &Row) -> Result<UserRow, Fault> {
        let is_from_program = row.origin.as_ref().is_some_and(|origin| origin.kind != "human");
        UserRow::read(row.message.content, row.is_meta || row.is_synthetic || is_from_program)
    }

    pub fn read(json: Option<&RawValue>, is_injected: bool) -> Result<UserRow, Fault> {
        let mut row = UserRow::default();
        let blocks = match record::blocks(json)? {
            Blocks::List(blocks) => blocks,
            Blocks::Text(text) => {
                row.add(content::text(text), is_injected);
                return Ok(row);
            }
        };

        for json in blocks {
            let block = Block::read(json)?;
            if block.kind != "tool_result" {
                row.add(part(block, json), is_injected);
                continue;
            }
            let call_id = required(block.id, "tool_use_id")?;
            let result =
                content::result_of_parts(&call_id, parts(block.content)?, block.is_error == Some(true));
            row.results.push((call_id, result));
        }
        Ok(row)
    }

    /// Whether a person, or the agent that prompts a sub-agent, said something.
    pub fn is_prompt(&self) -> bool {
        !self.words.is_empty()
    }

    /// Whether it is a command such as `/model` or `!ls`.
    pub fn is_command(&self) -> bool {
        self.words.iter().any(|part| COMMAND_MARKS.iter().any(|mark| part.payload().starts_with(mark)))
    }

    pub fn is_interruption(&self) -> bool {
        self.has_mark(INTERRUPT_MARK)
    }

    /// Whether it is the output of a command such as `/model` or `!ls`, which the model does not answer.
    pub fn is_command_output(&self) -> bool {
        COMMAND_OUTPUT_MARKS.iter().any(|mark| self.has_mark(mark))
    }

    pub fn text(&self) -> String {
        content::joined(&self.injected) + &content::joined(&self.words)
    }

    /// Its items. The mark of an interruption is none, since the run's ending says as much.
    pub fn items(mut self, row_id: &str) -> impl Iterator<Item = ItemStarted> {
        self.injected.retain(|part| !part.payload().starts_with(INTERRUPT_MARK));
        let messages = [
            (format!("{row_id}.context"), Role::System, self.injected),
            (row_id.to_owned(), Role::User, self.words),
        ]
        .into_iter()
        .filter(|(_, _, parts)| !parts.is_empty())
        .map(|(item_id, role, parts)| content::message(&item_id, role, content::numbered(parts)));

        self.results.into_iter().map(|(_, result)| result).chain(messages)
    }

    fn add(&mut self, part: Part, is_injected: bool) {
        let is_marked = INJECTED_MARKS.iter().any(|mark| part.payload().trim_start().starts_with(mark));
        if is_injected || is_marked { self.injected.push(part) } else { self.words.push(part) }
    }

    fn has_mark(&self, mark: &str) -> bool {
        self.injected.iter().any(|part| part.payload().starts_with(mark))
    }
}

/// The text and files of some content.
pub fn parts(json: Option<&RawValue>) -> Result<Vec<Part>, Fault> {
    content::parts(json, |json| Ok(part(Block::read(json)?, json)))
}

fn part(block: Block, json: &RawValue) -> Part {
    let source = block.source.and_then(|source| parse::<FileSource>(source.get()).ok());
    let name = block.name.unwrap_or_default();

    match (block.text, source) {
        (Some(text), _) => content::text(text),
        (_, Some(FileSource { kind, media_type, data: Some(data) })) => match kind.as_str() {
            "base64" => content::encoded_file(&name, &media_type.unwrap_or_default(), &data),
            "url" => content::file(&name, "", &data),
            _ => content::text(data),
        },
        _ => content::data("", json.get()),
    }
}
