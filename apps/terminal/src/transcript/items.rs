//! An open item on the screen: prose is printed as it streams, and any other item once it has closed.

use std::mem;

use turnlog_client::v1::event::Body;
use turnlog_client::v1::item_updated::Change;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{ItemUpdated, Message, MessageKind, MessageStatus, Part};
use turnlog_command_line::display::entry::{self, describe_part};
use turnlog_command_line::display::text::{LINE_COLUMNS, clip, joined};
use turnlog_core::{printable, split_unfinished};

use super::revision::{self, Revision};
use super::{LABEL_COLUMNS, Printer};

/// An item as it stood before an event.
#[derive(Default)]
pub(super) struct Before {
    part_count: usize,
    /// Its prose, unless the event only adds to it.
    prose: String,
}

impl Before {
    pub fn of(item: &Message, body: &Body) -> Before {
        let prose = if appended(body).is_some() { String::new() } else { prose(&item.parts) };
        Before { part_count: item.parts.len(), prose }
    }
}

fn appended(body: &Body) -> Option<&Part> {
    match body {
        Body::ItemUpdated(ItemUpdated { change: Some(Change::Append(part)), .. }) => Some(part),
        _ => None,
    }
}

impl Printer {
    /// Prints what an event has done to an item.
    pub(super) fn show_item(&mut self, item: &Message, body: &Body, before: &Before) {
        match (body, appended(body)) {
            _ if !is_prose(item) => {}
            (_, Some(part)) if is_text(part) => {
                if item.parts.len() > before.part_count {
                    self.stream(item, "\n");
                }
                self.stream(item, part.payload());
            }
            (_, Some(_)) | (Body::ItemFailed(_), _) => {}
            (Body::ItemCompleted(end), _)
                if end.snapshot.is_none()
                    || revision::takes_out_calls(&before.prose, &prose(&item.parts)) => {}
            _ => self.revise(item, &before.prose),
        }

        if item.status() != MessageStatus::Open {
            self.close(item);
        }
    }

    fn revise(&mut self, item: &Message, shown: &str) {
        let new = prose(&item.parts);
        let ((shown, _), (new, unfinished)) = (split_unfinished(shown), split_unfinished(&new));
        self.unfinished.insert(item.seq, unfinished.to_owned());

        match revision::compare(&printable(shown), &printable(new)) {
            Revision::Continues(rest) => self.speak(item, rest),
            Revision::Corrects { rest: "", .. } => self.speak(item, "\n(withdrawn)"),
            Revision::Corrects { partly: true, rest } => self.speak(item, &format!("\n(corrected) … {rest}")),
            Revision::Corrects { partly: false, rest } => self.speak(item, &format!("\n(corrected) {rest}")),
        }
    }

    fn close(&mut self, item: &Message) {
        if !is_prose(item) {
            return self.summarise(item);
        }

        self.release(item);
        // What has no text to stream, such as an attached file, is told once it is whole.
        for part in item.parts.iter().filter(|part| !is_text(part)) {
            self.speak(item, &format!("\n{}", clip(&describe_part(part), LINE_COLUMNS)));
        }
        self.speak(item, &format!("\n{}", entry::remark(item)));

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
