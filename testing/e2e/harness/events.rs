//! Events for tests to send.

use turnlog_client::v1::event::Body;
use turnlog_client::v1::item_updated::Change;
use turnlog_client::v1::{
    AppendRequest, Event, ItemCompleted, ItemKind, ItemStarted, ItemUpdated, Part, Role, RunCompleted,
    RunStarted,
};

/// Writes the events of one run, and numbers their ids.
pub struct Producer {
    run_id: String,
    count: usize,
}

impl Producer {
    pub fn new(run_id: &str) -> Producer {
        Producer { run_id: run_id.to_owned(), count: 0 }
    }

    pub fn event(&mut self, body: Body) -> Event {
        self.count += 1;
        Event::new(format!("e{}", self.count), &self.run_id, body)
    }

    pub fn start(&mut self) -> Event {
        self.event(Body::RunStarted(RunStarted::default()))
    }

    pub fn finish(&mut self) -> Event {
        self.event(Body::RunCompleted(RunCompleted::default()))
    }

    pub fn item(&mut self, item_id: &str, kind: ItemKind, role: Role, parts: Vec<Part>) -> Event {
        let (item_id, kind, role) = (item_id.to_owned(), kind.into(), role.into());
        self.event(Body::ItemStarted(ItemStarted { item_id, kind, role, parts, ..Default::default() }))
    }

    /// Starts an empty message from the assistant.
    pub fn open(&mut self, item_id: &str) -> Event {
        self.item(item_id, ItemKind::Message, Role::Assistant, Vec::new())
    }

    pub fn delta(&mut self, item_id: &str, text: &str) -> Event {
        let change = Some(Change::Append(Part::text("", text)));
        self.event(Body::ItemUpdated(ItemUpdated { item_id: item_id.into(), change, ..Default::default() }))
    }

    pub fn close(&mut self, item_id: &str) -> Event {
        self.event(Body::ItemCompleted(ItemCompleted { item_id: item_id.into(), ..Default::default() }))
    }

    /// A whole turn: the user's question, and the answer in one delta.
    pub fn turn(&mut self, question: &str, answer: &str) -> Vec<Event> {
        vec![
            self.start(),
            self.item("question", ItemKind::Message, Role::User, vec![Part::text("", question)]),
            self.close("question"),
            self.open("answer"),
            self.delta("answer", answer),
            self.close("answer"),
            self.finish(),
        ]
    }
}

/// A batch whose failures come back as receipts.
pub fn batch(session_id: &str, events: Vec<Event>) -> AppendRequest {
    AppendRequest { session_id: session_id.into(), events, receipts_on_failure: true, ..Default::default() }
}
