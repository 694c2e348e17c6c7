//! Prompts that were typed while the agent was working.
//!
//! One that is dequeued gets a row of its own. One that is removed has joined the turn, and only some releases then
//! write it as an attachment. In the others, the queue's rows are all that there is of it.

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::{Fault, limits};

use super::block::UserRow;
use crate::fit;
use crate::record::parse;

/// How a task's notice begins, in releases that queue it as JSON.
const TASK_MARK: &str = "{\"task_id\"";

#[derive(Deserialize)]
struct Operation<'a> {
    #[serde(default)]
    operation: String,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Default)]
pub struct Queue {
    /// Each with an id. Those that are no prompts count too, since rows take them off by their order.
    waiting: VecDeque<(String, UserRow)>,
    joined: Vec<(String, UserRow)>,
}

impl Queue {
    pub fn read(&mut self, record: &str) -> Result<(), Fault> {
        let Operation { operation, content } = parse(record)?;
        let row = UserRow::read(content, false)?;
        let named = self.waiting.iter().position(|(_, waiting)| waiting.text() == row.text());

        match operation.as_str() {
            "enqueue" => {
                if self.waiting.len() == limits::QUEUED_INPUTS.max {
                    self.waiting.pop_front();
                }
                self.waiting.push_back((format!("queued-{}", fit::digest(record)), row));
            }
            "dequeue" => drop(self.waiting.pop_front()),
            "remove" => {
                self.joined.extend(self.waiting.remove(named.filter(|_| content.is_some()).unwrap_or(0)))
            }
            // The user has taken them back into the editor.
            "popAll" => self.waiting.clear(),
            _ => {}
        }
        Ok(())
    }

    /// Notes a row that the model was sent, so that the queue does not give the same words again.
    pub fn deliver(&mut self, row: &UserRow) {
        let text = row.text();
        let is_delivered = |queued: &UserRow| queued.is_prompt() && text.contains(queued.text().trim());

        self.joined.retain(|(_, queued)| !is_delivered(queued));
        for (_, queued) in self.waiting.iter_mut().filter(|(_, queued)| queued.text() == text).take(1) {
            *queued = UserRow::default();
        }
    }

    /// The prompts that have joined the turn and have had no row, each with an id.
    pub fn take_joined(&mut self) -> Vec<(String, UserRow)> {
        let mut joined = std::mem::take(&mut self.joined);
        joined.retain(|(_, row)| {
            row.is_prompt() && !row.text().starts_with(TASK_MARK) && !is_command(&row.text())
        });
        joined
    }
}

/// A command that leaves the queue is run, and not sent. A path has a second slash.
fn is_command(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    first_word.strip_prefix('/').is_some_and(|name| !name.contains('/'))
}
