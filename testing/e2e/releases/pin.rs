//! Makes the folder of this release, for scripts/pin-release.

use std::path::Path;

use serde_json::{Value, json};
use turnlog_testbed::{Cluster, Database};
use turnlog_views::FORMATS;

use super::call::{Call, Exchange};
use super::seed::Seeder;
use super::*;
use crate::data::{texts, until_none};

const AN_HOUR_MS: u32 = 3_600_000;

#[tokio::test]
#[ignore = "writes into the checkout; scripts/pin-release runs it"]
async fn write_the_folder_of_this_release() {
    let version = std::env::var("TURNLOG_PIN").expect("run scripts/pin-release");
    assert_eq!(version, env!("CARGO_PKG_VERSION"), "the version is not the one in Cargo.toml");
    let release = Release(Path::new(ROOT).join("testing/releases").join(version));

    let (database, model) = (Database::create().await.unwrap(), model().await);
    let mut manifest = Manifest { secret_key: SECRET_KEY.into(), ..Manifest::default() };
    manifest.keys.insert("operator".into(), ADMIN_KEY.into());
    let mut calls = Vec::new();

    let sealing = deploy(&database, SECRET_KEY, 1).await;
    Seeder { cluster: &sealing, manifest: &mut manifest, calls: &mut calls }.past(&model).await;
    until_sealed(&sealing).await;
    until_none(&sealing, "erasures").await;
    drop(sealing);

    let cluster = deploy(&database, SECRET_KEY, AN_HOUR_MS).await;
    Seeder { cluster: &cluster, manifest: &mut manifest, calls: &mut calls }.present().await;
    let archive = release.0.join("globex.turnlog");
    operate(&cluster, &["tenants", "export", "globex", "--out", archive.to_str().unwrap()]).await;
    until_none(&cluster, "unprojected").await;

    hash_logs(&cluster, &mut manifest).await;
    calls.extend(reads(&cluster, &manifest).await);
    let (descriptors, mut exchanges) = (release.descriptors(), String::new());
    for call in calls {
        let answer = call.pinned(call.send(&cluster, &manifest).await, &descriptors);
        exchanges += &format!("{}\n", json!(Exchange { call, answer }));
    }
    assert_complete(&cluster, &descriptors, &exchanges).await;

    manifest.time_us = texts(&cluster, "SELECT now_us()::text").await[0].parse().unwrap();
    release.write("database.sql", dump::without_model(&dump::take(&cluster).await, &model));
    release.write("calls.jsonl", dump::without_model(&exchanges, &model));
    release.write("release.json", format!("{:#}\n", json!(manifest)));
    release.write("surface.txt", surface::lines().await.into_iter().map(|line| line + "\n").collect());
}

async fn hash_logs(cluster: &Cluster, manifest: &mut Manifest) {
    for tenant in ["acme", "globex"] {
        let client = cluster.client(&manifest.keys[tenant]).unwrap();
        let listed = Call::method(tenant, "Session/ListSessions", json!({})).succeed(cluster, manifest).await;

        for session in listed["sessions"].as_array().unwrap() {
            let id = session["sessionId"].as_str().unwrap();
            manifest.logs.entry(tenant.into()).or_default().insert(id.into(), log_sha256(&client, id).await);
        }
    }
}

/// The reads whose answers are pinned.
async fn reads(cluster: &Cluster, manifest: &Manifest) -> Vec<Call> {
    let mut reads = Vec::new();
    for (tenant, sessions) in &manifest.logs {
        reads.extend(of_tenant(tenant));
        reads.extend(sessions.keys().flat_map(|session_id| of_session(tenant, session_id)));
    }

    let export =
        |tenant, id: &str, format| Call::get(tenant, format!("/v1/sessions/{id}/export?format={format}"));
    let promising = FORMATS.iter().filter(|format| !format.promises.is_empty());
    reads.extend(promising.map(|format| export("acme", "every-body", format.name)));
    reads.extend([
        export("acme", "large", "events"),
        export("acme", "fork", "anthropic"),
        export("globex", "recording", "recording"),
    ]);
    reads.extend([
        export("globex", "ksadk", "a2ui"),
        Call::get("acme", "/healthz"),
        Call::get("acme", "/readyz"),
    ]);

    let noted = log(&cluster.client(&manifest.keys["acme"]).unwrap(), "noted").await;
    let request = noted.iter().rfind(|event| json!(event).get("modelRequested").is_some()).unwrap();
    reads.extend([
        Call::method("acme", "Session/GetModelRequest", json!({"sessionId": "noted", "seq": request.seq})),
        Call::method("acme", "Session/ListMessages", json!({"sessionId": "every-body", "atSeq": "20"})),
        Call::method("acme", "Admin/GetAgent", json!({"name": "gardener", "version": 1})),
        Call::method("acme", "Admin/ListBudgets", json!({})),
        Call::method("acme", "Admin/ListWebhooks", json!({})),
        Call::method("operator", "Admin/ListTenants", json!({})),
        Call::method("reader", "Session/GetSession", json!({"sessionId": "fork"})),
    ]);
    reads.extend(resumptions(cluster, manifest).await);

    for read in &reads {
        read.succeed(cluster, manifest).await;
    }
    reads.extend(refusals());
    reads
}

