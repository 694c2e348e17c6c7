//! A key's life: made, listed, expired and revoked.

use std::io;

use futures::channel::mpsc;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use turnlog_client::v1::*;
use turnlog_proto::time::from_micros;

use super::{http, new_key, outcome, revoke, until_refused, whole};
use crate::cli::user::User;
use crate::harness::events::{Producer, batch};
use crate::harness::{cluster, eventually, log, reason, soon, start};

#[tokio::test]
async fn revoking_a_key_ends_each_kind_of_open_call_with_the_reason_and_spares_other_keys() {
    let (cluster, tenant) = start().await;
    let (api_key, key_id) = new_key(&tenant.client, "doomed", KeyScope::Write).await;
    let client = cluster.client(&api_key).unwrap();
    let mut run = Producer::new("r");
    client.append("s", [run.start()]).await.unwrap();

    let (mut subscription, mut bystander) = (client.subscribe("s", 0), tenant.client.subscribe("s", 0));
    tokio::try_join!(subscription.try_next(), bystander.try_next()).unwrap();
    let stream_url = format!("{}/v1/sessions/s/stream", cluster.projector_url());
    let sse = http().get(stream_url).bearer_auth(&api_key).send().await.unwrap();
    let (appends, outgoing) = mpsc::unbounded();
    let mut acknowledgements = client.ingest().append_stream(outgoing).await.unwrap().into_inner();

    let line = format!("{}\n", json!({"eventId": "e", "runId": "r", "runStarted": {}}));
    let first =
        ImportRequest { session_id: "by grpc".into(), data: line.clone().into(), ..Default::default() };
    let import = client.ingest().import(stream::iter([first]).chain(stream::pending())).await.unwrap();
    let body = reqwest::Body::wrap_stream(stream::iter([io::Result::Ok(line)]).chain(stream::pending()));
    let post = http().post(format!("{}/v1/import?session=by+http", cluster.ingest_url()));
    let post = tokio::spawn(outcome(post.bearer_auth(&api_key).body(body)));

    let (mut workers, agent) = (client.workers(), "idle".to_owned());
    let request = ClaimRunRequest { agent: agent.clone(), wait_ms: 60_000, ..Default::default() };
    let claim = tokio::spawn(async move { workers.claim_run(request).await });
    eventually("the calls to be under way", async || {
        tenant.client.admin().get_agent(GetAgentRequest { name: agent.clone(), version: 0 }).await.ok()?;
        tokio::try_join!(tenant.client.get_session("by http"), tenant.client.get_session("by grpc")).ok()
    })
    .await;

    revoke(&tenant.client, &key_id).await;

    assert_eq!(reason(soon("the subscription", subscription.try_next()).await), "key_revoked");
    assert_eq!(reason(soon("the append stream", acknowledgements.message()).await), "key_revoked");
    assert_eq!(reason(soon("the import", import.into_inner().try_collect::<Vec<_>>()).await), "key_revoked");
    assert_eq!(reason(soon("the claim", claim).await.unwrap()), "key_revoked");
    assert_eq!(soon("the posted import", post).await.unwrap(), "key_revoked");
    assert!(whole(sse).await.ends_with(&format!("\n\n: key_revoked: the key {key_id} has been revoked\n\n")));
    assert_eq!(reason(client.get_session("s").await), "key_revoked");

    let late = AppendStreamRequest { append: Some(batch("s", vec![run.open("late")])), ..Default::default() };
    appends.unbounded_send(late).ok();
    tenant.client.append("s", [run.finish()]).await.unwrap();
    assert!(soon("the other key's event", bystander.try_next()).await.unwrap().unwrap().ends_run());
    assert_eq!(log(&tenant.client, "s").await.len(), 2);
}

#[tokio::test]
async fn a_key_expires_in_mid_stream_and_a_bad_request_makes_none() {
    let (cluster, tenant) = start().await;
    let in_seconds =
        |seconds: i64| Some(from_micros(jiff::Timestamp::now().as_microsecond() + seconds * 1_000_000));
    let create = async |name: &str, scope, expire_time| {
        tenant.client.admin().create_key(CreateKeyRequest { name: name.into(), scope, expire_time }).await
    };

    for (name, scope, expiry) in [("", 1, None), ("a", 0, None), ("a", 9, None), ("a", 1, in_seconds(-1))] {
        assert_eq!(reason(create(name, scope, expiry).await), "invalid_request");
    }
    assert_eq!(tenant.client.list_keys(Default::default()).count().await, 1);

    let brief = create("brief", KeyScope::Write.into(), in_seconds(3)).await.unwrap().into_inner();
    let client = cluster.client(&brief.api_key).unwrap();
    assert_eq!(reason(soon("the expiry", client.subscribe("s", 0).try_next()).await), "key_expired");
    until_refused(&client, Some("key_expired")).await;
}

#[tokio::test]
async fn keys_are_managed_at_the_command_line_and_the_audit_log_names_each_act_and_no_secret() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let lines = async |arguments: &[&str]| -> Vec<Value> {
        user.run(arguments).await.success().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };

    let reader =
        user.run(&["keys", "create", "reader", "--scope", "read", "--expires", "90d"]).await.success();
    let reader = reader.trim_end();
    let refused = user.run(&["keys", "create", "mine", "--scope", "admin", "--api-key", reader]).await;
    refused.fails_with(&["insufficient_scope", "scope admin", "has read"]);
    user.run(&["keys", "revoke", "nothing"]).await.fails_with(&["not_found"]);
    // The key itself, where its id was meant.
    user.run(&["keys", "revoke", reader]).await.success();

    let table = user.run(&["keys", "list"]).await.success();
    let row = table.lines().nth(2).unwrap();
    assert!(row.contains("reader  read ") && (row.contains("in 90d") || row.contains("in 89d")), "{table}");
    let keys = lines(&["keys", "list", "--json"]).await;
    let [first, second] = [0, 1].map(|index| keys[index]["keyId"].as_str().unwrap());
    assert!(keys[0]["revokeTime"].is_null() && keys[1]["revokeTime"].is_string());

    let entries = lines(&["audit", "--json"]).await;
    let told = |entry: &Value| {
        ["actor", "act", "target", "outcome"].map(|field| entry[field].as_str().unwrap_or("-")).join(" ")
    };
    let expected = [
        format!("key {first} AdminService/RevokeKey {second} ok"),
        format!("key {first} AdminService/RevokeKey nothing not_found"),
        format!("key {second} AdminService/CreateKey - insufficient_scope"),
        format!("key {first} AdminService/CreateKey {second} ok"),
        format!("operator AdminService/CreateTenant {} ok", entries[0]["tenant"].as_str().unwrap()),
    ];
    assert_eq!(entries.iter().map(told).collect::<Vec<_>>(), expected);

    let one_by_one =
        user.client.list_audit_entries(ListAuditEntriesRequest { page_size: 1, ..Default::default() });
    assert_eq!(json!(one_by_one.try_collect::<Vec<_>>().await.unwrap()), json!(entries));
    let one_by_one = user.client.list_keys(ListKeysRequest { page_size: 1, ..Default::default() });
    assert_eq!(json!(one_by_one.try_collect::<Vec<_>>().await.unwrap()), json!(keys));
}
