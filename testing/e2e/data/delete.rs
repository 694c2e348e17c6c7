//! Deleting a session and a tenant.

use std::path::Path;

use futures::TryStreamExt;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use turnlog_client::v1::{
    PutSecretRequest, RunStatus, SearchHit, StartRebuildRequest, SubscribeRequest, UsageSum,
};
use turnlog_client::{Client, Stream};
use turnlog_testbed::{Cluster, Service};
use walkdir::WalkDir;

use super::*;
use crate::cli::user::{User, read_until, wait};
use crate::harness::{history, log, reason, soon, start};
use crate::runner::stage::{self, Chat, Stage, call};

/// A subscription that has been given all that there is.
async fn viewer(client: &Client, session_id: &str) -> Stream<Event> {
    let mut viewer = client.subscribe(session_id, 0);
    for _ in log(client, session_id).await {
        viewer.try_next().await.unwrap();
    }
    viewer
}

async fn ending(viewer: Stream<Event>) -> String {
    reason(soon("the viewer's end", viewer.try_collect::<Vec<_>>()).await)
}

/// Leaves a row in `unprojected` for the session `s`, and in `unrebuilt` for each, by ending the projector. Each also
/// gets the rows that only a long session, a backlog or a workspace would have.
async fn fall_behind(cluster: &Cluster, client: &Client) {
    cluster.replica(Service::Projector, 0).kill().await;
    for (table, values) in [
        ("history_checkpoints", "1, ''"),
        ("rewinds", "2, 1"),
        ("unindexed", "1, 1"),
        ("search_terms", "1, 0, '{}'"),
        ("context_checkpoints", "1, 0, ''"),
        ("sweep_claims", "now_us() + 3600000000, 'run'"),
        ("workspace_sizes", "1"),
    ] {
        let rows = format!("SELECT tenant_id, session_uuid, {values} FROM sessions");
        execute(cluster, &format!("INSERT INTO {table} {rows} ON CONFLICT DO NOTHING")).await;
    }
    client.append("s", Producer::new("late").turn("And?", "No more.")).await.unwrap();

    let operator = cluster.client(cluster.admin_key()).unwrap();
    operator.admin().start_rebuild(StartRebuildRequest::default()).await.unwrap();
}

#[tokio::test]
async fn a_deleted_session_is_gone_at_once_with_no_reducer_and_no_nats() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    tokio::join!(converse(client, "s", "one"), converse(client, "kept", "two"));
    let viewer = viewer(client, "s").await;
    cluster.replica(Service::Reducer, 0).kill().await;
    cluster.kill_nats().await;

    assert!(!client.delete_session("s").await.unwrap().already_deleted);

    assert_eq!(reason(client.get_session("s").await), "session_not_found");
    assert_eq!(reason(client.export("s", "events").try_next().await), "session_not_found");
    assert_eq!(session_ids(client).await, ["kept"]);
    let hits: Vec<SearchHit> = client.search(parse(json!({"query": "heron"}))).try_collect().await.unwrap();
    assert_eq!(hits.iter().map(|hit| &hit.session_id).collect::<Vec<_>>(), ["kept"]);
    let sums: Vec<UsageSum> = client.list_usage(Default::default()).try_collect().await.unwrap();
    assert_eq!(sums[0].usage.unwrap().input_tokens, 20, "usage outlives its session");
    assert_eq!(ending(viewer).await, "session_deleted");

    assert!(client.delete_session("s").await.unwrap().already_deleted);
    assert_eq!(reason(client.delete_session("never").await), "session_not_found");
}

