//! What is kept of runs and their steps, to search and count them across sessions.

use super::batch::Batch;
use crate::{Connection, Result, column};

/// A row of `run_summaries`.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct RunSummary {
    /// The seq of its start.
    pub first_seq: i64,
    /// When it started.
    pub start_us: i64,
    /// How long it took, once it has stopped.
    pub duration_us: Option<i64>,
    /// Its tokens.
    pub token_count: i64,
    /// Their cost, if any has one.
    pub cost_usd: Option<f64>,
    /// Its `RunStatus`.
    pub status: i32,
    /// It waits for an approval or an answer.
    pub awaits_person: bool,
    /// Its id.
    pub run_id: String,
    /// Its agent.
    pub agent: String,
    /// The code of the error that it failed with.
    pub error_code: String,
}

/// A call to a tool, or requests to a model.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct Step {
    /// The seq of its run's start.
    pub run_seq: i64,
    /// The seq of the event that made it known.
    pub seq: i64,
    /// Its place among that event's.
    pub ordinal: i32,
    /// When it began.
    pub start_us: i64,
    /// How long it took, if that is known.
    pub duration_us: Option<i64>,
    /// How long a model's first token took, likewise.
    pub first_token_us: Option<i64>,
    /// The tokens that a model wrote.
    pub output_tokens: i64,
    /// How many calls or requests it stands for.
    pub count: i64,
    /// It is a call.
    pub is_tool: bool,
    /// It failed.
    pub failed: bool,
    /// The tool or the model.
    pub name: String,
    /// Its run's agent.
    pub agent: String,
}

impl Step {
    /// What names it within its session.
    pub fn key(&self) -> (i64, i32) {
        (self.seq, self.ordinal)
    }
}

pub(super) async fn write_activity(connection: &mut Connection, batch: &Batch<'_>) -> Result<()> {
    for (session, _) in batch.each().filter(|(_, projection)| projection.disowns_usage) {
        let disown = "
            WITH runs AS (DELETE FROM run_summaries WHERE tenant_id = $1 AND session_uuid = $2)
            DELETE FROM steps WHERE tenant_id = $1 AND session_uuid = $2";
        batch.query(disown).bind(session.uuid).execute(&mut *connection).await?;
    }

    let (run_uuids, runs) = batch.rows(|projection| &projection.runs);
    let (step_uuids, steps) = batch.rows(|projection| &projection.steps);
    if runs.is_empty() && steps.is_empty() {
        return Ok(());
    }

    batch
        .query(include_str!("activity.sql"))
        .bind(run_uuids)
        .bind(column(&runs, |run| run.first_seq))
        .bind(column(&runs, |run| run.start_us))
        .bind(column(&runs, |run| run.duration_us))
        .bind(column(&runs, |run| run.token_count))
        .bind(column(&runs, |run| run.cost_usd))
        .bind(column(&runs, |run| run.status))
        .bind(column(&runs, |run| run.awaits_person))
        .bind(column(&runs, |run| run.run_id.as_str()))
        .bind(column(&runs, |run| run.agent.as_str()))
        .bind(column(&runs, |run| run.error_code.as_str()))
        .bind(column(&steps, |step| step.run_seq))
        .bind(column(&steps, |step| step.seq))
        .bind(column(&steps, |step| step.ordinal))
        .bind(column(&steps, |step| step.start_us))
        .bind(column(&steps, |step| step.duration_us))
        .bind(column(&steps, |step| step.first_token_us))
        .bind(column(&steps, |step| step.output_tokens))
        .bind(column(&steps, |step| step.count))
        .bind(column(&steps, |step| step.is_tool))
        .bind(column(&steps, |step| step.failed))
        .bind(column(&steps, |step| step.name.as_str()))
        .bind(column(&steps, |step| step.agent.as_str()))
        .bind(step_uuids)
        .execute(connection)
        .await?;
    Ok(())
}
