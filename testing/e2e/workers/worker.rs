//! A user and an outside worker, as tests play them.

use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::*;

use crate::harness::events::{Producer, batch};
use crate::harness::{history, soon, text};

pub const AGENT: &str = "helper";

/// A lease that is longer than any test lasts.
pub const AN_HOUR_MS: u32 = 3_600_000;

pub async fn apply(client: &Client, name: &str, spec: AgentSpec) -> ApplyAgentResponse {
    let request = ApplyAgentRequest { name: name.into(), spec: Some(spec) };
    client.admin().apply_agent(request).await.unwrap().into_inner()
}

/// Makes the agent, with no provider and these limits.
pub async fn register(client: &Client, limits: AgentLimits) {
    apply(client, AGENT, AgentSpec { limits: Some(limits), ..Default::default() }).await;
}

/// A message whose text is also its key.
pub fn message(session_id: &str, words: &str, policy: BusyPolicy) -> SendMessageRequest {
    SendMessageRequest {
        session_id: session_id.into(),
        parts: vec![Part::text("", words)],
        agent: AGENT.into(),
        busy_policy: policy.into(),
        idempotency_key: words.into(),
        options: None,
        ..Default::default()
    }
}

pub async fn send(client: &Client, session_id: &str, words: &str, policy: BusyPolicy) -> SendMessageResponse {
    client.control().send_message(message(session_id, words, policy)).await.unwrap().into_inner()
}

pub async fn cancel(client: &Client, session_id: &str) -> CancelResponse {
    let request = CancelRequest { session_id: session_id.into(), ..Default::default() };
    client.control().cancel(request).await.unwrap().into_inner()
}

/// The text of each message in a session's history that has any.
pub async fn words(client: &Client, session_id: &str) -> Vec<String> {
    history(client, session_id).await.iter().map(text).filter(|words| !words.is_empty()).collect()
}

/// A claimed run.
pub struct Worker {
    client: Client,
    pub claimed: ClaimedRun,
    pub run_id: String,
    pub lease_token: u64,
    pub events: Producer,
}

impl Worker {
    /// Waits for a run, and takes it for longer than any test lasts.
    pub async fn claim(client: &Client) -> Worker {
        Worker::claim_for(client, AN_HOUR_MS).await
    }

    pub async fn claim_for(client: &Client, lease_period_ms: u32) -> Worker {
        soon("a run to claim", Worker::ask(client, 60_000, lease_period_ms)).await.unwrap()
    }

    pub async fn finds_nothing(client: &Client) -> bool {
        Worker::ask(client, 0, 0).await.is_none()
    }

    async fn ask(client: &Client, wait_ms: u32, lease_period_ms: u32) -> Option<Worker> {
        let request =
            ClaimRunRequest { agent: AGENT.into(), holder: "test".into(), wait_ms, lease_period_ms };
        let claimed = client.workers().claim_run(request).await.unwrap().into_inner().claimed?;
        let (run_id, lease_token) = (claimed.run.clone().unwrap().run_id, claimed.lease.unwrap().token);
        Some(Worker { client: client.clone(), events: Producer::new(&run_id), claimed, run_id, lease_token })
    }

    pub fn question(&self) -> &str {
        self.claimed.parts[0].payload()
    }

    /// Appends, and gives the reason for the event that failed, if one did.
    pub async fn try_append(&self, mut events: Vec<Event>) -> Option<String> {
        events.iter_mut().for_each(|event| event.event_id += &format!("-{}", self.lease_token));
        let request =
            AppendRequest { lease_token: self.lease_token, ..batch(&self.claimed.session_id, events) };
        let receipts = self.client.ingest().append(request).await.unwrap().into_inner().receipts;
        receipts.into_iter().find(Receipt::is_failure).map(|receipt| receipt.reason)
    }

    pub async fn append(&self, events: Vec<Event>) {
        assert_eq!(self.try_append(events).await, None);
    }

    /// Answers, and completes the run.
    pub async fn finish(&mut self, answer: &str) {
        let run = &mut self.events;
        let events = vec![run.open("answer"), run.delta("answer", answer), run.close("answer"), run.finish()];
        self.append(events).await;
    }

    /// Calls a tool, and asks for what the call needs. The call and the interaction share their id.
    pub async fn call(&mut self, id: &str, kind: InteractionKind, timeout_ms: u32) {
        let call = ToolCall {
            call_id: id.into(),
            name: "shell".into(),
            arguments: "{}".into(),
            arguments_complete: true,
        };
        let request = InteractionRequested {
            interaction_id: id.into(),
            kind: kind.into(),
            call_id: id.into(),
            timeout_ms,
            ..Default::default()
        };

        let run = &mut self.events;
        let item =
            run.item(id, ItemKind::ToolCall, Role::Assistant, vec![Part::new("", Content::ToolCall(call))]);
        let events = vec![item, run.close(id), run.event(Body::InteractionRequested(request))];
        self.append(events).await;
    }

    /// Gives a call's result, and gives the reason if that fails.
    pub async fn result(&mut self, call_id: &str, output: &str) -> Option<String> {
        let output = Some(tool_result::Output::Text(output.into()));
        let part = Part::new(
            "",
            Content::ToolResult(ToolResult { call_id: call_id.into(), output, is_error: false }),
        );
        let item_id = format!("{call_id}-result");

        let events = vec![
            self.events.item(&item_id, ItemKind::ToolResult, Role::Tool, vec![part]),
            self.events.close(&item_id),
        ];
        self.try_append(events).await
    }

    pub async fn take_steering(&self, input_id: &str) -> Result<(), tonic::Status> {
        let (session_id, run_id) = (self.claimed.session_id.clone(), self.run_id.clone());
        let request = TakeSteeringRequest {
            session_id,
            run_id,
            lease_token: self.lease_token,
            input_id: input_id.into(),
        };
        self.client.workers().take_steering(request).await.map(drop)
    }

    pub async fn release(&self) {
        let (session_id, run_id) = (self.claimed.session_id.clone(), self.run_id.clone());
        let request = ReleaseLeaseRequest { session_id, run_id, lease_token: self.lease_token };
        self.client.ingest().release_lease(request).await.unwrap();
    }

    /// A user's answer to one of this run's interactions.
    pub fn answer(&self, interaction_id: &str, decision: Decision) -> AnswerRequest {
        AnswerRequest {
            session_id: self.claimed.session_id.clone(),
            run_id: self.run_id.clone(),
            interaction_id: interaction_id.into(),
            decision: decision.into(),
            ..Default::default()
        }
    }
}