fn of_tenant(tenant: &str) -> Vec<Call> {
    let of_setup = ["ListKeys", "ListAgents", "ListSecrets", "ListAuditEntries", "GetQuotas", "GetRetention"];
    let mut reads =
        Vec::from(of_setup.map(|method| Call::method(tenant, &format!("Admin/{method}"), json!({}))));

    let by = ["USAGE_DIMENSION_DAY", "USAGE_DIMENSION_MODEL", "USAGE_DIMENSION_SESSION"];
    reads.extend([
        Call::method(tenant, "Session/ListSessions", json!({})),
        Call::method(tenant, "Session/ListSessions", json!({"filter": {"labels": {"team": "garden"}}})),
        Call::method(tenant, "Session/SearchMessages", json!({"query": "sow 東京"})),
        Call::method(tenant, "Session/ListUsage", json!({"groupBy": by})),
    ]);
    reads
}

fn of_session(tenant: &str, session_id: &str) -> [Call; 4] {
    let whole = json!({"sessionId": session_id, "pageSize": 1_000});
    ["ListEvents", "ListMessages", "ListRuns", "ListCheckpoints"]
        .map(|method| Call::method(tenant, &format!("Session/{method}"), whole.clone()))
}

/// Reads that go on from a page token or an SSE id that this release gave.
async fn resumptions(cluster: &Cluster, manifest: &Manifest) -> Vec<Call> {
    let in_session = json!({"sessionId": "every-body"});
    let lists = [
        ("acme", "Session/ListEvents", in_session.clone()),
        ("acme", "Session/ListMessages", in_session.clone()),
        ("acme", "Session/ListRuns", in_session),
        ("acme", "Session/ListSessions", json!({})),
        ("acme", "Session/SearchMessages", json!({"query": "sow"})),
        ("acme", "Session/ListUsage", json!({"groupBy": ["USAGE_DIMENSION_SESSION"]})),
        ("acme", "Admin/ListKeys", json!({})),
        ("acme", "Admin/ListAuditEntries", json!({})),
        ("operator", "Admin/ListTenants", json!({})),
    ];

    let mut reads = Vec::new();
    for (key, method, body) in lists {
        let mut call = Call::method(key, method, body);
        call.body["pageSize"] = json!(1);
        call.body["pageToken"] = call.succeed(cluster, manifest).await["nextPageToken"].take();
        assert!(call.body["pageToken"].is_string(), "{method} has no second page");
        reads.push(call);
    }

    for format in ["events", "ag-ui", "ai-sdk"] {
        let call = Call::get("acme", format!("/v1/sessions/every-body/stream?format={format}&follow=false"));
        let frames = call.succeed(cluster, manifest).await;
        let ids: Vec<&str> =
            frames.as_array().unwrap().iter().filter_map(|frame| frame["sseId"].as_str()).collect();
        reads.push(Call { last_event_id: Some(ids[ids.len() / 2].to_owned()), ..call });
    }
    reads
}

fn refusals() -> Vec<Call> {
    let get =
        |key, session_id: &str| Call::method(key, "Session/GetSession", json!({"sessionId": session_id}));
    let mut refusals = Vec::from(["revoked", "token", "initech", "globex"].map(|key| get(key, "every-body")));
    refusals.extend([get("acme", "deleted"), Call::method("reader", "Admin/ListKeys", json!({}))]);
    refusals
}

/// The data has every kind of event and of row, and no retry has stored anything.
async fn assert_complete(cluster: &Cluster, descriptors: &DescriptorPool, exchanges: &str) {
    let answers =
        exchanges.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["answer"].to_string());
    let answers: String = answers.collect();

    let event = descriptors.get_message_by_name("turnlog.v1.Event").unwrap();
    for body in event.oneofs().flat_map(|oneof| oneof.fields().collect::<Vec<_>>()) {
        assert!(answers.contains(&format!("\"{}\":", body.json_name())), "no event is a {}", body.name());
    }
    assert!(!answers.contains("RECEIPT_STATUS_STORED") && !answers.contains("storedCount"));

    for rows in ["log WHERE format = 1", "log WHERE format = 2", "notes", "blob_references"] {
        assert!(!texts(cluster, &format!("SELECT '' FROM {rows}")).await.is_empty(), "nothing in {rows}");
    }
}
