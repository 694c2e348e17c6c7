//! Inputs in the shapes of real files, each with what an import must make of it.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use turnlog_client::v1::{Message, MessageKind, Role, Session, UsageSum};

use super::{import, recorded, write};
use crate::cli::user::User;
use crate::harness::{cluster, history, parse, text};
use crate::import::recording;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expected {
    session: String,
    /// The session to import into, if the input names none.
    #[serde(rename = "as")]
    named: Option<Value>,
    /// All of the user's messages.
    user: Option<Vec<String>>,
    /// What history has, once each and in order.
    history: Vec<String>,
    /// The same for model history.
    model: Vec<String>,
    model_lacks: Vec<String>,
    /// The tokens of each day. Each case has a model of its own name.
    usage: Option<BTreeMap<String, u64>>,
    /// The days between which the session was created.
    listed: Option<(String, String)>,
}

#[track_caller]
pub fn assert_once_in_order(text: &str, pieces: &[impl AsRef<str>]) {
    let pieces: Vec<&str> = pieces.iter().map(AsRef::as_ref).collect();
    assert!(pieces.iter().all(|piece| text.matches(piece).count() == 1), "{pieces:?} in {text}");
    assert!(pieces.iter().map(|piece| text.find(piece)).is_sorted(), "{pieces:?} in {text}");
}

pub async fn tokens_by_day(user: &User, model: &str) -> BTreeMap<String, u64> {
    let request = parse(json!({"model": model, "groupBy": ["USAGE_DIMENSION_DAY"]}));
    let sums: Vec<UsageSum> = user.client.list_usage(request).try_collect().await.unwrap();
    sums.into_iter().map(|sum| (sum.day, sum.usage.unwrap().total_tokens())).collect()
}

async fn check(user: &User, name: &str, expected: &Expected) {
    if let Some(usage) = &expected.usage {
        return assert_eq!(tokens_by_day(user, name).await, *usage, "{name}");
    }

    let messages = history(&user.client, &expected.session).await;
    let is_prompt =
        |message: &&Message| (message.role(), message.kind()) == (Role::User, MessageKind::Message);
    let prompts: Vec<String> = messages.iter().filter(is_prompt).map(text).collect();
    assert_eq!(&prompts, expected.user.as_ref().unwrap_or(&prompts), "{name}");
    assert_once_in_order(&messages.iter().map(text).collect::<String>(), &expected.history);

    for format in ["openai-chat", "anthropic"] {
        let export = user.export(&expected.session, format).await;
        assert_once_in_order(&export, &expected.model);
        assert!(!expected.model_lacks.iter().any(|words| export.contains(words)), "{name}: {export}");
    }

    if let Some((since, before)) = &expected.listed {
        let listed = user.run(&["sessions", "list", "--since", since, "--before", before]).await.success();
        assert!(listed.contains(&expected.session), "{listed}");
        let Session { create_time, update_time, .. } =
            user.client.get_session(&expected.session).await.unwrap();
        assert!((1..3_600).contains(&(update_time.unwrap().seconds - create_time.unwrap().seconds)));
    }
}

#[tokio::test]
async fn each_case_gives_what_is_expected_however_often_it_is_imported() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let cases: BTreeMap<String, Expected> = serde_json::from_str(&recorded("cases/expected.json")).unwrap();

    for (name, expected) in &cases {
        let folder = recording(&format!("cases/{name}"));
        for options in [&[][..], &[], &["--replace"]] {
            let imported = match &expected.named {
                None => user.run(&[&["import", folder.to_str().unwrap()], options].concat()).await,
                Some(_) => {
                    let input = recorded(&format!("cases/{name}/events.jsonl"));
                    user.import(&[&["--session", &expected.session], options].concat(), input).await
                }
            };
            for session_id in imported.success().lines() {
                user.client.get_session(session_id).await.unwrap();
            }
            check(&user, name, expected).await;
        }
    }

    let turns = user.export("lga", "openai-chat").await;
    assert_once_in_order(&turns, &["CALL weather", r#""role":"tool""#, r#""content":"who?""#, "tools=[]"]);
}

#[tokio::test]
async fn a_copied_response_counts_once_whichever_session_is_left() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let total = async || tokens_by_day(&user, "codex-fork-usage").await.into_values().sum::<u64>();

    let mut session_ids = Vec::new();
    for name in ["rollout-2-fork", "rollout-1-parent"] {
        let input = recorded(&format!("cases/codex-fork-usage/{name}.jsonl"));
        session_ids.push(user.import(&[], input).await.success().trim().to_owned());
        user.client.get_session(session_ids.last().unwrap()).await.unwrap();
        assert_eq!(total().await, 3_425);
    }
    user.client.delete_session(&session_ids[1]).await.unwrap();
    assert_eq!(total().await, 3_425);
}

#[tokio::test]
async fn a_file_that_holds_a_conversation_and_gives_none_is_an_error_that_names_it() {
    let (cluster, folder) = (cluster().start().await.unwrap(), tempfile::tempdir().unwrap());
    let user = User::new(&cluster).await;
    let turn = [json!({"role": "user", "text": "Hi."}), json!({"role": "assistant", "text": "Hello."})];

    write(&folder.path().join("settings.json"), r#"{"role": "user"}"#);
    write(&folder.path().join("example.py"), json!(turn).to_string());
    import(&user, &folder).await.success();

    let rows =
        turn.iter().map(|payload| format!("{}\n", json!({"type": "new_kind_of_item", "payload": payload})));
    let rollout =
        format!("{}\n{}", json!({"type": "session_meta", "payload": {"id": "s"}}), rows.collect::<String>());
    for (name, content) in [("unknown.json", json!({"chat": turn}).to_string()), ("newer.jsonl", rollout)] {
        write(&folder.path().join(name), content);
        import(&user, &folder).await.fails_with(&[name, "holds a conversation"]);
    }
}