#[tokio::test]
async fn no_table_keeps_a_row_of_a_deleted_session_though_the_reducer_dies_half_way() {
    let (mut cluster, tenant) = start().await;
    let (client, other) = (&tenant.client, &cluster.tenant("other").await.unwrap().client);
    tokio::join!(converse(client, "s", "one"), converse(client, "kept", "two"), converse(other, "s", "one"));
    let titles = (0..2_500).map(|number| parse(json!({"eventId": number.to_string(), "sessionUpdated": {}})));
    client.append("s", titles).await.unwrap();
    notes::put_note(&cluster, "acme", "s", "Herons wade.").await;
    fall_behind(&cluster, client).await;

    let named = format!("tenant_id = '{}' AND session_id = 's'", tenant_id(&cluster, "acme").await);
    let uuid =
        texts(&cluster, &format!("SELECT session_uuid::text FROM sessions WHERE {named}")).await.remove(0);
    let (its, others) = (format!("session_uuid = '{uuid}'"), format!("session_uuid <> '{uuid}'"));
    let before = walk(&cluster, "session_uuid", &its, "").await;
    assert_eq!(
        tables(&before, false),
        ["erasures", "workspace_erasures"],
        "give the session a row in each table"
    );
    // The killed projector may have left a claim, which lapses.
    execute(&cluster, "DELETE FROM sweep_claims WHERE run_id = ''").await;
    let mut others_before = walk(&cluster, "session_uuid", &others, "").await;

    let lock = lock_log(&cluster).await;
    client.delete_session("s").await.unwrap();
    until_none(&cluster, &format!("messages WHERE {its}")).await;
    until_log_is_awaited(&cluster).await;
    cluster.replica(Service::Reducer, 0).kill().await;
    drop(lock);
    assert!(count(&cluster, &format!("log WHERE {its}")).await > 0);

    cluster.restart(Service::Reducer, 0).await.unwrap();
    until_none(&cluster, "erasures").await;

    until_none(&cluster, "unpublished_changes").await;

    // This cluster has no agent-runner to take the order for the workspace, the name keeps its mark, and usage and changes stay.
    assert_eq!(
        tables(&walk(&cluster, "session_uuid", &its, "").await, true),
        ["usage_reports", "workspace_erasures"]
    );
    assert_eq!(
        tables(&walk(&cluster, "session_id", &named, "").await, true),
        ["changes", "sessions", "usage_reports"]
    );
    let mut others_after = walk(&cluster, "session_uuid", &others, "").await;
    assert_eq!(
        others_after.remove("sessions").unwrap().len(),
        others_before.remove("sessions").unwrap().len() + 1
    );
    assert_eq!(others_after, others_before);
}

