//! A history of which only the open items are kept, for a reader who follows a log event by event.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Message, MessageStatus, RunStarted};

use crate::History;

/// The items that are open. It takes events from any point of a log on.
#[derive(Debug)]
pub struct OpenItems {
    history: History,
    /// The item that closed last, which is kept until the next event so that it can be lent.
    closed_seq: Option<u64>,
}

impl Default for OpenItems {
    fn default() -> OpenItems {
        OpenItems { history: History::new(""), closed_seq: None }
    }
}

impl OpenItems {
    /// Takes the next event, and gives the item that it is about, as it now stands.
    pub fn apply(&mut self, event: &Event) -> Option<&Message> {
        if let Some(seq) = self.closed_seq.take() {
            self.history.forget(seq);
        }
        if event.ends_run() {
            self.history.apply(event);
            self.history.take_changes();
            return None;
        }

        let seq = match event.body.as_ref()? {
            Body::ItemStarted(_) => {
                self.history.start_run(event, &RunStarted::default());
                event.seq
            }
            _ => self.get(event)?.seq,
        };
        self.history.apply(event);

        let item = self.history.message(seq)?;
        self.closed_seq = (item.status() != MessageStatus::Open).then_some(seq);
        Some(item)
    }

    /// The item that an event is about, as it stands before that event.
    pub fn get(&self, event: &Event) -> Option<&Message> {
        self.history.open_item(event)
    }

    /// A run's open items, by scope and id.
    pub fn of_run(&self, run_id: &str) -> impl Iterator<Item = &Message> {
        self.history.open_items(run_id)
    }
}
