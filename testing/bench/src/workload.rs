//! The events that the cases send: UUID ids, and deltas of 20 bytes of varied text.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::item_updated::Change;
use turnlog_client::v1::{
    Event, ItemCompleted, ItemKind, ItemStarted, ItemUpdated, Part, RunCompleted, RunStarted, Snapshot,
};
use uuid::Uuid;

pub const DELTAS_PER_RUN: usize = 500;
const DELTA_BYTES: usize = 20;
const ITEM_ID: &str = "answer";
const WORDS: &str = "the of and to in is that for it as with was on be by at this have from or one had not but what \
    all were when we there can an your which their said if do will each about how up out them then many some so these \
    would other into has more two like see time could no make than first been its who now people my made over did down \
    only way find use may water long little very after words called just where most know function return value error \
    file test build compile module string number index server request response token session stream commit branch";

/// An agent that answers for ever, in runs of a fixed number of deltas that each end with a snapshot.
pub struct Agent {
    random: SmallRng,
    words: Vec<&'static str>,
    deltas_per_run: usize,
    /// How many deltas the current run is to have.
    deltas: usize,
    run_id: String,
    /// How many events the current run has had.
    step: usize,
    answer: String,
}

impl Agent {
    /// The events of a run beside its deltas.
    pub const FRAMING_EVENTS: usize = 4;
    /// Those of them that come first.
    pub const OPENING_EVENTS: usize = 2;

    pub fn new(seed: u64, deltas_per_run: usize) -> Agent {
        let (random, words) = (SmallRng::seed_from_u64(seed), WORDS.split_whitespace().collect());
        let (run_id, answer) = Default::default();
        Agent { random, words, deltas_per_run, deltas: deltas_per_run, run_id, step: 0, answer }
    }

    /// An agent whose first run is cut to a random length, so that many of them do not end their runs in step.
    pub fn staggered(seed: u64, deltas_per_run: usize) -> Agent {
        let mut agent = Agent::new(seed, deltas_per_run);
        agent.deltas = agent.random.random_range(1..=deltas_per_run);
        agent
    }

    pub fn text(&mut self, size_bytes: usize) -> String {
        let mut text = String::with_capacity(size_bytes + 16);
        while text.len() < size_bytes {
            text.extend([self.words.choose(&mut self.random).copied().unwrap_or_default(), " "]);
        }
        text.truncate(size_bytes);
        text
    }

    fn uuid(&mut self) -> String {
        Uuid::from_u128(self.random.random()).to_string()
    }

    fn body(&mut self) -> Body {
        let item_id = ITEM_ID.to_owned();
        self.step += 1;

        match self.step {
            1 => {
                self.run_id = self.uuid();
                Body::RunStarted(RunStarted::default())
            }
            2 => Body::ItemStarted(ItemStarted {
                item_id,
                kind: ItemKind::Message.into(),
                ..Default::default()
            }),
            step if step <= self.deltas + 2 => {
                let text = self.text(DELTA_BYTES);
                self.answer.push_str(&text);
                let change = Some(Change::Append(Part::text("", text)));
                Body::ItemUpdated(ItemUpdated { item_id, change, ..Default::default() })
            }
            step if step == self.deltas + 3 => {
                let snapshot =
                    Some(Snapshot { parts: vec![Part::text("", std::mem::take(&mut self.answer))] });
                Body::ItemCompleted(ItemCompleted { item_id, snapshot, ..Default::default() })
            }
            _ => {
                (self.step, self.deltas) = (0, self.deltas_per_run);
                Body::RunCompleted(RunCompleted::default())
            }
        }
    }
}

impl Iterator for Agent {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let body = self.body();
        Some(Event::new(self.uuid(), &self.run_id, body))
    }
}
