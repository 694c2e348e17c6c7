//! An open item on the screen: prose is printed as it streams, and any other item once it has closed.

use std::mem;

use turnlog_client::v1::item_updated::Change;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{Message, MessageKind, MessageStatus, Part};
use turnlog_core::parts;
use turnlog_views::{printable, split_unfinished};

use super::revision::{self, Revision};
use super::{LABEL_COLUMNS, Transcript};
use crate::display::entry::{self, describe_part};
use crate::display::text::{LINE_COLUMNS, clip, joined};

impl Transcript {
    pub(super) fn update(&mut self, item: &mut Message, change: &Change) {
        match change {
            Change::Append(Part { part_id, content: Some(Content::Text(more)), .. }) if is_prose(item) => {
                if item.parts.iter().all(|part| part.part_id != *part_id) {
                    self.stream(item, "\n");
                }
                self.stream(item, more);
                parts::apply(&mut item.parts, change);
            }
            Change::Replace(_) if is_prose(item) => {
                let mut parts = item.parts.clone();
                parts::apply(&mut parts, change);
                self.replace(item, parts);
            }
            _ => parts::apply(&mut item.parts, change),
        }
    }

    pub(super) fn replace(&mut self, item: &mut Message, parts: Vec<Part>) {
        let shown = mem::replace(&mut item.parts, parts);
        if !is_prose(item) {
            return;
        }

        let (shown, new) = (prose(&shown), prose(&item.parts));
        let ((shown, _), (new, unfinished)) = (split_unfinished(&shown), split_unfinished(&new));
        self.unfinished.insert(item.seq, unfinished.to_owned());

        match revision::compare(&printable(shown), &printable(new)) {
            Revision::Continues(rest) => self.speak(item, rest),
            Revision::Corrects { rest: "", .. } => self.speak(item, "\n(withdrawn)"),
            Revision::Corrects { partly: true, rest } => self.speak(item, &format!("\n(corrected) … {rest}")),
            Revision::Corrects { partly: false, rest } => self.speak(item, &format!("\n(corrected) {rest}")),
        }
    }

    pub(super) fn close(&mut self, mut item: Message, status: MessageStatus) {
        item.set_status(status);
        if !is_prose(&item) {
            return self.summarise(&item);
        }

        self.release(&item);
        // What has no text to stream, such as an attached file, is told once it is whole.
        for part in item.parts.iter().filter(|part| !is_text(part)) {
            self.speak(&item, &format!("\n{}", clip(&describe_part(part), LINE_COLUMNS)));
        }
        self.speak(&item, &format!("\n{}", entry::remark(&item)));

        if self.speaking == Some(item.seq) {
            self.speaking = None;
            self.text.push('\n');
        }
    }

    /// Adds a delta to an item's prose, but for a control sequence that the next may finish.
    fn stream(&mut self, item: &Message, delta: &str) {
        let text = self.unfinished.remove(&item.seq).unwrap_or_default() + delta;
        let (whole, unfinished) = split_unfinished(&text);
        self.speak(item, whole);
        self.unfinished.insert(item.seq, unfinished.to_owned());
    }

    /// A sequence that its item never finished must not hide the text in it.
    pub(super) fn release(&mut self, item: &Message) {
        let unfinished = self.unfinished.remove(&item.seq).unwrap_or_default();
        self.speak(item, &unfinished);
    }

    /// Adds to an item's prose, under its label again if something has come between.
    fn speak(&mut self, item: &Message, text: &str) {
        let text = printable(text);
        let mut text = &*text;

        if self.speaking != Some(item.seq) {
            text = text.trim_start();
            if text.is_empty() {
                return;
            }
            self.begin_line(item, &entry::label(item));
            (self.speaking, self.held_breaks) = (Some(item.seq), 0);
        }

        for (index, line) in text.split('\n').enumerate() {
            self.held_breaks += usize::from(index > 0);
            if self.held_breaks > 0 && !line.is_empty() {
                self.text += &"\n".repeat(mem::take(&mut self.held_breaks));
                self.text += &" ".repeat(LABEL_COLUMNS + 2);
            }
            self.text += line;
        }
    }
}

pub(super) fn is_prose(item: &Message) -> bool {
    matches!(item.kind(), MessageKind::Message | MessageKind::Reasoning)
}

fn is_text(part: &Part) -> bool {
    matches!(part.content, Some(Content::Text(_)))
}

pub(super) fn prose(parts: &[Part]) -> String {
    joined("\n", parts.iter().filter(|part| is_text(part)).map(Part::payload))
}
