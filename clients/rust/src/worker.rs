//! Doing an agent's work from outside: claiming a run, holding its lease, and hearing what the user does.

use std::time::Duration;

use backon::BackoffBuilder;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio_util::task::AbortOnDropHandle;

use crate::client::backoff;
use crate::v1::append_stream_response::News;
use crate::v1::event::Body;
use crate::v1::{
    AppendRequest, AppendResponse, AppendStreamRequest, ClaimRunRequest, ClaimedRun, Event, InputQueued,
    InteractionResolved, KeepAliveRequest, ListEventsRequest, ReleaseLeaseRequest, RenewLeaseRequest, Run,
    TakeSteeringRequest,
};
use crate::{Client, Code, Error, Result, Stream};

/// A claimed run. Its lease is renewed until this is dropped, and its calls outlast any outage of the server.
#[derive(Debug)]
pub struct Job {
    claimed: ClaimedRun,
    hold: Hold,
    notices: UnboundedReceiver<Notice>,
    /// Why the lease was lost, once the worker has been told.
    loss: Option<Error>,
    background: AbortOnDropHandle<()>,
}

/// Something that a worker must act on. After a takeover, those from before it come again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Notice {
    /// An interaction was resolved.
    #[non_exhaustive]
    Resolved {
        /// The interaction's scope.
        scope_id: String,
        /// The decision.
        resolution: InteractionResolved,
    },
    /// A message waits to steer the run: see [`Job::take_steering`].
    Steering(InputQueued),
    /// The run has ended, as it does when it is canceled.
    Ended,
    /// The lease cannot be kept. With the reason `stale_fence`, another worker has the run.
    Lost(Error),
}

/// What every call on a claimed run needs.
#[derive(Clone, Debug)]
struct Hold {
    client: Client,
    session_id: String,
    run: Run,
    lease_token: u64,
}

impl Client {
    /// Claims a run of an agent, if one needs a worker before the request's wait is over.
    pub async fn claim(&self, request: ClaimRunRequest) -> Result<Option<Job>> {
        let response = self.retrying(|| async { self.workers().claim_run(request.clone()).await }).await?;
        Ok(response.claimed.map(|claimed| Job::start(self.clone(), claimed)))
    }
}

impl Job {
    fn start(mut client: Client, claimed: ClaimedRun) -> Job {
        (client.retry_for, client.wait_for_rates) = (Duration::MAX, Duration::MAX);
        let hold = Hold {
            client,
            session_id: claimed.session_id.clone(),
            run: claimed.run.clone().unwrap_or_default(),
            lease_token: claimed.lease.unwrap_or_default().token,
        };

        let (sender, notices) = mpsc::unbounded_channel();
        let (held, period) = (hold.clone(), Duration::from_millis(claimed.lease_period_ms.into()));
        let background = tokio::spawn(async move {
            let error = tokio::select! {
                error = held.renew(period) => error,
                error = held.listen(&sender) => error,
            };
            sender.send(Notice::Lost(error)).ok();
        });
        Job { claimed, hold, notices, loss: None, background: AbortOnDropHandle::new(background) }
    }

    /// What was claimed.
    pub fn claimed(&self) -> &ClaimedRun {
        &self.claimed
    }

    /// The run, as it stood when it was claimed.
    pub fn run(&self) -> &Run {
        &self.hold.run
    }

    /// A client that waits out an outage, as the job's own calls do.
    pub fn client(&self) -> &Client {
        &self.hold.client
    }

    /// The run's events so far, which tell how far an earlier worker got.
    pub fn log(&self) -> Stream<Event> {
        let Hold { client, session_id, run, .. } = self.hold.clone();
        let after_seq = run.first_seq.saturating_sub(1);
        let request = ListEventsRequest { session_id, after_seq, page_size: 1_000, ..Default::default() };
        client
            .list_events(request)
            .try_filter(move |event| std::future::ready(event.run_id == run.run_id))
            .boxed()
    }

    /// Waits for the next notice. None is lost if the wait is given up, and after [`Notice::Lost`] that comes again.
    pub async fn notice(&mut self) -> Notice {
        let notice = self.notices.recv().await;
        if let Some(Notice::Lost(error)) = &notice {
            self.loss = Some(error.clone());
        }

        let stopped = || Error::new(Code::Cancelled, "the task that renews the lease has stopped");
        notice.unwrap_or_else(|| Notice::Lost(self.loss.clone().unwrap_or_else(stopped)))
    }

