//! What follows a response with no call: the run's ending, or word that the answer does not match its schema.

use turnlog_core::limits;
use turnlog_model::schema::Schema;
use turnlog_proto::v1::{ItemKind, Role};

use super::{Step, ending};
use crate::agent::Agent;
use crate::failure::Failure;
use crate::sink::whole_item;
use crate::title::{self, Naming};
use crate::turn::{Response, Turn};

/// How often an answer is sent back before the run fails.
const MAX_CORRECTIONS: usize = 2;

pub(super) fn step(answer: &Response, turn: &Turn, agent: &Agent, may_ask: bool) -> Result<Step, Failure> {
    let is_refusal = answer.stop.as_ref().is_some_and(|stop| stop.is_refusal);
    let output = match agent.output_schema.as_ref().filter(|_| !is_refusal) {
        None => String::new(),
        Some(schema) => match value(&turn.words(answer), schema) {
            Ok(json) => json,
            Err(problem) => return correction(turn, &problem),
        },
    };

    let ending = ending::answered(answer, output);
    Ok(match title::request(turn, agent).filter(|_| may_ask && answer.stop.is_none()) {
        Some(request) => Step::Name(Box::new(Naming { request, ending })),
        None => Step::Write(ending),
    })
}

/// The JSON of an answer. A model that is not held to the schema often puts it in a fence.
fn value(words: &str, schema: &Schema) -> Result<String, String> {
    let fenced = words.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let json = fenced.map_or(words, |inner| inner.strip_prefix("json").unwrap_or(inner)).trim();

    limits::ANSWER_BYTES.check("its length", json.len()).map_err(|fault| fault.message)?;
    schema.check(json).map(|()| json.to_owned())
}

fn correction(turn: &Turn, problem: &str) -> Result<Step, Failure> {
    if turn.correction_count >= MAX_CORRECTIONS {
        let message = format!(
            "none of the model's {} answers matched the schema; of the last, {problem}",
            MAX_CORRECTIONS + 1
        );
        return Err(Failure::new("invalid_output", message));
    }

    let text =
        format!("Your answer does not match the JSON Schema: {problem}. Answer again, with only the JSON.");
    let item_id = format!("correction-{}", turn.head_seq());
    Ok(Step::Write(whole_item(item_id, ItemKind::Message, Role::System, text).into()))
}
