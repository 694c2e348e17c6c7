//! Sums of usage and cost.

use serde_json::{Value, json};
use turnlog_client::Client;

use super::{session_event, settle, spending, sums};
use crate::harness::{reason, start};

const DAY: &str = "USAGE_DIMENSION_DAY";
const MODEL: &str = "USAGE_DIMENSION_MODEL";
const SESSION: &str = "USAGE_DIMENSION_SESSION";

/// Each sum as `day/model/session=tokens`, read a page of one at a time.
async fn tokens(client: &Client, mut request: Value) -> Vec<String> {
    request["pageSize"] = json!(1);
    let sums = sums(client, request).await.unwrap().into_iter();
    sums.map(|sum| {
        format!("{}/{}/{}={}", sum.day, sum.model, sum.session_id, sum.usage.unwrap().total_tokens())
    })
    .collect()
}

#[tokio::test]
async fn usage_is_summed_by_utc_day_model_and_session_once_whatever_the_retries() {
    let (cluster, tenant) = start().await;
    let (client, other) = (&tenant.client, &cluster.tenant("other").await.unwrap().client);
    let buckets = json!({
        "inputTokens": 1, "cacheReadTokens": 2, "cacheWriteTokens": 3, "outputTokens": 4, "reasoningTokens": 5,
        "costUsd": 0.1
    });
    let runs = [
        ("a", spending("1", "big", "2026-01-02T08:59:59+09:00", buckets)),
        ("a", spending("2", "big", "2026-01-02T00:00:00Z", json!({"inputTokens": 100, "costUsd": 0.2}))),
        ("b", spending("1", "small", "2026-01-02T12:00:00Z", json!({"outputTokens": 1_000}))),
        ("b", spending("2", "", "1969-12-31T23:00:00Z", json!({"outputTokens": 10_000}))),
        ("b", vec![session_event("who", json!({"sessionUpdated": {"endUser": "ada"}}))]),
    ];
    for (session_id, events) in runs.iter().chain(&runs) {
        client.append(session_id, events.clone()).await.unwrap();
        settle(client, &[session_id]).await;
    }
    other.append("a", spending("1", "big", "2026-01-02T00:00:00Z", json!({"inputTokens": 7}))).await.unwrap();
    assert_eq!(tokens(other, json!({"sessionId": "a"})).await, ["//=7"]);
    assert_eq!(tokens(other, json!({})).await, ["//=7"]);

    let second = json!({"startTime": "2026-01-02T00:00:00Z", "endTime": "2026-01-02T12:00:00Z"});
    let cases: [(Value, &[&str]); 8] = [
        (json!({"groupBy": [DAY]}), &["1969-12-31//=10000", "2026-01-01//=15", "2026-01-02//=1100"]),
        (json!({"groupBy": [MODEL]}), &["//=10000", "/big/=115", "/small/=1000"]),
        (json!({"groupBy": [SESSION]}), &["//a=115", "//b=11000"]),
        (
            json!({"groupBy": [SESSION, DAY, MODEL], "model": "big"}),
            &["2026-01-01/big/a=15", "2026-01-02/big/a=100"],
        ),
        (json!({"sessionId": "b"}), &["//=11000"]),
        (json!({"spent": second}), &["//=100"]),
        (json!({"groupBy": [SESSION], "filter": {"endUser": "ada"}}), &["//b=11000"]),
        (json!({"model": "none"}), &[]),
    ];
    for (request, expected) in cases {
        assert_eq!(tokens(client, request.clone()).await, expected, "{request}");
    }

    let usage = json!({
        "inputTokens": "101", "cacheReadTokens": "2", "cacheWriteTokens": "3", "outputTokens": "11004",
        "reasoningTokens": "5", "costUsd": 0.3
    });
    let total = json!(sums(client, json!({})).await.unwrap());
    assert_eq!(
        total,
        json!([{"usage": usage, "reportCount": "4", "unpricedCount": "2", "requestCount": "4"}])
    );
    assert_eq!(sums(client, json!({"model": "small"})).await.unwrap()[0].usage.unwrap().cost_usd, None);

    assert_eq!(reason(sums(client, json!({"model": "a\0"})).await), "invalid_request");
    assert_eq!(reason(sums(client, json!({"groupBy": [0]})).await), "invalid_request");
    assert_eq!(reason(sums(other, json!({"sessionId": "b"})).await), "session_not_found");
}

#[tokio::test]
async fn absurd_reports_leave_the_sums_readable() {
    let (_cluster, tenant) = start().await;
    let absurd = json!({"inputTokens": u64::MAX.to_string(), "costUsd": f64::MAX});
    for time in ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"] {
        tenant.client.append("s", spending(time, "m", time, absurd.clone())).await.unwrap();
    }

    let total = sums(&tenant.client, json!({"sessionId": "s"})).await.unwrap()[0].usage.unwrap();
    assert_eq!((total.input_tokens, total.cost_usd), (i64::MAX as u64, Some(1e308)));
    let days = sums(&tenant.client, json!({"groupBy": [DAY]})).await.unwrap();
    assert_eq!(days.iter().map(|sum| &sum.day).collect::<Vec<_>>(), ["0001-01-01", "9999-12-31"]);
}