    /// Appends under the lease. An event that breaks a rule is refused and leaves the run as it was, and
    /// [`Error::metadata`] has its `index`.
    pub async fn append(&self, events: impl IntoIterator<Item = Event>) -> Result<AppendResponse> {
        let events = events.into_iter().collect();
        let Hold { client, session_id, lease_token, .. } = self.hold.clone();
        let request =
            AppendRequest { session_id, events, lease_token, refuse_violations: true, ..Default::default() };
        client.append_with(request).await
    }

    /// Resets the run's idle timeout, for work that produces no events.
    pub async fn keep_alive(&self) -> Result<()> {
        let Hold { client, session_id, run, lease_token } = self.hold.clone();
        let request = KeepAliveRequest { session_id, run_id: run.run_id, lease_token };
        client.retrying(|| async { client.ingest().keep_alive(request.clone()).await }).await.map(drop)
    }

    /// Moves a steering message into the run, and says whether it was still there to take.
    pub async fn take_steering(&self, input_id: &str) -> Result<bool> {
        let Hold { client, session_id, run, lease_token } = self.hold.clone();
        let request =
            TakeSteeringRequest { session_id, run_id: run.run_id, lease_token, input_id: input_id.into() };

        match client.retrying(|| async { client.workers().take_steering(request.clone()).await }).await {
            Err(error) if error.reason() == Some("input_not_queued") => Ok(false),
            other => other.map(|_| true),
        }
    }

    /// Gives the run up, so that another worker need not wait for the lease to expire.
    pub async fn release(self) -> Result<()> {
        // A renewal that followed the release would hold the run for another period.
        self.background.abort();

        let Hold { client, session_id, run, lease_token } = self.hold;
        let request = ReleaseLeaseRequest { session_id, run_id: run.run_id, lease_token };
        client.retrying(|| async { client.ingest().release_lease(request.clone()).await }).await.map(drop)
    }
}

impl Hold {
    /// Renews the lease until that is refused.
    async fn renew(&self, period: Duration) -> Error {
        let Hold { client, session_id, run, lease_token } = self.clone();
        let request = RenewLeaseRequest { session_id, run_id: run.run_id, lease_token };
        loop {
            tokio::time::sleep(period / 3).await;
            let renewal = client.retrying(|| async { client.ingest().renew_lease(request.clone()).await });
            if let Err(error) = renewal.await {
                return error;
            }
        }
    }

    /// Passes on notices, across broken connections, until that is refused.
    async fn listen(&self, notices: &UnboundedSender<Notice>) -> Error {
        let (mut after_seq, mut pauses) = (self.run.first_seq, backoff().build());
        loop {
            match self.listen_once(&mut after_seq, notices).await {
                Err(error) if !error.is_transient() => return error,
                _ => tokio::time::sleep(pauses.next().unwrap_or_default()).await,
            }
        }
    }

    async fn listen_once(&self, after_seq: &mut u64, notices: &UnboundedSender<Notice>) -> Result<()> {
        let request = AppendStreamRequest {
            append: Some(AppendRequest { session_id: self.session_id.clone(), ..Default::default() }),
            notices_after_seq: Some(*after_seq),
            ..Default::default()
        };
        let requests = stream::iter([request]).chain(stream::pending());
        let mut responses = self.client.ingest().append_stream(requests).await?.into_inner();

        while let Some(response) = responses.message().await? {
            let Some(News::Notice(event)) = response.news else { continue };
            *after_seq = event.seq;
            if let Some(notice) = self.notice_of(self.client.fill_event(event).await?) {
                notices.send(notice).ok();
            }
        }
        Ok(())
    }

    fn notice_of(&self, event: Event) -> Option<Notice> {
        let is_of_run = event.run_id == self.run.run_id;
        if is_of_run && event.ends_run() {
            return Some(Notice::Ended);
        }

        match event.body? {
            Body::InteractionResolved(resolution) if is_of_run => {
                Some(Notice::Resolved { scope_id: event.scope_id, resolution })
            }
            Body::InputQueued(input) if input.assignment.as_ref()?.steered_run_id == self.run.run_id => {
                Some(Notice::Steering(input))
            }
            _ => None,
        }
    }
}
