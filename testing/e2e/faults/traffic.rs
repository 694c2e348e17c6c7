//! Producers and viewers that keep at work while a test does harm.
//!
//! Half of them are the Rust client's `append` and `subscribe`, and may see no error. The others use the generated
//! gRPC streams, and do only what the docs ask: after `unavailable`, they open another and go on.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use futures::channel::mpsc;
use futures::{FutureExt, TryStreamExt};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic::{Status, Streaming};
use turnlog_client::v1::append_stream_response::News;
use turnlog_client::v1::{AppendStreamRequest, Event, Receipt, SubscribeRequest};
use turnlog_client::{Client, Error};

use crate::harness::events::{Producer, batch};
use crate::harness::{log, soon};

const SESSIONS: usize = 4;
const IN_FLIGHT: usize = 3;
/// More than can have been under way when a harm struck.
const PROGRESS_EVENTS: usize = 10;

pub struct Traffic {
    sessions: Vec<(Session, JoinHandle<()>)>,
    stop: CancellationToken,
    breaks: Arc<Mutex<Vec<Error>>>,
}

/// A session with one run, a producer and a viewer.
#[derive(Clone)]
struct Session {
    id: String,
    client: Client,
    acknowledged: watch::Sender<Vec<Event>>,
    seen: watch::Sender<Vec<Event>>,
    breaks: Arc<Mutex<Vec<Error>>>,
}

impl Traffic {
    pub async fn start(client: &Client) -> Traffic {
        let (stop, breaks) = (CancellationToken::new(), Arc::default());
        let start = |number| {
            let (id, client, breaks) = (format!("s{number}"), client.clone(), Arc::clone(&breaks));
            let (acknowledged, seen) = Default::default();
            let session = Session { id, client, acknowledged, seen, breaks };
            (session.clone(), tokio::spawn(session.work(script(stop.clone()), number % 2 == 0)))
        };

        let mut traffic = Traffic { sessions: (0..SESSIONS).map(start).collect(), stop, breaks };
        traffic.goes_on().await;
        traffic
    }

    /// Waits until every viewer has seen events that are yet to be sent.
    pub async fn goes_on(&mut self) {
        for (session, work) in &mut self.sessions {
            let count = session.acknowledged.borrow().len() + PROGRESS_EVENTS;
            let mut seen = session.seen.subscribe();

            tokio::select! {
                _ = soon("the traffic to go on", seen.wait_for(|seen| seen.len() >= count).map(drop)) => {}
                outcome = work => panic!("the work on {} stopped: {outcome:?}", session.id),
            }
        }
    }

    /// Ends the runs, and checks that each log is what was acknowledged and what was seen. Gives the errors with
    /// which open gRPC streams ended.
    pub async fn finish(self) -> Vec<Error> {
        self.stop.cancel();

        for (session, work) in self.sessions {
            soon("the run's end", work).await.unwrap();
            let stored = log(&session.client, &session.id).await;

            let content = |event: &Event| (event.event_id.clone(), event.body.clone());
            assert!(stored.iter().map(content).eq(session.acknowledged.borrow().iter().map(content)));
            assert!(stored == *session.seen.borrow());
        }
        self.breaks.lock().unwrap().clone()
    }
}

/// A run that streams deltas until `stop`.
fn script(stop: CancellationToken) -> impl Iterator<Item = Event> + Send {
    let mut run = Producer::new("r");
    let (opening, closing) = ([run.start(), run.open("m")], [run.close("m"), run.finish()]);

    let numbers = (0..).take_while(move |_| !stop.is_cancelled());
    opening.into_iter().chain(numbers.map(move |number| run.delta("m", &format!("{number} ")))).chain(closing)
}

impl Session {
    async fn work(self, script: impl Iterator<Item = Event>, is_plain: bool) {
        if is_plain {
            tokio::join!(self.produce_by_streams(script), self.view_by_streams());
        } else {
            tokio::join!(self.produce_by_calls(script), self.view());
        }
    }

    async fn produce_by_calls(&self, script: impl Iterator<Item = Event>) {
        for event in script {
            let response = self.client.append(&self.id, [event.clone()]).await.unwrap();
            self.acknowledge(event, &response.receipts[0]);
        }
    }

    async fn view(&self) {
        let mut events = self.client.subscribe(&self.id, 0);
        while !self.has_seen_all() {
            let event = events.try_next().await.unwrap().unwrap();
            self.seen.send_modify(|seen| seen.push(event));
        }
    }

    async fn produce_by_streams(&self, script: impl Iterator<Item = Event>) {
        let (mut script, mut unacknowledged) = (script.fuse(), VecDeque::new());

        loop {
            let (requests, outgoing) = mpsc::unbounded();
            let Some(mut responses) = opened(self.client.ingest().append_stream(outgoing).await) else {
                continue;
            };
            let mut sent_count = 0;

            loop {
                unacknowledged.extend(script.by_ref().take(IN_FLIGHT - unacknowledged.len()));
                if unacknowledged.is_empty() {
                    return;
                }
                for event in unacknowledged.iter().skip(sent_count) {
                    let append = Some(batch(&self.id, vec![event.clone()]));
                    // If the stream has ended, its next response says how.
                    requests.unbounded_send(AppendStreamRequest { append, ..Default::default() }).ok();
                }

                let Some(response) = self.next(&mut responses).await else { break };
                let Some(News::Acknowledgement(ack)) = response.news else { panic!("{response:?}") };
                self.acknowledge(unacknowledged.pop_front().unwrap(), &ack.receipts[0]);
                sent_count = unacknowledged.len();
            }
        }
    }

    async fn view_by_streams(&self) {
        while !self.has_seen_all() {
            let after_seq = self.seen.borrow().last().map_or(0, |event| event.seq);
            let request = SubscribeRequest { session_id: self.id.clone(), after_seq, ..Default::default() };
            let Some(mut batches) = opened(self.client.sessions().subscribe(request).await) else { continue };

            while !self.has_seen_all()
                && let Some(batch) = self.next(&mut batches).await
            {
                self.seen.send_modify(|seen| seen.extend(batch.events));
            }
        }
    }

    /// The next message, or none if the stream has broken, which is noted.
    async fn next<T>(&self, stream: &mut Streaming<T>) -> Option<T> {
        let message = stream.message().await.map(|message| message.expect("an error, before a stream's end"));
        message.map_err(|status| self.breaks.lock().unwrap().push(status.into())).ok()
    }

    fn acknowledge(&self, event: Event, receipt: &Receipt) {
        self.acknowledged.send_modify(|acknowledged| acknowledged.push(event));
        assert!(!receipt.is_failure(), "{receipt:?}");
        assert_eq!(receipt.seq, self.acknowledged.borrow().len() as u64);
    }

    fn has_seen_all(&self) -> bool {
        self.seen.borrow().last().is_some_and(Event::ends_run)
    }
}

/// A call that begins just as its connection closes is `unavailable`, and is made again.
fn opened<T>(response: Result<tonic::Response<T>, Status>) -> Option<T> {
    let response =
        response.map_err(Error::from).inspect_err(|error| assert!(error.is_unavailable(), "{error}"));
    response.ok().map(tonic::Response::into_inner)
}
