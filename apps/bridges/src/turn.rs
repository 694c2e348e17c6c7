//! A claimed run and what its log holds, so that a backend's account of it can be written any number of times.

use std::collections::BTreeSet;

use futures::TryStreamExt;
use tokio_util::sync::CancellationToken;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    Event, InputQueued, InteractionResolved, ItemCompleted, ItemFailed, Message, Part, RunFailed,
};
use turnlog_client::{Job, Notice};
use turnlog_command_line::output;
use turnlog_core::limits;
use turnlog_history::OpenItems;
use turnlog_sources::Output;

use crate::continuation::Reference;
use crate::stop::Stop;

/// With one more event of the largest size, a batch still fits a request.
const BATCH_BYTES: usize = limits::REQUEST_BYTES.max / 8;
const BATCH_EVENTS: usize = 1_000;

pub struct BridgedRun {
    pub job: Job,
    pub backend: &'static str,
    /// The user's messages in this run, by input id: the first, and those that steered it.
    pub inputs: Vec<(String, Vec<Part>)>,
    /// This run's continuations.
    pub references: Vec<Reference>,
    pub has_ended: bool,
    draining: CancellationToken,
    /// The ids of the run's events, deltas aside.
    written: BTreeSet<String>,
    open_items: OpenItems,
    noted_count: u64,
    has_title: bool,
}

/// What a user does to a run that goes on.
pub enum UserAction {
    Answer(InteractionResolved),
    Steer(InputQueued),
}

impl BridgedRun {
    pub fn new(job: Job, backend: &'static str, draining: CancellationToken) -> BridgedRun {
        let (inputs, references, written, open_items) = Default::default();
        BridgedRun {
            job,
            backend,
            inputs,
            references,
            has_ended: false,
            draining,
            written,
            open_items,
            noted_count: 0,
            has_title: false,
        }
    }

    /// Reads how far the run has got.
    pub async fn load(&mut self) -> Result<(), Stop> {
        self.has_title =
            !self.job.client().get_session(&self.job.claimed().session_id).await?.title.is_empty();

        let mut log = self.job.log();
        while let Some(event) = log.try_next().await? {
            self.note(&event);
            if let Some(Body::ItemStarted(item)) = &event.body
                && !item.input_id.is_empty()
            {
                let input_id = item.input_id.clone();
                self.inputs.push((input_id, self.job.client().fill_event(event).await?.parts().to_vec()));
            }
        }
        if self.has_ended { Err(Stop::Ended) } else { Ok(()) }
    }

    /// Waits for the user. It is cancel-safe.
    pub async fn request(&mut self) -> Result<UserAction, Stop> {
        loop {
            return match self.draining.run_until_cancelled(self.job.notice()).await.ok_or(Stop::Draining)? {
                Notice::Resolved { resolution, .. } => Ok(UserAction::Answer(resolution)),
                Notice::Steering(input) => Ok(UserAction::Steer(input)),
                Notice::Ended => Err(Stop::Ended),
                Notice::Lost(error) => Err(error.into()),
                _ => continue,
            };
        }
    }

    /// Commits the backend's ids for an input.
    pub async fn commit(
        &mut self,
        input_id: &str,
        native_session_id: Option<&str>,
        native_message_id: Option<&str>,
    ) -> Result<(), Stop> {
        let reference = Reference {
            backend: self.backend.to_owned(),
            session_id: self.job.claimed().session_id.clone(),
            native_session_id: native_session_id.map(str::to_owned),
            native_message_id: native_message_id.map(str::to_owned),
            input_id: input_id.to_owned(),
        };
        self.write([reference.to_event(&self.job.run().run_id)]).await
    }

    /// Writes what an adapter has made. A record that it could not read does not stop the rest.
    pub async fn relay(&mut self, outputs: Vec<Output>) -> Result<(), Stop> {
        let mut events = Vec::with_capacity(outputs.len());
        for output in outputs {
            match output {
                Output::Event { event, .. } | Output::Answer { event, .. } => events.push(event),
                Output::Problem { fault, .. } => output::note(format!("{}: skipped: {fault}", self.backend)),
            }
        }
        self.write(events).await
    }

