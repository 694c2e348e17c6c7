//! Notes: who is given them, listing and deleting them, and their end with their session.

use serde_json::Value;
use sha2::{Digest, Sha256};
use turnlog_client::v1::{DeleteNotesRequest, KeyScope, Note, NoteScope, SendMessageRequest, TokenRight};
use turnlog_core::{Reason, SessionKey, TenantId, limits};
use turnlog_proto::internal::archive_cell::Value as Cell;
use turnlog_proto::internal::{ArchiveCell, ArchiveHeader, ArchiveRow, ArchiveRows};
use turnlog_scripted_model::{Request, ScriptedModel};
use turnlog_store::{NoteContext, Store};

use super::*;
use crate::access::mint;
use crate::harness::{reason, start};
use crate::runner::stage::{Chat, Stage, call, lines, say};

fn store(cluster: &Cluster) -> Store {
    Store::new(cluster.database_url(), 2).unwrap()
}

/// A run of this session, whose workspace has the session's name.
pub async fn note_context(store: &Store, tenant: &str, session_id: &str) -> NoteContext {
    let key = SessionKey::new(store.require_tenant(tenant).await.unwrap(), session_id).unwrap();
    NoteContext {
        session: store.session(&key).await.unwrap().unwrap().session,
        session_id: session_id.into(),
        workspace: session_id.into(),
        end_user: String::new(),
        agent: "helper".into(),
    }
}

/// Saves a note as a runner would, for a cluster that has none.
pub async fn put_note(cluster: &Cluster, tenant: &str, session_id: &str, text: &str) {
    let store = store(cluster);
    store.add_note(&note_context(&store, tenant, session_id).await, text).await.unwrap();
}

/// One agent, which saves what follows `Remember ` in a message.
struct Desk {
    stage: Stage,
    chat: Chat,
    agent: String,
}

impl Desk {
    async fn start() -> Desk {
        let script = |request: &Request| match lines(request).pop().unwrap().strip_prefix("user: Remember ") {
            Some(note) => call(&format!("c{}", request.history().len()), "remember", json!({"note": note})),
            None => say("Yes."),
        };
        let stage = Stage::start().await;
        let model = ScriptedModel::with(script).await.unwrap();
        let chat = stage.chat_with(json!({"tools": ["remember"]}), model).await;
        Desk { agent: chat.id.clone(), stage, chat }
    }

    /// Sends a message with this client, and gives the notes in the prompt of its run.
    async fn send(&mut self, client: &Client, session_id: &str, text: &str, workspace: &str) -> Vec<String> {
        let options = json!({"workspace": workspace});
        let message = json!({"sessionId": session_id, "agent": self.agent, "parts": [{"text": text}], "options": options});
        let sent = client.control().send_message(parse::<SendMessageRequest>(message)).await.unwrap();
        self.chat.id = session_id.into();
        self.chat.completion_of(&sent.get_ref().run_id).await;

        let first = lines(&self.chat.model.requests().pop().unwrap()).remove(0);
        first.lines().filter_map(|line| line.strip_prefix("- ")).map(String::from).collect()
    }

    /// The same, by a token with this grant.
    async fn visit(&mut self, mut grant: Value, session_id: &str, text: &str) -> Vec<String> {
        grant["agents"] = json!([self.agent]);
        let token = mint(&self.stage.client, grant, &[TokenRight::Send]).await;
        self.send(&self.stage.cluster.client(&token).unwrap(), session_id, text, "").await
    }

    /// The same, by the tenant's key.
    async fn work(&mut self, workspace: &str, session_id: &str, text: &str) -> Vec<String> {
        self.send(&self.stage.client.clone(), session_id, text, workspace).await
    }
}

async fn notes(client: &Client, filter: Value) -> Vec<Note> {
    client.list_notes(parse(json!({"filter": filter, "pageSize": 2}))).try_collect().await.unwrap()
}

async fn note_texts(client: &Client, filter: Value) -> Vec<String> {
    notes(client, filter).await.into_iter().map(|note| note.text).collect()
}

#[tokio::test]
async fn a_visitors_note_stays_in_their_session_and_goes_with_it() {
    let mut desk = Desk::start().await;
    let client = desk.stage.client.clone();
    let [first, second] = ["first", "second"].map(|session_id| json!({"sessionId": session_id}));

    desk.visit(first.clone(), "first", "Remember card ends 4242").await;
    assert_eq!(desk.visit(second, "second", "Hi").await, [""; 0]);
    assert_eq!(desk.visit(first, "first", "Hi").await, ["card ends 4242"]);

    client.delete_session("first").await.unwrap();
    assert_eq!(count(&desk.stage.cluster, "notes").await, 0);
}

