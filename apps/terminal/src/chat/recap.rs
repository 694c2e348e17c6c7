//! The end of a conversation that is being taken up.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt};
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{ListEventsRequest, ListRunsRequest, Run, RunStatus};

use crate::transcript::Printer;

const RUNS: usize = 3;
const LINES: usize = 40;

/// The last lines of the last few runs. One that is still running is left for the chat to follow.
pub async fn last_turns(client: &Client, session_id: &str) -> Result<String> {
    let request = ListRunsRequest { session_id: session_id.into(), newest_first: true, ..Default::default() };
    let mut runs: Vec<Run> = client.list_runs(request).take(RUNS).try_collect().await?;
    runs.retain(|run| run.status() != RunStatus::Running && run.rewind_seq == 0);
    let Some(oldest) = runs.last() else { return Ok(String::new()) };

    let (session_id, after_seq) = (session_id.into(), oldest.first_seq);
    let request = ListEventsRequest { session_id, after_seq, page_size: 1_000, ..Default::default() };
    let mut events = client.list_events(request);
    let (mut transcript, mut text) = (Printer::default(), String::new());

    while let Some(event) = events.try_next().await? {
        let is_shown = match event.body {
            Some(Body::ContextCleared(_)) => true,
            Some(Body::InteractionRequested(_) | Body::InteractionResolved(_) | Body::RunCompleted(_)) => {
                false
            }
            _ => runs.iter().any(|run| run.run_id == event.run_id),
        };
        if is_shown {
            text += &transcript.show(&client.fill_event(event).await?);
        }
    }

    let lines: Vec<&str> = text.trim_end().lines().collect();
    let (hidden, shown) = lines.split_at(lines.len().saturating_sub(LINES));
    let ellipsis = (!hidden.is_empty()).then_some("…");
    Ok(ellipsis.iter().chain(shown).flat_map(|line| [line, "\n"]).collect())
}
