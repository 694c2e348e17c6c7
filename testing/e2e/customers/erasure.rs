//! Handing over and erasing one person's data.

use std::path::Path;

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::ledger::billed;
use super::shop::{Customer, Shop, run_id, said};
use crate::data::{assert_sound, fork};
use crate::front_ends::frames;
use crate::harness::{eventually, parse, read_until, reason};
use crate::releases::dump;
use crate::runner::stage::cluster;

const NAME: &str = "ada.lovelace@example.com";

/// Leaves `mark` in all that a customer can: messages, a file, a workspace, a note, feedback, a fork and a queue.
async fn leave_traces(shop: &Shop, customer: &Customer<'_>, name: &str, mark: &str) {
    let (client, id) = (&shop.stage.client, format!("chat1{name}"));
    let file =
        json!({"type": "file", "mediaType": "text/plain", "url": format!("data:text/plain,{mark}-file")});
    frames(customer.begin(&id, json!({"id": "0", "role": "user", "parts": [file]})).await).await;
    customer.say(&id, "1", &format!("Write {mark}-workspace")).await;
    customer.say(&id, "2", &format!("Remember {mark}-note")).await;
    customer.say(&id, "3", &format!("{mark}-edited")).await;
    let run_id = run_id(&customer.say(&id, "3", "Something else").await);

    let feedback =
        json!({"sessionId": id, "runId": run_id, "name": "thumbs", "comment": format!("{mark}-feedback")});
    customer.client.put_feedback(parse(feedback)).await.unwrap();
    shop.command(&["budgets", "set", "--end-user", name, "--tokens", "1000000", "--per", "day"])
        .await
        .success();

    let secret = json!({"endUser": name, "name": "calendar", "value": format!("{mark}-secret")});
    client.admin().put_secret(parse::<turnlog_client::v1::PutSecretRequest>(secret)).await.unwrap();

    // A fork that is now nobody's still has the words.
    let copy = format!("copy-{}", name.len());
    fork(client, &id, &copy).await.unwrap();
    client
        .append(&copy, [parse(json!({"eventId": "free", "sessionUpdated": {"endUser": ""}}))])
        .await
        .unwrap();

    customer.say(&format!("old-chat-of-{name}"), "1", "Hi").await;
    client.delete_session(&format!("old-chat-of-{name}")).await.unwrap();
    read_until(&mut customer.begin(&id, said("4", "Hang on")).await, "Hmm").await;
    read_until(&mut customer.begin(&id, said("5", &format!("{mark}-queued"))).await, "queued").await;
}

fn has(dump: &str, text: &str) -> bool {
    dump.contains(text) || dump.contains(&hex::encode(text))
}

fn files_with(folder: &Path, mark: &str) -> usize {
    let paths = WalkDir::new(folder).into_iter().flatten().map(|entry| entry.into_path());
    paths.filter(|path| std::fs::read_to_string(path).is_ok_and(|text| text.contains(mark))).count()
}

#[tokio::test]
async fn an_export_has_all_of_a_person_and_after_their_deletion_nothing_does_but_the_totals() {
    let folder = tempfile::tempdir().unwrap();
    let shop =
        Shop::on(cluster().env("TURNLOG_WORKSPACE_DIR", folder.path().to_str().unwrap()), json!({})).await;
    let (ada, bob) = (shop.customer(NAME).await, shop.customer("bob").await);
    leave_traces(&shop, &ada, NAME, "heron").await;
    leave_traces(&shop, &bob, "bob", "badger").await;
    let (before, spent) = (dump::take(&shop.stage.cluster).await, billed(&shop).await);
    assert!(has(&before, NAME) && has(&before, "heron") && files_with(folder.path(), "heron") > 0);

    let export = shop.command(&["users", "export", NAME]).await.success();
    let lines: Vec<Value> = export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let count = |kind: &str| lines.iter().filter(|line| line.get(kind).is_some()).count();
    assert_eq!(["session", "file", "note", "budget", "secret", "usage"].map(count), [2, 2, 1, 1, 1, 2]);
    for trace in ["workspace", "note", "edited", "feedback", "queued"] {
        assert!(export.contains(&format!("heron-{trace}")), "{trace}");
    }
    assert!(export.contains(r#""content":"aGVyb24tZmlsZQ==""#) && !export.contains("badger"));

    shop.command(&["users", "delete", NAME]).await.fails_with(&["--yes"]);
    let deleted = shop.command(&["users", "delete", NAME, "--yes", "--json"]).await.success();
    assert_eq!(
        serde_json::from_str::<Value>(&deleted).unwrap(),
        json!({"sessionCount": "2", "erased": true})
    );

    let after = dump::take(&shop.stage.cluster).await;
    let left: Vec<&str> = after.lines().filter(|line| has(line, "lovelace") || has(line, "heron")).collect();
    assert!(left.is_empty(), "{left:#?}");
    eventually("the workspaces to go", async || (files_with(folder.path(), "heron") == 0).then_some(()))
        .await;
    assert!(has(&after, "badger-note") && files_with(folder.path(), "badger") > 0);
    assert!(billed(&shop).await >= spent);

    assert_eq!(ada.begin("new", said("1", "Hi")).await.status(), 401);
    assert_eq!(reason(ada.client.get_session("new").await), "token_expired");
    shop.command(&["users", "export", NAME]).await.fails_with(&["nothing is stored"]);
    assert_sound(&shop.stage.cluster).await;

    // She may come back, with a new token.
    shop.customer(NAME).await.say("new", "1", "Hi").await;
}

#[tokio::test]
async fn an_export_ends_where_a_session_became_somebody_elses() {
    let shop = Shop::open().await;
    shop.customer("guest").await.say("s", "1", "As a guest").await;
    shop.stage
        .client
        .append("s", [parse(json!({"eventId": "in", "sessionUpdated": {"endUser": "ada"}}))])
        .await
        .unwrap();
    shop.customer("ada").await.say("s", "2", "In private").await;

    let export = shop.command(&["users", "export", "guest"]).await.success();
    assert!(
        export.contains("As a guest") && !export.contains("In private") && !export.contains(r#""ada""#),
        "{export}"
    );
}
