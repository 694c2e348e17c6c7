//! The append stream: order, stopping at a refusal, and word of what others did.

use futures::channel::mpsc;
use tonic::Streaming;
use turnlog_client::Client;
use turnlog_client::v1::append_stream_response::News;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::*;
use turnlog_testbed::Service;

use crate::data::fork;
use crate::harness::events::{Producer, batch};
use crate::harness::{cluster, history, log, soon, start, start_with, text};
use crate::workers::worker::cancel;

pub struct Appender {
    requests: mpsc::UnboundedSender<AppendStreamRequest>,
    responses: Streaming<AppendStreamResponse>,
    request_count: u64,
}

impl Appender {
    pub async fn open(client: &Client) -> Appender {
        let (requests, outgoing) = mpsc::unbounded();
        let responses = client.ingest().append_stream(outgoing).await.unwrap().into_inner();
        Appender { requests, responses, request_count: 0 }
    }

    pub fn send(&mut self, session_id: &str, events: Vec<Event>) {
        self.send_with(AppendStreamRequest { append: Some(batch(session_id, events)), ..Default::default() });
    }

    pub fn send_with(&mut self, request: AppendStreamRequest) {
        self.request_count += 1;
        self.requests
            .unbounded_send(AppendStreamRequest { request_id: self.request_count, ..request })
            .unwrap();
    }

    async fn next(&mut self) -> (String, News) {
        let response = soon("the stream's next response", self.responses.message()).await.unwrap().unwrap();
        (response.session_id, response.news.unwrap())
    }

    pub async fn acknowledgement(&mut self) -> (String, Acknowledgement) {
        match self.next().await {
            (session_id, News::Acknowledgement(acknowledgement)) => (session_id, acknowledgement),
            other => panic!("{other:?}"),
        }
    }

    async fn notice(&mut self) -> Body {
        match self.next().await {
            (_, News::Notice(event)) => event.body.unwrap(),
            other => panic!("{other:?}"),
        }
    }
}

fn statuses(acknowledgement: &Acknowledgement) -> Vec<ReceiptStatus> {
    acknowledgement.receipts.iter().map(Receipt::status).collect()
}

#[tokio::test]
async fn a_refusal_stops_its_session_alone_until_the_producer_resumes() {
    use ReceiptStatus::{NotAttempted, Refused, Stored};
    let (_cluster, tenant) = start().await;
    let mut stream = Appender::open(&tenant.client).await;
    let mut agent = Producer::new("r");

    stream.send("s", vec![agent.start(), agent.open("m")]);
    let (first, second) = (agent.delta("m", "one "), agent.delta("m", "two"));
    stream.send("s", vec![Event { event_id: "e1".into(), ..first.clone() }]);
    stream.send("s", vec![second.clone()]);

    let mut acknowledged = Vec::new();
    for _ in 0..3 {
        let (_, ack) = stream.acknowledgement().await;
        acknowledged.push((ack.request_id, statuses(&ack), ack.resend_from_event_id));
    }
    let expected = [(1, vec![Stored, Stored], ""), (2, vec![Refused], "e1"), (3, vec![NotAttempted], "e1")];
    assert_eq!(acknowledged, expected.map(|(id, statuses, from)| (id, statuses, from.to_owned())));

    stream.send("other", vec![Producer::new("r").start()]);
    assert_eq!(statuses(&stream.acknowledgement().await.1), [Stored]);
    stream.send("s", vec![second.clone()]);
    assert_eq!(statuses(&stream.acknowledgement().await.1), [NotAttempted]);

    stream.send_with(AppendStreamRequest {
        append: Some(batch("s", vec![first, second])),
        resume: true,
        ..Default::default()
    });
    assert_eq!(statuses(&stream.acknowledgement().await.1), [Stored, Stored]);
    assert_eq!(text(&history(&tenant.client, "s").await[0]), "one two");
}

#[tokio::test]
async fn all_that_was_sent_before_the_end_of_the_stream_is_acknowledged_in_order() {
    let (_cluster, tenant) = start().await;
    let mut stream = Appender::open(&tenant.client).await;
    let mut agent = Producer::new("r");

    stream.send("s", vec![agent.start(), agent.open("m")]);
    (0..3_000).for_each(|number| stream.send("s", vec![agent.delta("m", &format!("{number} "))]));
    stream.requests.close_channel();

    for request_id in 1..=3_001 {
        let (_, ack) = stream.acknowledgement().await;
        assert_eq!((ack.request_id, ack.receipts.last().unwrap().seq), (request_id, request_id + 1));
    }
    assert_eq!(stream.responses.message().await.unwrap(), None);
    assert_eq!(log(&tenant.client, "s").await.len(), 3_002);
}