    /// Writes those of the events that are new into this run, whichever run they name.
    pub async fn write(&mut self, events: impl IntoIterator<Item = Event>) -> Result<(), Stop> {
        let (mut batch, mut size_bytes) = (Vec::new(), 0);

        for mut event in events {
            if !self.is_new(&event) {
                continue;
            }
            if !event.run_id.is_empty() {
                event.run_id.clone_from(&self.job.run().run_id);
            }
            if event.ends_run() {
                batch.extend(self.closings(&event));
                batch.push(event);
                self.append(batch).await?;
                self.has_ended = true;
                return Ok(());
            }

            self.note(&event);
            size_bytes += event.parts().iter().map(|part| part.payload().len()).sum::<usize>();
            batch.push(event);
            if size_bytes >= BATCH_BYTES || batch.len() >= BATCH_EVENTS {
                self.append(std::mem::take(&mut batch)).await?;
                size_bytes = 0;
            }
        }
        self.append(batch).await
    }

    /// Fails the run, releases its lease or does nothing, according to the outcome.
    pub async fn put_down(mut self, outcome: Result<(), Stop>) -> Result<(), Stop> {
        match outcome {
            Err(Stop::Failed(error)) => {
                // After a refused batch, only the log knows which items are open.
                self.open_items = OpenItems::default();
                self.load().await?;

                let failed = RunFailed { error: Some(error), ..RunFailed::default() };
                let run_id = self.job.run().run_id.clone();
                self.write([Event::new("bridge:failure", run_id, Body::RunFailed(failed.into()))]).await
            }
            Err(Stop::Draining) => Ok(self.job.release().await?),
            Ok(()) | Err(Stop::Ended | Stop::TakenOver) => Ok(()),
        }
    }

    fn is_new(&self, event: &Event) -> bool {
        match event.body {
            Some(Body::RunStarted(_)) => false,
            // The backend's title is for a session that has none.
            Some(Body::SessionUpdated(_)) => !self.has_title,
            _ => !self.has_ended && !self.written.contains(&event.event_id),
        }
    }

    fn note(&mut self, event: &Event) {
        if !event.is_delta() {
            self.written.insert(event.event_id.clone());
            // An event that is yet to be stored has no seq to name its item by.
            self.noted_count += 1;
            self.open_items.apply(&Event { seq: self.noted_count, ..event.clone() });
        }
        self.has_ended |= event.ends_run();
        self.references.extend(Reference::of(event, self.backend, &self.job.claimed().session_id));
    }

    /// Closes what an ending would leave open, such as an item that only an earlier bridge knew of. After a
    /// cancel, an open item is what shows as interrupted.
    fn closings(&self, ending: &Event) -> Vec<Event> {
        let close = |(index, item): (usize, &Message)| {
            let item_id = item.item_id.clone();
            let body = match ending.body.as_ref()? {
                Body::RunCompleted(_) => Body::ItemCompleted(ItemCompleted { item_id, ..Default::default() }),
                Body::RunFailed(failed) => Body::ItemFailed(ItemFailed {
                    item_id,
                    error: failed.error.clone(),
                    ..Default::default()
                }),
                _ => return None,
            };
            let event_id = format!("bridge:closing:{}:{index}", self.written.len());
            Some(Event { scope_id: item.scope_id.clone(), ..Event::new(event_id, &ending.run_id, body) })
        };
        self.open_items.of_run(&ending.run_id).enumerate().filter_map(close).collect()
    }

    async fn append(&self, mut batch: Vec<Event>) -> Result<(), Stop> {
        while !batch.is_empty() {
            let Err(error) = self.job.append(batch.clone()).await else { break };

            // The backend echoes an answer that came through Turnlog, where the first resolution stands.
            match error.metadata().get("index").and_then(|index| index.parse::<usize>().ok()) {
                Some(index) if error.reason() == Some("interaction_already_resolved") => {
                    batch.drain(..batch.len().min(index + 1));
                }
                _ => return Err(error.into()),
            }
        }
        Ok(())
    }
}