#[tokio::test]
async fn a_shared_note_is_given_once_and_lasts_while_a_session_that_saved_it_does() {
    let mut desk = Desk::start().await;
    let (client, ada) = (desk.stage.client.clone(), json!({"endUser": "ada"}));
    for session_id in ["one", "two"] {
        desk.visit(ada.clone(), session_id, "Remember tea").await;
    }
    assert_eq!(desk.visit(ada.clone(), "later", "Hi").await, ["tea"]);

    client.delete_session("one").await.unwrap();
    assert_eq!(desk.visit(ada.clone(), "later", "Hi").await, ["tea"]);
    client.delete_session("two").await.unwrap();
    assert_eq!(desk.visit(ada, "later", "Hi").await, [""; 0]);

    desk.work("repo", "idle", "Remember tabs").await;
    assert_eq!(note_texts(&client, json!({})).await, ["tabs"]);
    retain(&client, 1).await;
    until_none(&desk.stage.cluster, "notes").await;
}

#[tokio::test]
async fn a_note_that_is_saved_as_its_session_is_deleted_does_not_outlive_it() {
    let (cluster, tenant) = start().await;
    let store = store(&cluster);
    converse(&tenant.client, "s", "one").await;
    let context = note_context(&store, "acme", "s").await;
    let until_waiting = async |waiter_count| {
        let waiters = "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        eventually("a wait", async || (count(&cluster, waiters).await >= waiter_count).then_some(())).await;
    };

    // An uncommitted copy of the note stalls its insert, after the session was found to exist.
    let mut rival = connect(&cluster).await;
    let copy = "BEGIN;
        INSERT INTO notes (tenant_id, session_uuid, workspace, agent, note, note_sha256, create_time_us)
        SELECT tenant_id, session_uuid, 's', 'helper', '', sha256('late'), 0 FROM sessions";
    sqlx::raw_sql(copy).execute(&mut rival).await.unwrap();

    let deletion = async {
        until_waiting(1).await;
        let release = async {
            until_waiting(2).await;
            drop(rival);
        };
        tokio::join!(tenant.client.delete_session("s"), release).0
    };
    let (added, deleted) = tokio::join!(store.add_note(&context, "late"), deletion);
    assert!(added.is_ok() && deleted.is_ok(), "{added:?} {deleted:?}");

    assert_eq!(store.add_note(&context, "later").await.unwrap_err().reason, Reason::SessionDeleted);
    assert_eq!(count(&cluster, "notes").await, 0);
}

#[tokio::test]
async fn notes_are_listed_and_deleted_by_id_or_by_filter_and_never_all_by_mistake() {
    let mut desk = Desk::start().await;
    desk.visit(json!({"sessionId": "v"}), "v", "Remember \x1b[31mred").await;
    desk.visit(json!({"endUser": "ada"}), "a", "Remember tea").await;
    desk.visit(json!({"endUser": "bob"}), "b", "Remember coffee").await;
    desk.work("repo", "a", "Remember tabs").await;
    let (cluster, client) = (&desk.stage.cluster, &desk.stage.client);

    let all = notes(client, json!({"agent": desk.agent})).await;
    let scopes = [NoteScope::Workspace, NoteScope::EndUser, NoteScope::EndUser, NoteScope::Session];
    assert_eq!(all.iter().map(Note::scope).collect::<Vec<_>>(), scopes);
    for (filter, expected) in [
        (json!({"endUser": "ada"}), &["tabs", "tea"][..]),
        (json!({"sessionId": "b"}), &["coffee"]),
        (json!({"workspace": "repo", "endUser": "ada"}), &["tabs"]),
        (json!({"agent": "other"}), &[]),
    ] {
        assert_eq!(note_texts(client, filter).await, expected);
    }

    for request in [
        json!({}),
        json!({"filter": {"endUser": ""}}),
        json!({"filter": {"endUser": "ada"}, "all": true}),
        json!({"filter": {"noteIds": ["tea"]}}),
        json!({"filter": {"endUser": "a\0"}}),
    ] {
        let refused = client.admin().delete_notes(parse::<DeleteNotesRequest>(request)).await;
        assert_eq!(reason(refused), "invalid_request");
    }

    let (key, _) = crate::access::new_key(client, "cli", KeyScope::Write).await;
    let turnlog = async |arguments: &[&str]| run(cluster, &key, &[&["notes"], arguments].concat()).await;
    let table = turnlog(&["list"]).await.success();
    assert!(table.contains("end user bob") && table.contains("red") && !table.contains('\x1b'), "{table}");

    turnlog(&["delete", "--end-user", "ada"]).await.fails_with(&["--yes"]);
    turnlog(&["delete", "--end-user", "ada", "--yes"]).await.success();
    turnlog(&["delete", &all[3].note_id]).await.success();
    turnlog(&["delete", &all[3].note_id]).await.fails_with(&["no such note"]);
    assert_eq!(note_texts(client, json!({})).await, ["coffee"]);
    assert_eq!(
        count(cluster, "audit_entries WHERE act LIKE '%DeleteNotes' AND target = 'end_user'").await,
        1
    );

    turnlog(&["delete", "--all", "--yes"]).await.success();
    assert_eq!(desk.visit(json!({"endUser": "bob"}), "b", "Hi").await, [""; 0]);
}

