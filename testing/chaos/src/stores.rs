//! The promises about what is kept beside the logs: files, the bucket that holds them, and spending.

use std::time::Duration;

use anyhow::Result;
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, ListBudgetsRequest, Usage, UsageReported};

use crate::check::{Session, Verdict};
use crate::stage::Stage;
use crate::workload::BUDGET_TOKENS;

const DELETION_LIMIT: Duration = Duration::from_secs(60);

pub async fn files_are_whole(client: &Client, sessions: &[Session<'_>]) -> Verdict {
    let (mut count, mut breaches) = (0, Vec::new());

    for (blob_id, content) in sessions.iter().flat_map(|(account, _)| &account.files) {
        count += 1;
        match client.blob(blob_id).await {
            Ok(stored) => {
                breaches.extend((stored != content.as_bytes()).then(|| format!("{blob_id} differs")))
            }
            Err(error) => breaches.push(format!("{blob_id}: {error}")),
        }
    }
    Verdict::on(count, "files", "each acknowledged file reads back whole", breaches)
}

pub async fn bucket_is_exact(stage: &Stage) -> Result<Option<Verdict>> {
    let Some(bucket) = &stage.bucket else { return Ok(None) };
    let mut database = stage.primary.connect().await?;

    // An upload that broke off is given an hour.
    let settling = async {
        let hurry = "WITH hurried AS (UPDATE loose_objects SET due_time_us = 0 WHERE NOT is_dropped)
                     SELECT FROM loose_objects UNION SELECT FROM blobs WHERE due_time_us <= now_us()";
        while sqlx::query(hurry).fetch_optional(&mut database).await?.is_some() {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        anyhow::Ok(())
    };
    tokio::time::timeout(DELETION_LIMIT, settling).await.unwrap_or(Ok(()))?;

    let named =
        sqlx::query_scalar("SELECT concat('blobs/', tenant_id, '/', object_id) FROM blobs ORDER BY 1");
    let (named, objects): (Vec<String>, _) = (named.fetch_all(&mut database).await?, bucket.objects().await?);
    let only_in = |one: &[String], other: &[String], trouble: &str| -> Vec<String> {
        one.iter()
            .filter(|name| other.binary_search(name).is_err())
            .map(|name| format!("{name} {trouble}"))
            .collect()
    };
    let breaches =
        [only_in(&objects, &named, "is no blob's"), only_in(&named, &objects, "is missing")].concat();
    Ok(Some(Verdict::on(objects.len(), "objects", "the bucket holds just the blobs' objects", breaches)))
}

/// Each spender is an end user of their own, who sent messages until one was refused.
///
/// Their budgets are by the month, so a run must not span the turn of one.
///
/// A runner that loses its lease drops the response under way, which then counts by an estimate that is not in the log.
pub async fn budgets_held(stage: &Stage, client: &Client, sessions: &[Session<'_>]) -> Result<Verdict> {
    let (mut count, mut dropped_count, mut breaches) = (0, 0, Vec::new());
    let mut database = stage.primary.connect().await?;

    for (account, log) in sessions.iter().filter(|(account, _)| account.is_spender) {
        let name = &account.session_id;
        let request = ListBudgetsRequest { end_user: name.clone(), ..Default::default() };
        let budgets = client.admin().list_budgets(request).await?.into_inner().budgets;
        let counted = budgets.iter().filter_map(|budget| budget.spent).map(tokens).max();

        let query = sqlx::query_as::<_, (i64, i64)>(
            "SELECT -seq, input_tokens + output_tokens FROM usage_reports WHERE session_id = $1 AND seq < 0",
        );
        let dropped = query.bind(name).fetch_all(&mut database).await?;
        let twice = dropped.iter().filter(|(history_seq, _)| !is_unreported(log, *history_seq as u64));
        breaches.extend(
            twice.map(|(seq, _)| format!("{name}: the request after seq {seq} has a needless estimate")),
        );

        let logged: u64 = reports(log).filter_map(|report| report.usage).map(tokens).sum();
        let spent = logged + dropped.iter().map(|(_, tokens)| *tokens as u64).sum::<u64>();
        if counted != Some(spent) || logged > BUDGET_TOKENS || spent < BUDGET_TOKENS {
            breaches.push(format!(
                "{name}: it spent {spent} tokens, {logged} in its log, and its budget has {counted:?}"
            ));
        }
        (count, dropped_count) = (count + 1, dropped_count + dropped.len());
    }

    let unit = format!("end users, with {dropped_count} dropped responses");
    Ok(Verdict::on(count, &unit, "each budget stopped its runs, and counted each response once", breaches))
}

fn tokens(usage: Usage) -> u64 {
    usage.input_tokens + usage.output_tokens
}

fn reports(log: &[Event]) -> impl Iterator<Item = &UsageReported> {
    log.iter().filter_map(|event| {
        if let Some(Body::UsageReported(report)) = &event.body { Some(report) } else { None }
    })
}

/// Whether the log has a request on this much history, and no report of its usage.
fn is_unreported(log: &[Event], history_seq: u64) -> bool {
    log.iter().any(|event| {
        matches!(&event.body, Some(Body::ModelRequested(request))
            if request.history_seq == history_seq && reports(log).all(|report| report.request_id != request.request_id))
    })
}
