//! Search by beginnings, titles, roles and relevance, and an index that holds nothing back.

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::{SearchHit, TokenRight};

use super::write;
use crate::access::mint;
use crate::data::{assert_sound, count, until_none};
use crate::harness::events::Producer;
use crate::harness::{connect, history, parse, reason, start};

/// Each hit as its session and seq.
async fn hits(client: &Client, mut request: Value) -> Vec<String> {
    (request["pageSize"], request["includeTitles"]) = (json!(1), json!(true));
    let hits: Vec<SearchHit> = client.search(parse(request)).try_collect().await.unwrap();
    hits.iter().map(|hit| format!("{} {}", hit.session_id, hit.seq)).collect()
}

#[tokio::test]
async fn beginnings_parts_and_titles_are_found_within_filters_and_by_relevance() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    let described =
        |title: &str, end_user: &str| [(0, json!({"sessionUpdated": {"title": title, "endUser": end_user}}))];

    client
        .append("old", Producer::new("r").turn("Zanzibar, zanzibar!", "ECONNREFUSED getUserProfile zanzibar"))
        .await
        .unwrap();
    write(client, "old", "", described("A trip", "ada")).await;
    client
        .append("new", Producer::new("r").turn("Hello", &format!("{} zanzibari", "and so on ".repeat(50))))
        .await
        .unwrap();
    write(client, "new", "", described("Quarterly figures", "bob")).await;

    for (request, expected) in [
        (json!({"query": "ECONN UserProfile"}), &["old 4"][..]),
        (json!({"query": "zanzi*"}), &["new 4", "old 4", "old 2"]),
        (json!({"query": "\"zanzibar\""}), &["old 4", "old 2"]),
        (json!({"query": "zanzibar", "orderBy": "SEARCH_ORDER_RELEVANCE"}), &["old 2", "old 4", "new 4"]),
        (json!({"query": "zanzi", "role": "ROLE_USER"}), &["old 2"]),
        (json!({"query": "zanzi", "filter": {"endUser": "bob"}}), &["new 4"]),
        (json!({"query": "zanzi", "filter": {"created": {"endTime": "2020-01-01T00:00:00Z"}}}), &[]),
        (json!({"query": "quarter"}), &["new 0"]),
    ] {
        assert_eq!(hits(client, request.clone()).await, expected, "{request}");
    }

    write(client, "new", "", described("Yearly figures", "bob")).await;
    assert_eq!(
        [
            hits(client, json!({"query": "quarter"})).await.len(),
            hits(client, json!({"query": "yearly"})).await.len()
        ],
        [0, 1]
    );

    let ada = cluster.client(&mint(client, json!({"endUser": "ada"}), &[TokenRight::Read]).await).unwrap();
    assert_eq!(
        [
            hits(&ada, json!({"query": "yearly"})).await.len(),
            hits(&ada, json!({"query": "trip"})).await.len()
        ],
        [0, 1]
    );
    let prying = parse(json!({"query": "yearly", "filter": {"endUser": "bob"}}));
    assert_eq!(reason(ada.search(prying).try_next().await), "insufficient_rights");
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn history_goes_on_while_the_index_cannot_be_written() {
    let (cluster, tenant) = start().await;
    let mut lock = connect(&cluster).await;
    sqlx::raw_sql("BEGIN; LOCK TABLE search_terms").execute(&mut lock).await.unwrap();

    tenant.client.append("s", Producer::new("r").turn("Which bird?", "A heron.")).await.unwrap();
    until_none(&cluster, "unprojected").await;
    assert_eq!((history(&tenant.client, "s").await.len(), count(&cluster, "unindexed").await), (2, 2));

    drop(lock);
    until_none(&cluster, "unindexed").await;
    assert_eq!(hits(&tenant.client, json!({"query": "heron"})).await, ["s 4"]);
}
