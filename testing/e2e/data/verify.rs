//! `turnlog admin verify` finds each kind of damage, and nothing in what is sound.

use turnlog_client::v1::{DifferenceKind, VerifyRequest, VerifyResponse};
use turnlog_testbed::Service;

use super::*;
use crate::cli::user::User;
use crate::harness::{cluster, reason, start_with};
use crate::import::recording;

/// A statement for each way to damage a session, which `$it` picks out, and what must be said of it.
#[rustfmt::skip]
const DAMAGE: &[(&str, DifferenceKind, &str)] = {
    use DifferenceKind::{Blob, Log, ReadModel, Rule, State};
    &[
        ("DELETE FROM log WHERE $it AND first_seq = 1", Log, "lacks seq 1"),
        ("DELETE FROM log WHERE $it AND first_seq > 1", Log, "ends at seq 12, and the head is 13"),
        (r"UPDATE log SET events = '\xff' WHERE $it", Log, "bytes are damaged"),
        ("UPDATE log SET format = 99 WHERE $it", Log, "format 99"),
        ("UPDATE sessions SET head_seq = 12 WHERE $it", Log, "ends at seq 13, and the head is 12"),
        ("UPDATE log SET events = overlay(events PLACING 'gone' FROM position('done' IN events)) WHERE $it
          AND first_seq = 1", Rule, "seq 3 breaks a rule: run_not_started"),
        ("UPDATE log SET events = overlay(events PLACING 'e1' FROM position('e2' IN events)) WHERE $it
          AND first_seq = 1", Rule, "\"e1\" is used twice"),
        ("DELETE FROM blob_references WHERE $it; DELETE FROM blobs WHERE content = '$name'", Blob, "is missing"),
        ("UPDATE blobs SET content = 'other' WHERE content = '$name'", Blob, "does not have the content"),
        ("DELETE FROM blob_references WHERE $it", Blob, "is not kept for this session"),
        (r"UPDATE sessions SET header = header || '\x1001' WHERE $it", State, "header"),
        (r"UPDATE sessions SET header = '\xff' WHERE $it", State, "row cannot be read"),
        ("DELETE FROM runs WHERE $it AND run_id = 'done'", State, "\"done\" has no record"),
        (r"UPDATE runs SET record = record || '\x0a021804' WHERE $it AND run_id = 'done'", State, "record of run"),
        ("UPDATE runs SET run_id = 'ghost' WHERE $it AND run_id = 'done'", State, "\"ghost\" has a record"),
        ("UPDATE runs SET deadline_us = NULL WHERE $it", State, "deadline of run \"open\""),
        ("UPDATE session_events SET seq = 5 WHERE $it", State, "would not find the event at seq 1"),
        ("DELETE FROM session_summaries WHERE $it", ReadModel, "nothing will bring them to 13"),
        ("UPDATE session_summaries SET cursor_seq = 99 WHERE $it", ReadModel, "the log has not reached"),
        ("UPDATE session_summaries SET summary = '' WHERE $it", ReadModel, "the summary"),
        ("UPDATE session_summaries SET checkpoint = '' WHERE $it", ReadModel, "the summary"),
        ("DELETE FROM session_facets WHERE $it", ReadModel, "filtered by"),
        ("DELETE FROM messages WHERE $it AND seq = 5", ReadModel, "message at seq 5"),
        ("UPDATE messages SET message = '' WHERE $it AND seq = 3", ReadModel, "message at seq 3"),
        ("UPDATE search_terms SET terms = '{1}' WHERE $it AND seq = 5", ReadModel, "seq 5 is found by"),
        ("UPDATE session_summaries SET labels = '{}' WHERE $it", ReadModel, "filtered by"),
        ("UPDATE run_summaries SET token_count = 7 WHERE $it", ReadModel, "run at seq 2"),
        ("DELETE FROM steps WHERE $it", ReadModel, "step at seq 10"),
        ("UPDATE usage_reports SET input_tokens = 11 WHERE $it", ReadModel, "usage at seq 10"),
        ("UPDATE usage_reports SET cost_usd = 0.31 WHERE $it", ReadModel, "usage at seq 10"),
    ]
};

async fn verify(cluster: &Cluster, options: &[&str]) -> (Option<i32>, VerifyResponse) {
    let outcome = operate(cluster, &[&["admin", "verify", "--json"], options].concat()).await;
    (outcome.code, serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}")))
}

#[tokio::test]
async fn each_kind_of_damage_is_found_in_its_own_session() {
    // Sealing would come upon some of the damage first, and set those sessions aside.
    let (cluster, tenant) = start_with(cluster().env("TURNLOG_SEAL_AFTER_MS", "3600000")).await;
    let (client, other) = (&tenant.client, &cluster.tenant("other").await.unwrap().client);
    let names: Vec<String> = (0..DAMAGE.len()).map(|number| format!("s{number}")).collect();

    for name in names.iter().map(String::as_str).chain(["sound"]) {
        converse(client, name, name).await;
        client.append(name, [parse(json!({"eventId": "last", "sessionUpdated": {}}))]).await.unwrap();
    }
    converse(other, "s0", "another's").await;
    until_none(&cluster, "unprojected").await;
    assert_sound(&cluster).await;

    let acme = tenant_id(&cluster, "acme").await;
    until_none(&cluster, "unindexed").await;
    for (name, (statement, ..)) in names.iter().zip(DAMAGE) {
        let it = format!(
            "session_uuid = (SELECT session_uuid FROM sessions WHERE (tenant_id, session_id) = ('{acme}', '{name}'))"
        );
        execute(&cluster, &statement.replace("$it", &it).replace("$name", name)).await;
    }

    let (code, found) = verify(&cluster, &[]).await;
    assert_eq!((code, found.session_count), (Some(1), DAMAGE.len() as u64 + 2));
    for (name, (statement, kind, words)) in names.iter().zip(DAMAGE) {
        let of_it: Vec<_> = found.differences.iter().filter(|found| found.session_id == *name).collect();
        assert!(
            of_it.iter().any(|found| found.kind() == *kind && found.message.contains(words)),
            "{statement}: {of_it:#?}"
        );
    }
    assert!(found.differences.iter().all(|found| found.tenant == "acme" && found.session_id != "sound"));

    let (code, found) = verify(&cluster, &["--tenant", "other"]).await;
    assert_eq!((code, json!(found)), (Some(0), json!({"sessionCount": "1", "eventCount": "12"})));
    let one = operate(&cluster, &["admin", "verify", "--session", "s0"]).await;
    one.fails_with(&["found 1 difference in 2 sessions"]);
    assert_eq!(one.stdout, "s0 of acme: log: after seq 0, the session cannot be read: its log lacks seq 1\n");
    operate(&cluster, &["admin", "verify", "--session", "none"]).await.fails_with(&["session_not_found"]);
    operate(&cluster, &["admin", "verify", "--tenant", "none"]).await.fails_with(&["not_found"]);
    assert_eq!(reason(client.verify(VerifyRequest::default()).try_next().await), "wrong_key");

    // A rebuild mends the read models, and a session that is beyond mending can still be deleted.
    for (name, _) in names.iter().zip(DAMAGE).filter(|(_, (_, kind, _))| *kind != DifferenceKind::ReadModel) {
        client.delete_session(name).await.unwrap();
    }
    operate(&cluster, &["admin", "rebuild"]).await.success();
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn real_agents_logs_are_sound_whether_or_not_they_are_projected_yet() {
    let mut cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;

    for source in ["ag-ui", "claude-code", "codex", "ksadk", "opencode"] {
        for entry in recording(source).read_dir().unwrap().flatten() {
            let name = format!("{source} {}", entry.file_name().to_string_lossy());
            if name.ends_with(".sse") || name.ends_with(".jsonl") {
                // Some break the rules on purpose, and what is stored of those must be sound too.
                let options = turnlog_client::ImportOptions::default().session(name);
                let news = user.client.import(tokio::fs::File::open(entry.path()).await.unwrap(), options);
                futures::StreamExt::count(news).await;
            }
        }
    }
    let session_ids = texts(&cluster, "SELECT session_id FROM sessions ORDER BY 1").await;
    for session_id in session_ids.iter().step_by(3) {
        fork(&user.client, session_id, &format!("{session_id} fork")).await.unwrap();
    }
    let total = count(&cluster, "sessions").await as u64;
    assert!(total > 100, "too few for a second page: {total}");

    until_none(&cluster, "unprojected").await;
    let (code, found) = verify(&cluster, &[]).await;
    assert_eq!((&found.differences[..], found.session_count, code), (&[][..], total, Some(0)));

    // Read models that are behind are sound for as long as the projectors have been told.
    cluster.replica(Service::Projector, 0).kill().await;
    user.client.append("behind", conversation("one")).await.unwrap();
    let mut holder = connect(&cluster).await;
    sqlx::raw_sql("BEGIN; LOCK TABLE session_summaries IN SHARE MODE").execute(&mut holder).await.unwrap();
    cluster.restart(Service::Projector, 0).await.unwrap();
    assert_eq!(verify(&cluster, &["--session", "behind"]).await.0, Some(0));
}
