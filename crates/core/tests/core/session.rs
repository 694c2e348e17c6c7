//! A session in memory, with a clock that the test moves.

use turnlog_core::{Anomaly, Moment, SessionState, decide};
use turnlog_proto::internal::{Append, Command, command, reply};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{AppendRequest, Event, Receipt, ReceiptStatus, Run};

use crate::bodies::start;

pub const RUN: &str = "r";

#[derive(Default)]
pub struct Session {
    pub state: SessionState,
    pub log: Vec<Event>,
    pub anomalies: Vec<Anomaly>,
    pub moment: Moment,
    event_count: usize,
}

impl Session {
    /// A session in which [`RUN`] has started.
    pub fn running() -> Session {
        let mut session = Session::default();
        session.store([start()]);
        session
    }

    pub fn pass_ms(&mut self, ms: i64) {
        self.moment.now_us += ms * 1_000;
    }

    /// The reply, or the reason for which the command was refused.
    pub fn send(&mut self, kind: command::Kind) -> Result<Option<reply::Kind>, String> {
        let decision =
            decide(&mut self.state, Command { kind: Some(kind), ..Default::default() }, self.moment);
        self.log.extend(decision.events);
        self.anomalies.extend(decision.anomalies);

        match decision.reply.kind {
            Some(reply::Kind::Refusal(refusal)) => Err(refusal.reason),
            kind => Ok(kind),
        }
    }

    pub fn import(&mut self, request: AppendRequest, dialect: &str) -> Result<Vec<Receipt>, String> {
        match self.send(command::Kind::Append(Append { request: Some(request), dialect: dialect.into() }))? {
            Some(reply::Kind::Appended(response)) => Ok(response.receipts),
            other => panic!("{other:?}"),
        }
    }

    pub fn append_with(&mut self, request: AppendRequest) -> Vec<Receipt> {
        self.import(request, "").unwrap()
    }

    pub fn append(&mut self, event: Event) -> Receipt {
        self.append_with(batch([event])).remove(0)
    }

    /// An event with a new id: of [`RUN`], unless its body belongs to the session.
    pub fn event(&mut self, scope_id: &str, body: Body) -> Event {
        self.event_count += 1;
        let run_id = if body.is_of_session() { "" } else { RUN };
        Event { scope_id: scope_id.into(), ..Event::new(format!("e{}", self.event_count), run_id, body) }
    }

    pub fn offer(&mut self, scope_id: &str, body: Body) -> Receipt {
        let event = self.event(scope_id, body);
        self.append(event)
    }

    #[track_caller]
    pub fn store_in(&mut self, scope_id: &str, bodies: impl IntoIterator<Item = Body>) {
        for body in bodies {
            let receipt = self.offer(scope_id, body);
            assert_eq!(receipt.status(), ReceiptStatus::Stored, "{receipt:?}");
        }
    }

    #[track_caller]
    pub fn store(&mut self, bodies: impl IntoIterator<Item = Body>) {
        self.store_in("", bodies);
    }

    pub fn run(&self) -> Run {
        self.state.run(RUN).unwrap().describe()
    }

    pub fn error_code(&self) -> String {
        self.run().error.unwrap_or_default().code
    }
}

pub fn batch(events: impl IntoIterator<Item = Event>) -> AppendRequest {
    AppendRequest { events: events.into_iter().collect(), ..Default::default() }
}

pub fn verdict(receipt: &Receipt) -> (ReceiptStatus, &str) {
    (receipt.status(), &receipt.reason)
}
