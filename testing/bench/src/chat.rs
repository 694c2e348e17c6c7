//! Conversations: a past that is written as events, and turns of a hosted agent.

use anyhow::{Context, Result, bail, ensure};
use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    ApplyAgentRequest, Event, ItemCompleted, ItemKind, ItemStarted, ListEventsRequest, Part, Role,
    RunCompleted, RunStarted, SendMessageRequest,
};
use turnlog_scripted_model::ScriptedModel;

use crate::workload::Agent;

const AGENT: &str = "bench";
const TURNS_PER_APPEND: usize = 200;

/// A whole run of a question and its answer.
pub fn turn(run_id: &str, question: Vec<Part>, answer: &str) -> Vec<Event> {
    let mut bodies = vec![Body::RunStarted(RunStarted::default())];
    for (role, parts) in [(Role::User, question), (Role::Assistant, vec![Part::text("", answer)])] {
        let (item_id, kind) = (role.as_str_name().to_owned(), ItemKind::Message.into());
        let started =
            ItemStarted { item_id: item_id.clone(), kind, role: role.into(), parts, ..Default::default() };
        bodies.extend([
            Body::ItemStarted(started),
            Body::ItemCompleted(ItemCompleted { item_id, ..Default::default() }),
        ]);
    }
    bodies.push(Body::RunCompleted(RunCompleted::default()));
    bodies.into_iter().enumerate().map(|(index, body)| Event::new(index.to_string(), run_id, body)).collect()
}

/// Writes turns with a question of 200 bytes and an answer of 800.
pub async fn write_turns(client: &Client, session_id: &str, count: usize) -> Result<()> {
    let mut words = Agent::new(0, 0);
    let mut turns = (0..count)
        .map(|number| turn(&number.to_string(), vec![Part::text("", words.text(200))], &words.text(800)));

    for _ in 0..count.div_ceil(TURNS_PER_APPEND) {
        let events: Vec<Event> = turns.by_ref().take(TURNS_PER_APPEND).flatten().collect();
        client.append(session_id, events).await?;
    }
    Ok(())
}

pub fn clear() -> Event {
    Event::new("clear", "", Body::ContextCleared(Default::default()))
}

/// Makes the tenant's one agent, with these further fields.
pub async fn apply_agent(client: &Client, model: &ScriptedModel, mut spec: Value) -> Result<()> {
    (spec["provider"], spec["baseUrl"], spec["model"]) =
        (json!("openai-chat"), json!(model.base_url()), json!("a-model"));
    client
        .admin()
        .apply_agent(serde_json::from_value::<ApplyAgentRequest>(json!({"name": AGENT, "spec": spec}))?)
        .await?;
    Ok(())
}

/// Sends a message to that agent, and waits until its run has completed.
pub async fn ask(client: &Client, session_id: &str, text: &str) -> Result<()> {
    let head_seq = client.find_session(session_id).await?.map_or(0, |session| session.head_seq);
    let (parts, agent) = (vec![Part::text("", text)], AGENT.to_owned());
    let request =
        SendMessageRequest { session_id: session_id.to_owned(), parts, agent, ..Default::default() };
    client.control().send_message(request).await?;

    let mut events = client.subscribe(session_id, head_seq);
    loop {
        let event = events.try_next().await?.context("the session ended")?;
        match event.body {
            Some(Body::RunCompleted(_)) => return Ok(()),
            _ if event.ends_run() => bail!("{session_id} ended with {:?}", event.body),
            _ => {}
        }
    }
}

/// Checks that a session has so many events.
pub async fn check_length(client: &Client, session_id: &str, count: usize) -> Result<()> {
    let request = ListEventsRequest { session_id: session_id.to_owned(), ..Default::default() };
    let found = client.list_events(request).try_fold(0, async |count, _| Ok(count + 1)).await?;
    ensure!(found == count, "{session_id} has {found} events of {count}");
    Ok(())
}
