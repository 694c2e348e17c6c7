//! The promises about what is kept beside the logs: files, the bucket that holds them, and spending.

use std::time::Duration;

use anyhow::Result;
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, ListBudgetsRequest};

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
pub async fn budgets_held(client: &Client, sessions: &[Session<'_>]) -> Result<Verdict> {
    let (mut count, mut breaches) = (0, Vec::new());

    for (account, log) in sessions.iter().filter(|(account, _)| account.is_spender) {
        count += 1;
        let request = ListBudgetsRequest { end_user: account.session_id.clone(), ..Default::default() };
        let budgets = client.admin().list_budgets(request).await?.into_inner().budgets;
        let counted = budgets.iter().filter_map(|budget| budget.spent).map(|spent| spent.input_tokens).max();

        let logged: u64 = log.iter().filter_map(tokens).sum();
        if (logged, counted) != (BUDGET_TOKENS, Some(BUDGET_TOKENS)) {
            breaches.push(format!(
                "{}: its log has {logged} tokens, and its budget {counted:?}",
                account.session_id
            ));
        }
    }
    Ok(Verdict::on(count, "end users", "each budget was spent exactly, and counted once", breaches))
}

fn tokens(event: &Event) -> Option<u64> {
    let Some(Body::UsageReported(report)) = &event.body else { return None };
    Some(report.usage?.input_tokens)
}
