//! Listing a session's checkpoints.

use futures::TryStreamExt;
use serde_json::json;
use turnlog_client::v1::{Checkpoint, Event};
use turnlog_client::{Client, Result};

use super::{body, parse};
use crate::harness::events::Producer;
use crate::harness::{reason, start};

async fn checkpoints(client: &Client, page_size: u32) -> Result<Vec<Checkpoint>> {
    client.list_checkpoints(parse(json!({"sessionId": "s", "pageSize": page_size}))).try_collect().await
}

#[tokio::test]
async fn graph_checkpoints_are_listed_with_whether_each_can_be_resumed() {
    let (cluster, tenant) = start().await;
    let mut run = Producer::new("r");
    let mut events = vec![run.start()];

    for (id, kind, resumable, metadata) in [
        ("first", "GRAPH_CHECKPOINT", true, json!({})),
        ("thread", "THREAD_RESUME", true, json!({})),
        ("refused", "GRAPH_CHECKPOINT", false, json!({})),
        ("last", "GRAPH_CHECKPOINT", true, json!({"capability": {"is_terminal": true}})),
    ] {
        let kind = format!("CONTINUATION_KIND_{kind}");
        let created =
            json!({"continuationId": id, "kind": kind, "resumable": resumable, "reference": r#"{"n": 1}"#});
        let source = parse(json!({"framework": "langgraph", "metadata": metadata.to_string()}));
        events.push(Event { source, ..run.event(body(json!({"continuationCreated": created}))) });
    }
    tenant.client.append("s", events).await.unwrap();

    let found = checkpoints(&tenant.client, 0).await.unwrap();
    let verdicts: Vec<_> =
        found.iter().map(|found| (found.seq, found.checkpoint_id.as_str(), found.resumable)).collect();
    assert_eq!(verdicts, [(2, "first", true), (4, "refused", false), (5, "last", false)]);
    assert_eq!((found[0].framework.as_str(), found[0].reference.as_str()), ("langgraph", r#"{"n": 1}"#));
    assert_eq!(found[2].obstacle, "the graph had finished at this checkpoint");
    assert_eq!(checkpoints(&tenant.client, 1).await.unwrap(), found);

    let other = cluster.tenant("other").await.unwrap().client;
    assert_eq!(reason(checkpoints(&other, 0).await), "session_not_found");
}
