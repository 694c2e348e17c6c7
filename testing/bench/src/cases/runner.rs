//! The memory of one agent-runner while all of 1,000 runs are in the middle of an answer.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    AgentSpec, ApplyAgentRequest, ListMessagesRequest, Message, Part, SendMessageRequest, ToolPlace,
};
use turnlog_scripted_model::{Gate, Reply, ScriptedModel};
use turnlog_testbed::Service;

use crate::Bench;
use crate::figure::{Figure, Target};
use crate::process::peak_memory_mb;
use crate::workload::Agent;

const RUNS: usize = 1_000;
const PROMPT_BYTES: usize = 16_000;
const DELTAS: usize = 200;
const DELTA_BYTES: usize = 20;
const DELTA_PAUSE: Duration = Duration::from_millis(50);
const CALLS_IN_FLIGHT: usize = 32;
/// A runner that takes fewer runs at once would otherwise be waited for without end.
const PATIENCE: Duration = Duration::from_mins(5);

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let mut words = Agent::new(0, 0);
    let deltas: Vec<String> = (0..DELTAS).map(|_| words.text(DELTA_BYTES)).collect();
    let (prompt, answer, halfway) = (words.text(PROMPT_BYTES), deltas.concat(), Gate::new());

    let reply = paced(&deltas, &halfway);
    let model = ScriptedModel::with(move |_| reply.clone()).await?;
    let cluster = bench.cluster().replicas(Service::AgentRunner, 1).start().await?;
    let client = cluster.tenant("bench").await?.client;
    apply_agent(&client, model.base_url()).await?;

    for_each_session(|session_id| send(&client, session_id, &prompt)).await?;
    let all_open = tokio::time::timeout(PATIENCE, halfway.reached(RUNS)).await;
    all_open.with_context(|| format!("only {} runs streamed at once", model.requests().len()))?;

    halfway.open();
    for_each_session(|session_id| check_answer(&client, session_id, &answer)).await?;
    let request_count = model.requests().len();
    ensure!(request_count == RUNS, "{RUNS} runs made {request_count} requests");

    Ok(vec![Figure {
        case: "runner-1000-runs-memory",
        value: peak_memory_mb(cluster.replica(Service::AgentRunner, 0).pid())?,
        unit: "MB",
        target: Target::AtMost(500.0),
        detail: format!(
            "the peak of one runner, with {RUNS} streams open at once, each of {DELTAS} deltas \
             after a prompt of {PROMPT_BYTES} bytes"
        ),
    }])
}

/// Each stream waits halfway for all the others, which shows that they are open at once.
fn paced(deltas: &[String], halfway: &Gate) -> Reply {
    let say = |reply, deltas: &[String]| {
        deltas.iter().fold(reply, |reply: Reply, delta| reply.text(delta).pause(DELTA_PAUSE))
    };
    let (first, second) = deltas.split_at(deltas.len() / 2);
    say(say(Reply::new(), first).gate(halfway), second)
}

async fn for_each_session<Work: Future<Output = Result<()>>>(work: impl Fn(String) -> Work) -> Result<()> {
    let works = stream::iter(0..RUNS).map(|number| work(format!("session-{number}")));
    works.buffer_unordered(CALLS_IN_FLIGHT).try_collect().await
}

async fn apply_agent(client: &Client, base_url: String) -> Result<()> {
    let spec = AgentSpec {
        provider: "openai-chat".to_owned(),
        base_url,
        model: "a-model".to_owned(),
        tools: ["read", "write", "edit", "list", "search", "shell"].map(str::to_owned).into(),
        tool_place: ToolPlace::Client.into(),
        ..AgentSpec::default()
    };
    client.admin().apply_agent(ApplyAgentRequest { name: "bench".to_owned(), spec: Some(spec) }).await?;
    Ok(())
}

async fn send(client: &Client, session_id: String, prompt: &str) -> Result<()> {
    let (parts, agent) = (vec![Part::text("", prompt)], "bench".to_owned());
    client
        .control()
        .send_message(SendMessageRequest { session_id, parts, agent, ..Default::default() })
        .await?;
    Ok(())
}

async fn check_answer(client: &Client, session_id: String, answer: &str) -> Result<()> {
    let mut events = client.subscribe(&session_id, 0);
    loop {
        let event = events.try_next().await?.context("the session ended")?;
        match event.body {
            Some(Body::RunCompleted(_)) => break,
            _ if event.ends_run() => bail!("{session_id} ended with {:?}", event.body),
            _ => {}
        }
    }

    let request = ListMessagesRequest { session_id: session_id.clone(), ..Default::default() };
    let history: Vec<Message> = client.list_messages(request).try_collect().await?;
    let stored = history.last().and_then(|message| message.parts.first()).map(Part::payload);
    ensure!(stored == Some(answer), "{session_id} has the answer {stored:?}");
    Ok(())
}