#[tokio::test]
async fn a_workspace_keeps_its_newest_notes_once_each() {
    let (cluster, tenant) = start().await;
    let store = store(&cluster);
    tokio::join!(converse(&tenant.client, "repo", "one"), converse(&tenant.client, "other", "two"));
    let (context, other) =
        (note_context(&store, "acme", "repo").await, note_context(&store, "acme", "other").await);
    let notes: Vec<_> = (0..limits::NOTES.max + 2).map(|number| format!("note\0{number}")).collect();

    for note in notes.iter().chain(&notes[50..52]) {
        store.add_note(&context, note).await.unwrap();
    }
    let neighbour = NoteContext { workspace: "repo".into(), ..other.clone() };
    store.add_note(&neighbour, &notes[60]).await.unwrap();

    assert_eq!(store.prompt_notes(&context).await.unwrap(), notes[2..]);
    assert_eq!(store.prompt_notes(&other).await.unwrap(), [""; 0]);

    converse(&cluster.tenant("stranger").await.unwrap().client, "repo", "one").await;
    assert_eq!(store.prompt_notes(&note_context(&store, "stranger", "repo").await).await.unwrap(), [""; 0]);
}

#[tokio::test]
async fn notes_count_as_stored_bytes() {
    let (cluster, tenant) = start().await;
    let store = store(&cluster);
    tenant.client.append("s", [parse(json!({"eventId": "e", "sessionUpdated": {}}))]).await.unwrap();
    put_note(&cluster, "acme", "s", &"n".repeat(2_000)).await;

    let tenant_id = store.require_tenant("acme").await.unwrap();
    eventually("a measure with the note", async || {
        store.measure_stored_bytes(tenant_id).await.unwrap();
        (count(&cluster, "stored_sizes WHERE measured_bytes > 2000").await == 1).then_some(())
    })
    .await;
}

/// The key under which release 0.1.0 kept the notes of a run that named no workspace.
fn owner_hash(agent: &str, end_user: &str) -> String {
    format!("agent:{}", hex::encode(Sha256::digest(format!("{agent}\n{end_user}"))))
}

/// Imports notes with the columns that an archive of release 0.1.0 has, and gives their new tenant.
async fn import_first_release(store: &Store, notes: [(String, &str); 3]) -> TenantId {
    let row = |(time_us, (workspace, text)): (i64, (String, &str))| {
        let [hash, text] =
            [Sha256::digest(text).to_vec(), text.into()].map(|bytes| Cell::Bytes(bytes.into()));
        let cells = [Cell::Text(workspace), hash, text, Cell::Number(time_us)];
        ArchiveRow { cells: cells.map(|value| ArchiveCell { value: Some(value) }).into() }
    };
    let block = ArchiveRows {
        table: "notes".into(),
        columns: ["workspace", "note_sha256", "note", "create_time_us"].map(String::from).into(),
        rows: (1..).zip(notes).map(row).collect(),
    };

    let mut import = store.begin_import(&ArchiveHeader::default()).await.unwrap();
    let tenant = import.tenant();
    import.add(block).await.unwrap();
    import.finish("old", None).await.unwrap();
    tenant
}

#[tokio::test]
async fn notes_of_the_first_release_are_listed_and_only_those_of_a_workspace_or_an_end_user_reach_a_prompt() {
    let mut desk = Desk::start().await;
    let (client, agent) = (desk.stage.client.clone(), desk.agent.clone());
    let old = [(owner_hash(&agent, ""), "card"), (owner_hash(&agent, "ada"), "tea"), ("repo".into(), "tabs")];
    let old_tenant = import_first_release(&store(&desk.stage.cluster), old).await;
    let acme = tenant_id(&desk.stage.cluster, "acme").await;
    let moving = format!("UPDATE notes SET tenant_id = '{acme}' WHERE tenant_id = '{old_tenant}'");
    execute(&desk.stage.cluster, &moving).await;

    let listed = notes(&client, json!({})).await;
    assert_eq!(
        listed
            .iter()
            .map(|note| (&*note.text, note.scope(), &*note.agent, &*note.workspace))
            .collect::<Vec<_>>(),
        [
            ("tabs", NoteScope::Workspace, "", "repo"),
            ("tea", NoteScope::EndUser, "", ""),
            ("card", NoteScope::None, &*agent, ""),
        ]
    );

    assert_eq!(desk.visit(json!({"sessionId": "v"}), "v", "Hi").await, [""; 0]);
    assert_eq!(desk.work(&owner_hash(&agent, ""), "h", "Hi").await, [""; 0]);
    assert_eq!(desk.visit(json!({"endUser": "bob"}), "b", "Hi").await, [""; 0]);
    assert_eq!(desk.visit(json!({"endUser": "ada"}), "a", "Hi").await, ["tea"]);
    assert_eq!(desk.work("repo", "w", "Hi").await, ["tabs"]);

    let hers = json!({"filter": {"endUser": "ada"}});
    client.admin().delete_notes(parse::<DeleteNotesRequest>(hers)).await.unwrap();
    assert_eq!(note_texts(&client, json!({})).await, ["tabs", "card"]);
}