#[tokio::test]
async fn a_producer_hears_of_answers_and_cancels_and_of_those_it_missed() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let mut stream = Appender::open(client).await;
    let mut agent = Producer::new("r");

    let kind = InteractionKind::Approval.into();
    let ask = Body::InteractionRequested(InteractionRequested {
        interaction_id: "a".into(),
        kind,
        ..Default::default()
    });
    stream.send("s", [Producer::new("own").turn("a", "b"), vec![agent.start(), agent.event(ask)]].concat());
    let (_, ack) = stream.acknowledgement().await;

    let (session_id, run_id, interaction_id) = ("s".to_owned(), "r".into(), "a".into());
    let decision = Decision::Approved.into();
    let answer = AnswerRequest {
        session_id: session_id.clone(),
        run_id,
        interaction_id,
        decision,
        ..Default::default()
    };
    client.control().answer(answer).await.unwrap();
    assert!(
        matches!(stream.notice().await, Body::InteractionResolved(answer) if answer.decision == decision)
    );

    cancel(client, &session_id).await;
    assert!(matches!(stream.notice().await, Body::RunCanceled(_)));

    let mut again = Appender::open(client).await;
    let (append, notices_after_seq) = (Some(batch("s", Vec::new())), Some(ack.head_seq));
    again.send_with(AppendStreamRequest { append, notices_after_seq, ..Default::default() });
    again.acknowledgement().await;
    assert!(matches!(again.notice().await, Body::InteractionResolved(_)));
    assert!(matches!(again.notice().await, Body::RunCanceled(_)));
}

#[tokio::test]
async fn an_expected_seq_binds_only_its_own_request_when_all_is_sent_again() {
    let (_cluster, tenant) = start().await;
    let turn = Producer::new("r").turn("a", "b");
    tenant.client.append("s", turn[..2].to_vec()).await.unwrap();

    let mut stream = Appender::open(&tenant.client).await;
    stream.send("s", turn[..1].to_vec());
    let append = Some(AppendRequest { expected_seq: Some(1), ..batch("s", turn[1..2].to_vec()) });
    stream.send_with(AppendStreamRequest { append, ..Default::default() });
    stream.send("s", turn[2..3].to_vec());

    for expected in [ReceiptStatus::Duplicate, ReceiptStatus::Duplicate, ReceiptStatus::Stored] {
        assert_eq!(statuses(&stream.acknowledgement().await.1), [expected]);
    }
}

#[tokio::test]
async fn a_session_that_is_deleted_before_its_notices_are_read_ends_no_stream() {
    let (cluster, tenant) = start_with(cluster().replicas(Service::Ingest, 2)).await;
    let [own, other] = [0, 1].map(|index| {
        Client::builder(cluster.replica(Service::Ingest, index).url(), &tenant.api_key).build().unwrap()
    });
    let mut stream = Appender::open(&own).await;
    let mut agent = Producer::new("r");
    stream.send("gone", vec![agent.start()]);
    stream.acknowledgement().await;

    cluster.replica(Service::Ingest, 0).pause();
    cancel(&other, "gone").await;
    other.delete_session("gone").await.unwrap();
    cluster.replica(Service::Ingest, 0).resume();

    stream.send("kept", Producer::new("r").turn("a", "b"));
    assert_eq!(stream.acknowledgement().await.1.head_seq, 7);
    stream.send("gone", vec![agent.open("m")]);
    assert_eq!(stream.acknowledgement().await.1.receipts[0].reason, "session_deleted");
}

#[tokio::test]
async fn a_stream_follows_the_session_that_takes_a_deleted_ones_name() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let mut stream = Appender::open(client).await;
    stream.send("s", ["1", "2", "3", "4"].map(|run_id| Producer::new(run_id).turn("a", "b")).concat());
    assert_eq!(stream.acknowledgement().await.1.head_seq, 28);

    client.append("short", Producer::new("1").turn("a", "b")).await.unwrap();
    client.delete_session("s").await.unwrap();
    fork(client, "short", "s").await.unwrap();

    stream.send("s", vec![Producer::new("new").start()]);
    let (_, ack) = stream.acknowledgement().await;
    assert_eq!(ack.head_seq, ack.receipts[0].seq);
    cancel(client, "s").await;
    assert!(matches!(stream.notice().await, Body::RunCanceled(_)));
}
