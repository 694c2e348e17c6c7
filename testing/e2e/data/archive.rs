//! Exporting a tenant, and importing it under another name or into another deployment.

use std::io::Cursor;

use turnlog_client::ExportNews;
use turnlog_client::v1::{ExportTenantRequest, ImportTenantRequest, Part, PutSecretRequest, ReceiptStatus};
use turnlog_testbed::Service;

use super::*;
use crate::access::sign_in::Issuer;
use crate::across::webhooks;
use crate::harness::events::Producer;
use crate::harness::{self, history, log, reason, start};
use crate::runner::backend::Backend;
use crate::runner::stage::{self, Chat, KEY, Stage, call, office, say};

const TRANSFER_KEY: &str = "0123456789abcdef0123456789abcdef";

/// What an archive leaves out on purpose. Every other table must come through, row for row.
const NOT_CARRIED: &[&str] = &[
    "api_keys",
    "audit_entries",
    "erasures",
    "loose_objects",
    "erased_end_users",
    "workspace_erasures",
    "unprojected",
    "unrebuilt",
    "quotas",
    "rate_buckets",
    "run_reservations",
    "stored_sizes",
    "stream_counts",
    "sweep_claims",
    "workspace_sizes",
    "context_checkpoints",
    "history_checkpoints",
    "unpublished_changes",
    "changes",
    "feeds",
    "deliveries",
    "unindexed",
    "search_terms",
];
/// Made anew: the ids, the seal of a secret, hashes that cover the tenant, and the reducer's reminders.
const REMADE: &str = "tenant_id,name,sealed,due_time_us,unsealed_since_us";

async fn carried(cluster: &Cluster, name: &str) -> BTreeMap<String, Vec<String>> {
    until_none(cluster, "unprojected").await;
    let mut rows =
        walk(cluster, "tenant_id", &format!("tenant_id = '{}'", tenant_id(cluster, name).await), REMADE)
            .await;
    rows.retain(|table, _| !NOT_CARRIED.contains(&table.as_str()));
    rows
}

async fn export(cluster: &Cluster) -> Vec<u8> {
    let operator = cluster.client(cluster.admin_key()).unwrap();
    let news = operator.export_tenant(ExportTenantRequest { name: "acme".into(), ..Default::default() });
    news.map_ok(|news| if let ExportNews::Data(data) = news { data.to_vec() } else { Vec::new() })
        .try_concat()
        .await
        .unwrap()
}

async fn import(cluster: &Cluster, archive: Vec<u8>) -> turnlog_client::Result<Client> {
    let options = ImportTenantRequest { name: "copy".into(), ..Default::default() };
    let imported =
        cluster.client(cluster.admin_key()).unwrap().import_tenant(Cursor::new(archive), options).await?;
    Ok(cluster.client(&imported.api_key).unwrap())
}

#[tokio::test]
async fn a_tenant_is_made_with_its_quotas_and_its_key_or_not_at_all() {
    let cluster = harness::cluster().env("TURNLOG_DEFAULT_QUOTAS", "open_streams=5").start().await.unwrap();
    cluster.tenant("acme").await.unwrap();
    let archive = export(&cluster).await;

    for table in ["quotas", "api_keys"] {
        execute(&cluster, &format!("ALTER TABLE {table} ADD CONSTRAINT broken CHECK (false) NOT VALID"))
            .await;
        assert!(cluster.tenant("new").await.is_err() && import(&cluster, archive.clone()).await.is_err());
        assert_eq!(count(&cluster, "tenants").await, 1, "with {table} broken");
        execute(&cluster, &format!("ALTER TABLE {table} DROP CONSTRAINT broken")).await;
    }

    cluster.tenant("new").await.unwrap();
    import(&cluster, archive).await.unwrap();
    assert_eq!(count(&cluster, "quotas WHERE open_streams = 5").await, 3);
}