#[tokio::test]
async fn only_an_import_or_a_fork_takes_a_deleted_name_again() {
    let cluster = crate::harness::cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let client = &user.client;
    converse(client, "s", "one").await;
    fork(client, "s", "copy").await.unwrap();
    let exported = user.export("s", "events").await;

    user.run(&["sessions", "delete", "s"]).await.fails_with(&["--yes"]);
    user.run(&["sessions", "delete", "s", "--yes"]).await.success();
    user.run(&["sessions", "delete", "never", "--yes"]).await.fails_with(&["session_not_found"]);

    // The reducer still has the session in memory, and would know the first as a retry.
    assert_eq!(reason(client.append("s", conversation("one")).await), "session_deleted");
    assert_eq!(reason(client.append("s", [Producer::new("new").start()]).await), "session_deleted");
    let subscription = SubscribeRequest { session_id: "s".into(), after_seq: 0, ..Default::default() };
    assert_eq!(reason(client.sessions().subscribe(subscription).await), "session_deleted");
    assert_eq!(reason(fork(client, "s", "other").await), "session_not_found");

    assert_eq!(user.import(&["--session", "s"], &exported).await.success(), "s\n");
    assert_eq!(history(client, "s").await.len(), 3);
    client.append("s", Producer::new("new").turn("Back?", "Yes.")).await.unwrap();

    client.delete_session("s").await.unwrap();
    assert_eq!(reason(client.append("s", [Producer::new("newer").start()]).await), "session_deleted");
    fork(client, "copy", "s").await.unwrap();
    assert_eq!(history(client, "s").await, history(client, "copy").await);
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn an_import_that_is_under_way_does_not_bring_its_session_back() {
    let cluster = crate::harness::cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let start = |run_id| format!("{}\n", json!({"eventId": "e", "runId": run_id, "runStarted": {}}));

    let mut import = user.command(&["import", "-", "--source", "turnlog", "--session", "s"]).spawn().unwrap();
    let mut input = import.stdin.take().unwrap();
    input.write_all(start("first").as_bytes()).await.unwrap();
    read_until(&mut import.stdout, "s\n").await;

    user.client.delete_session("s").await.unwrap();
    input.write_all(start("second").as_bytes()).await.unwrap();
    drop(input);

    wait(import).await.fails_with(&["session_deleted"]);
    assert_eq!(reason(user.client.get_session("s").await), "session_not_found");
}

#[tokio::test]
async fn an_import_whose_first_session_is_deleted_leaves_no_run_open_in_the_next() {
    let cluster = crate::harness::cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let start =
        |thread| format!("data: {}\n\n", json!({"type": "RUN_STARTED", "threadId": thread, "runId": "r"}));

    let mut import = user.command(&["import", "-", "--source", "ag-ui"]).spawn().unwrap();
    for thread in ["first", "next"] {
        import.stdin.as_mut().unwrap().write_all(start(thread).as_bytes()).await.unwrap();
        read_until(&mut import.stdout, thread).await;
    }
    user.client.delete_session("first").await.unwrap();

    wait(import).await.fails_with(&["session_deleted"]);
    assert_eq!(user.runs("next").await[0].status(), RunStatus::Interrupted);
}

#[tokio::test]
async fn a_person_is_asked_and_anything_but_yes_keeps_the_session() {
    let cluster = crate::harness::cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    converse(&user.client, "s", "one").await;

    for (answer, is_kept) in [("\n", true), ("y\n", false)] {
        let mut asking = user.terminal_command("$TURNLOG sessions delete s").spawn().unwrap();
        read_until(&mut asking.stdout, "Really delete the session s for good? [y/N]").await;
        asking.stdin.as_mut().unwrap().write_all(answer.as_bytes()).await.unwrap();

        assert_eq!(wait(asking).await.code, Some(is_kept.into()));
        assert_eq!(user.client.get_session("s").await.is_ok(), is_kept);
    }
}

async fn stage_in(workspaces: &Path) -> Stage {
    let cluster = stage::cluster().env("TURNLOG_WORKSPACE_DIR", workspaces.to_str().unwrap());
    Stage::on(cluster.env("TURNLOG_LEASE_MS", "3000")).await
}

/// A session whose run has saved a note, and is in a command that writes files for as long as it is let.
async fn at_work(stage: &Stage, workspaces: &Path, mark: &str) -> Chat {
    let command = format!("mkdir -p locked/in; chmod 500 locked; while :; do touch {mark}; sleep 0.05; done");
    let replies =
        [call("n", "remember", json!({"note": mark})), call("c", "shell", json!({"command": command}))];
    let chat = stage
        .chat(json!({"tools": ["shell", "remember"], "policy": {"*": "TOOL_POLICY_ALLOW"}}), replies)
        .await;

    chat.send("Work").await;
    eventually("the command", async || has_file(workspaces, mark).then_some(())).await;
    chat
}

fn has_file(workspaces: &Path, name: &str) -> bool {
    WalkDir::new(workspaces).into_iter().flatten().any(|entry| entry.file_name() == name)
}

async fn until_runner_logs(cluster: &Cluster, reason: &str) {
    let has_left = || cluster.replica(Service::AgentRunner, 0).log().contains(reason);
    eventually("the runner to leave the run", async || has_left().then_some(())).await;
}

#[tokio::test]
async fn deleting_a_busy_session_stops_its_run_and_erases_its_workspace_and_its_notes() {
    let workspaces = tempfile::tempdir().unwrap();
    let stage = stage_in(workspaces.path()).await;
    let (doomed, _kept) = tokio::join!(
        at_work(&stage, workspaces.path(), "doomed"),
        at_work(&stage, workspaces.path(), "kept")
    );
    let viewer = viewer(&stage.client, &doomed.id).await;

    stage.client.delete_session(&doomed.id).await.unwrap();

    assert_eq!(ending(viewer).await, "session_deleted");
    until_runner_logs(&stage.cluster, "session_deleted").await;
    until_none(&stage.cluster, "workspace_erasures").await;

    let of_tenant = workspaces.path().join(tenant_id(&stage.cluster, "acme").await);
    assert_eq!((of_tenant.read_dir().unwrap().count(), has_file(&of_tenant, "kept")), (1, true));
    let notes = texts(&stage.cluster, "SELECT convert_from(note, 'UTF8') FROM notes ORDER BY note").await;
    assert_eq!(notes, ["kept"]);
}

#[tokio::test]
async fn a_deleted_tenant_leaves_its_audit_log_and_nothing_else() {
    let workspaces = tempfile::tempdir().unwrap();
    let mut stage = stage_in(workspaces.path()).await;
    let (client, other) = (stage.client.clone(), stage.cluster.tenant("other").await.unwrap().client);
    let _chat = at_work(&stage, workspaces.path(), "doomed").await;
    tokio::join!(converse(&client, "s", "one"), converse(&other, "s", "one"));
    retain(&client, 86_400).await;
    set_budget(&client).await;
    fall_behind(&stage.cluster, &client).await;

    let cluster = &stage.cluster;
    until_none(cluster, "unpublished_changes").await;
    let [its, others] = [tenant_id(cluster, "acme").await, tenant_id(cluster, "other").await]
        .map(|tenant_id| format!("tenant_id = '{tenant_id}'"));
    let others_before = walk(cluster, "session_uuid", &others, "").await;

    // A table whose rows Postgres deletes with the tenant's needs no row here to be sure of.
    let cascading = "SELECT conrelid::regclass::text FROM pg_constraint
                     WHERE confrelid = 'tenants'::regclass AND confdeltype = 'c'";
    let (cascading, mut before) =
        (texts(cluster, cascading).await, walk(cluster, "tenant_id", &its, "").await);
    before.retain(|table, _| !cascading.contains(table));
    assert_eq!(
        tables(&before, false),
        ["erasures", "loose_objects", "unpublished_changes", "workspace_erasures"],
        "give the tenant a row in each table"
    );

    operate(cluster, &["tenants", "delete", "acme"]).await.fails_with(&["--yes"]);
    operate(cluster, &["tenants", "delete", "", "--yes"]).await.fails_with(&["name is missing"]);
    operate(cluster, &["tenants", "delete", "acme", "--yes"]).await.success();

    // The key may be trusted for a moment yet, and still nothing can be added with it.
    let refusals = [
        reason(client.append("new", conversation("late")).await),
        reason(client.append("new", [Producer::new("r").start()]).await),
        reason(client.append("s", [Producer::new("r").start()]).await),
        reason(
            client.admin().put_secret(parse::<PutSecretRequest>(json!({"name": "late", "value": "v"}))).await,
        ),
    ];
    assert!(
        refusals.iter().all(|reason| reason == "tenant_deleted" || reason == "invalid_key"),
        "{refusals:?}"
    );

    until_runner_logs(cluster, "tenant_deleted").await;
    until_none(cluster, "(TABLE erasures UNION TABLE workspace_erasures) AS orders").await;
    assert_eq!(tables(&walk(cluster, "tenant_id", &its, "").await, true), ["audit_entries"]);
    assert_eq!(count(cluster, &format!("audit_entries WHERE {its} AND act LIKE '%DeleteTenant'")).await, 1);
    assert_eq!(workspaces.path().read_dir().unwrap().count(), 0);
    assert_eq!(walk(cluster, "session_uuid", &others, "").await, others_before);

    stage.cluster.restart(Service::Projector, 0).await.unwrap();
    let namesake = stage.cluster.tenant("acme").await.unwrap().client;
    assert_eq!(reason(namesake.get_session("s").await), "session_not_found");
    assert_sound(&stage.cluster).await;
}

#[tokio::test]
async fn a_deleted_tenants_viewers_are_ended() {
    let (cluster, tenant) = start().await;
    converse(&tenant.client, "s", "one").await;
    let viewer = viewer(&tenant.client, "s").await;

    operate(&cluster, &["tenants", "delete", "acme", "--yes"]).await.success();
    let reason = ending(viewer).await;
    assert!(reason == "tenant_deleted" || reason == "invalid_key", "{reason}");
}
