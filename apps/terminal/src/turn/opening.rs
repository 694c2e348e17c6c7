//! How a turn starts or joins its run, and the events of that run.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    CompactRequest, Event, GetEventRequest, ListRunsRequest, RunStatus, SendMessageRequest, SessionStatus,
};
use turnlog_client::{Client, Stream};
use turnlog_command_line::output;

use super::with_retries;

const RECONNECT_PAUSE: Duration = Duration::from_millis(500);

pub enum Opening {
    Message(Box<SendMessageRequest>),
    Compaction(CompactRequest),
    Running(Running),
}

/// A run that was under way before this client came.
pub struct Running {
    /// Its message came from a client in the same folder, or from one that has no folder, such as the console.
    pub may_work_here: bool,
    session_id: String,
    run_id: String,
    first_seq: u64,
    head_seq: u64,
}

/// A session's events, from the beginning of one run.
pub struct RunEvents {
    pub session_id: String,
    pub run_id: String,
    /// What this client put in the queue.
    pub input_id: Option<String>,
    client: Client,
    events: Stream<Event>,
    seq: u64,
    /// Where the log ended when this client came.
    head_seq: u64,
    has_told_of_outage: bool,
}

impl Opening {
    /// This is safe to repeat.
    pub async fn open(&self, client: &Client) -> Result<RunEvents> {
        match self {
            Opening::Message(message) => {
                let sent =
                    with_retries(|| async { client.control().send_message((**message).clone()).await })
                        .await?;
                if sent.queued {
                    output::note("The session is busy, so the message waits for its turn.");
                }
                Ok(RunEvents::new(client, &message.session_id, sent.run_id, Some(sent.input_id), sent.seq))
            }
            Opening::Compaction(request) => {
                let sent = with_retries(|| async { client.control().compact(request.clone()).await }).await?;
                Ok(RunEvents::new(client, &request.session_id, sent.run_id, Some(sent.input_id), sent.seq))
            }
            Opening::Running(run) => {
                let before_run = run.first_seq.saturating_sub(1);
                let feed = RunEvents::new(client, &run.session_id, run.run_id.clone(), None, before_run);
                Ok(RunEvents { head_seq: run.head_seq, ..feed })
            }
        }
    }
}

impl Running {
    /// The session's newest running run, if it has one.
    pub async fn find(client: &Client, session_id: &str, workspace: &str) -> Result<Option<Running>> {
        if !matches!(
            client.get_session(session_id).await?.status(),
            SessionStatus::Busy | SessionStatus::Waiting
        ) {
            return Ok(None);
        }

        let session_id = session_id.to_owned();
        let request =
            ListRunsRequest { session_id: session_id.clone(), newest_first: true, ..Default::default() };
        let mut running = client
            .list_runs(request)
            .try_filter(|run| std::future::ready(run.status() == RunStatus::Running));
        let Some(run) = running.try_next().await? else { return Ok(None) };

        let request = GetEventRequest { session_id: session_id.clone(), seq: run.first_seq };
        let options =
            match client.sessions().get_event(request).await?.into_inner().event.and_then(|event| event.body)
            {
                Some(Body::RunStarted(started)) => {
                    started.assignment.and_then(|assignment| assignment.options)
                }
                _ => None,
            };
        Ok(Some(Running {
            may_work_here: options
                .is_none_or(|options| ["", workspace].contains(&options.workspace.as_str())),
            session_id,
            run_id: run.run_id,
            first_seq: run.first_seq,
            head_seq: run.last_seq,
        }))
    }
}

impl RunEvents {
    fn new(
        client: &Client,
        session_id: &str,
        run_id: String,
        input_id: Option<String>,
        seq: u64,
    ) -> RunEvents {
        RunEvents {
            events: subscribe(client, session_id, seq),
            session_id: session_id.to_owned(),
            client: client.clone(),
            run_id,
            input_id,
            seq,
            head_seq: seq,
            has_told_of_outage: false,
        }
    }

    /// The next event. A subscription outlasts an outage by itself only once it has connected.
    pub async fn next(&mut self, waits_for_server: bool) -> Result<Event> {
        loop {
            let error = match self.events.try_next().await {
                Err(error) if waits_for_server && error.is_unavailable() => error,
                event => {
                    let event = event?.context("the session has ended")?;
                    self.seq = event.seq;
                    return Ok(event);
                }
            };

            if !std::mem::replace(&mut self.has_told_of_outage, true) {
                output::note(format!("Waiting for the server: {error}"));
            }
            self.events = subscribe(&self.client, &self.session_id, self.seq);
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    pub fn has_caught_up(&self) -> bool {
        self.seq >= self.head_seq
    }

    pub fn concerns(&self, event: &Event) -> bool {
        match &event.body {
            Some(Body::InputWithdrawn(input)) => self.input_id.as_ref() == Some(&input.input_id),
            _ => event.run_id == self.run_id,
        }
    }
}

fn subscribe(client: &Client, session_id: &str, after_seq: u64) -> Stream<Event> {
    let filler = client.clone();
    let fill = move |event| {
        let client = filler.clone();
        async move { client.fill_event(event).await }
    };
    client.subscribe(session_id, after_seq).and_then(fill).boxed()
}