#[tokio::test]
async fn a_copy_under_another_name_has_every_row_and_knows_the_retries() {
    let stage = Stage::start().await;
    let (cluster, client) = (&stage.cluster, &stage.client);
    let spec = json!({"tools": ["remember"], "policy": {"*": "TOOL_POLICY_ALLOW"}});
    let chat =
        stage.chat(spec, [call("n", "remember", json!({"note": "Herons wade."})), say("Noted.")]).await;
    chat.good_turn("Remember").await;
    chat.become_agent(json!({"model": "second"})).await;
    retain(client, 86_400).await;
    set_budget(client).await;
    let receiver = Backend::start(&[]).await;
    webhooks::create(client, &receiver.url).await;
    client.admin().set_identity_provider(Issuer::start().await.for_staff("app")).await.unwrap();
    let secret = json!({"endUser": "ada", "name": "calendar", "value": "her own"});
    client.admin().put_secret(parse::<PutSecretRequest>(secret)).await.unwrap();

    // A blob that is larger than a gRPC message, a fork, a rewind, a deleted name, and a sealed log.
    tokio::join!(converse(client, "s", "one"), converse(client, "deleted", "two"));
    let parts = [Part::text("", "é".repeat(2_500_000))];
    let large = json!({"eventId": "large", "inputQueued": {"inputId": "i", "parts": parts}});
    client.append("s", [parse(large)]).await.unwrap();
    fork(client, "s", "fork").await.unwrap();
    client.append("rewound", Producer::new("r").turn("Why?", "Because.")).await.unwrap();
    client.rewind(parse(json!({"sessionId": "rewound", "runId": "r"}))).await.unwrap();
    client.delete_session("deleted").await.unwrap();
    execute(cluster, "UPDATE runs SET unsealed_since_us = 0").await;
    until_none(cluster, "runs WHERE deadline_us IS NULL AND unsealed_since_us IS NOT NULL").await;
    until_none(
        cluster,
        "(SELECT FROM erasures UNION SELECT FROM blobs WHERE due_time_us <= now_us()) AS due",
    )
    .await;
    assert!(count(cluster, "log WHERE format = 2").await > 0);

    // A field that only a newer release knows, in the row's last event, which encoding it again would drop.
    client.append("newer", [parse(json!({"eventId": "e", "sessionUpdated": {}}))]).await.unwrap();
    let unknown = r"UPDATE log SET events = set_byte(events, 1, get_byte(events, 1) + 3) || '\xf87f01'
                    WHERE session_uuid = (SELECT session_uuid FROM sessions WHERE session_id = 'newer')";
    execute(cluster, unknown).await;

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("acme.turnlog");
    let file = file.to_str().unwrap();
    operate(cluster, &["tenants", "export", "acme", "--out", file]).await.success();
    operate(cluster, &["tenants", "import", file]).await.fails_with(&["already_exists", "acme"]);
    let key = operate(cluster, &["tenants", "import", file, "--name", "copy"]).await.success();
    let copy = &cluster.client(&key).unwrap();

    let original = carried(cluster, "acme").await;
    assert_eq!(
        tables(&original, false),
        [""; 0],
        "give the tenant a row in each table, or list it as not carried"
    );
    assert!(carried(cluster, "copy").await == original, "{:?}", tables(&original, true));
    assert_eq!(
        (sessions(copy).await, log(copy, "s").await),
        (sessions(client).await, log(client, "s").await)
    );
    let hits = copy.search(parse(json!({"query": "\"heron\""}))).try_collect::<Vec<_>>().await.unwrap();
    assert_eq!(hits.len(), 2);

    let receipts = copy.append("s", conversation("one")).await.unwrap().receipts;
    assert!(
        (1..)
            .zip(&receipts)
            .all(|(seq, receipt)| (receipt.status(), receipt.seq) == (ReceiptStatus::Duplicate, seq))
    );
    assert_eq!(reason(copy.append("deleted", conversation("two")).await), "session_deleted");

    let before = history(copy, "s").await;
    operate(cluster, &["tenants", "delete", "acme", "--yes"]).await.success();
    until_none(cluster, "erasures").await;
    assert_eq!(history(copy, "s").await, before);
    assert_sound(cluster).await;
}

