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
    /// Each with the time at which it left the queue.
    joined: Vec<(Option<i64>, (String, UserRow))>,
}

impl Queue {
    pub fn read(&mut self, record: &str, time_ms: Option<i64>) -> Result<(), Fault> {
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
                let removed = self.waiting.remove(named.filter(|_| content.is_some()).unwrap_or(0));
                self.joined.extend(removed.map(|prompt| (time_ms, prompt)));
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

        self.joined.retain(|(_, (_, queued))| !is_delivered(queued));
        for (_, queued) in self.waiting.iter_mut().filter(|(_, queued)| queued.text() == text).take(1) {
            *queued = UserRow::default();
        }
    }

    /// The prompts that had joined the turn by a time, or at all, and have had no row. Each has an id.
    ///
    /// The queue's rows are written at once, and others late. So older rows may follow a removal, before its attachment.
    pub fn take_joined(&mut self, by_ms: Option<i64>) -> Vec<(String, UserRow)> {
        let joined = self.joined.extract_if(.., |(time_ms, _)| by_ms.is_none() || *time_ms <= by_ms);
        let is_sent =
            |row: &UserRow| row.is_prompt() && !row.text().starts_with(TASK_MARK) && !is_command(&row.text());
        joined.map(|(_, prompt)| prompt).filter(|(_, row)| is_sent(row)).collect()
    }
}

/// A command that leaves the queue is run, and not sent. A path has a second slash.
fn is_command(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    first_word.strip_prefix('/').is_some_and(|name| !name.contains('/'))
}