#[tokio::test]
async fn secrets_reach_another_deployment_under_a_transfer_key_and_a_waiting_run_goes_on_there() {
    let ((from, tenant), to, (_tools, spec)) = tokio::join!(start(), stage::cluster().start(), office());
    let (from, to) = (Stage::set(from, tenant.client).await, to.unwrap());
    let chat = from.chat(spec, [say("Moved.")]).await;
    let run_id = chat.send("Hello?").await;

    let folder = tempfile::tempdir().unwrap();
    let [plain, keyed] = ["plain", "keyed"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let with_key = async |cluster: &Cluster, key: &str, arguments: &[&str]| {
        finish(command(cluster, cluster.admin_key(), arguments).env("TURNLOG_TRANSFER_KEY", key), b"").await
    };
    let export = ["tenants", "export", "acme", "--out", &keyed];
    with_key(&from.cluster, "guessable", &export).await.fails_with(&["transfer key", "32 characters"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    with_key(&from.cluster, TRANSFER_KEY, &export).await.success();
    operate(&from.cluster, &["tenants", "export", "acme", "--out", &plain]).await.success();
    assert!(!String::from_utf8_lossy(&std::fs::read(&keyed).unwrap()).contains(KEY));

    let import = ["tenants", "import", &keyed];
    operate(&to, &["tenants", "import", &plain])
        .await
        .fails_with(&["secrets_unavailable", "TURNLOG_SECRET_KEY"]);
    operate(&to, &import).await.fails_with(&["secrets_unavailable", "transfer key"]);
    with_key(&to, &TRANSFER_KEY.repeat(2), &import).await.fails_with(&["another transfer key"]);
    assert_eq!(count(&to, "tenants").await, 0);

    // The first deployment has no runner. The run needs the secret's value, since the tool server asks for it.
    let client = to.client(&with_key(&to, TRANSFER_KEY, &import).await.success()).unwrap();
    let chat = Chat { client, ..chat };
    chat.completion_of(&run_id).await;
    assert_eq!(chat.said().await, "Moved.");

    operate(&to, &["tenants", "import", &plain, "--name", "bare", "--without-secrets"]).await.success();
    assert_eq!((count(&to, "sessions").await, count(&to, "secrets").await), (2, 1));
}

#[tokio::test]
async fn a_cut_or_damaged_archive_is_refused_and_leaves_nothing() {
    let (cluster, tenant) = start().await;
    converse(&tenant.client, "s", "one").await;
    let (archive, acme) = (export(&cluster).await, tenant_id(&cluster, "acme").await);
    let changed = |place: usize| {
        let mut archive = archive.clone();
        archive[place] ^= 2;
        archive
    };

    for (bad, cause) in [
        (Vec::new(), "not an archive"),
        (b"{\"eventId\": \"e\", \"runId\": \"r\", \"runStarted\": {}}".to_vec(), "not an archive"),
        (changed(26), "version 3"),
        (changed(archive.len() - 100), "damaged"),
        (archive[..archive.len() / 2].to_vec(), "cut short"),
        (archive[..archive.len() - 1].to_vec(), "cut short"),
        (archive.repeat(2), "more follows"),
    ] {
        let mut command =
            command(&cluster, cluster.admin_key(), &["tenants", "import", "-", "--name", "copy"]);
        finish(&mut command, &bad).await.fails_with(&["invalid_archive", cause]);
    }
    let others = walk(&cluster, "tenant_id", &format!("tenant_id <> '{acme}'"), "").await;
    assert_eq!(tables(&others, true), ["audit_entries"]);

    assert_eq!(log(&import(&cluster, archive).await.unwrap(), "s").await, log(&tenant.client, "s").await);
}

#[tokio::test]
async fn an_export_is_of_one_moment_and_has_nothing_of_a_session_that_awaits_erasure() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    tokio::join!(converse(client, "early", "deleted first"), converse(client, "late", "deleted meanwhile"));
    let late = harness::log(client, "late").await;
    cluster.replica(Service::Reducer, 0).kill().await;
    client.delete_session("early").await.unwrap();

    // The export has read the sessions by the time that it waits for the log.
    let lock = lock_log(&cluster).await;
    let deletion = async {
        until_log_is_awaited(&cluster).await;
        client.delete_session("late").await.unwrap();
        drop(lock);
    };
    let (archive, ()) = tokio::join!(export(&cluster), deletion);

    let text = String::from_utf8_lossy(&archive);
    assert_eq!((text.matches("A heron").count(), text.contains("deleted first")), (1, false));
    cluster.restart(Service::Reducer, 0).await.unwrap();
    assert_eq!(log(&import(&cluster, archive).await.unwrap(), "late").await, late);
    assert_sound(&cluster).await;
}
